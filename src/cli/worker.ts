/** The worker role: message jobs and repeatable jobs. */
import { recoverRepeatable } from '../queues/lost-jobs.js';
import { startMessageJobs } from '../queues/message-jobs.js';
import type { Queues } from '../queues/queues.js';
import { repeatableJobsOf, startRepeatableJobs } from '../queues/repeatable-jobs.js';
import { Loop, type Stoppable } from '../runtime/loop.js';
import type { Services } from '../runtime/services.js';

export function startWorker(services: Services, queues: Queues): Stoppable {
  const jobs = repeatableJobsOf(services);
  const parts = [
    startMessageJobs(services, queues),
    startRepeatableJobs(services, queues, jobs),
    new Loop('the recovery of repeatable jobs', services.log, 3000, () => recoverRepeatable(services, queues, jobs)),
  ];

  return { stop: () => Promise.all(parts.map((part) => part.stop())).then(() => {}) };
}
