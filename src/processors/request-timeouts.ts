/** The job that times requests out. It first lets every row up to the deadline run, since one may be the answer. */
import { AlertChanges } from '../rules/effects.js';
import { type AodbRequest, requestSubjectOf, requestWords, retryOf } from '../rules/request.js';
import type { Services } from '../runtime/services.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { databaseNow } from '../stores/postgres/connection.js';
import { addRequest, advanceRequest, openRequests } from '../stores/postgres/requests.js';
import { words } from '../texts/words.js';
import { hasFinishedThrough, mailboxEnd } from './progress.js';

type Needs = Pick<Services, 'settings' | 'log' | 'mailbox' | 'postgres'>;

async function timeOut({ postgres, settings, log }: Needs, { id }: AodbRequest): Promise<void> {
  const policy = { attempts: settings.REQUEST_ATTEMPTS, backoffMs: settings.REQUEST_BACKOFF_MS };

  await postgres.transaction(async (tx) => {
    const request = await advanceRequest(tx, id, { is: 'timed-out' });
    if (!request) return;

    const topic = requestSubjectOf(request);
    const retry = retryOf(request, policy, await databaseNow(tx));
    const alerts = new AlertChanges().clear('REQUEST_UNCERTAIN', topic);

    if (retry) await addRequest(tx, retry);
    if (request.state === 'timed_out') {
      const detail = words('{0}, attempt {1} of {2}', requestWords(request), request.attempt, policy.attempts);
      alerts.raise('REQUEST_TIMED_OUT', topic, detail);
    }
    await saveAlertChanges(tx, alerts);
    log.warn({ request: id, topic }, 'request timed out');
  });
}

export async function timeOutRequests(services: Needs): Promise<{ timedOut: number }> {
  const { postgres } = services;
  const inFlight = (await openRequests(postgres.db)).filter((request) => request.inFlight);
  if (inFlight.length === 0) return { timedOut: 0 };

  const { now, lastSeq } = await mailboxEnd(services);
  let timedOut = 0;

  for (const request of inFlight.filter(({ sending }) => sending && sending.deadline < now)) {
    if (request.deadlineSeq === null) {
      await postgres.transaction((tx) => advanceRequest(tx, request.id, { is: 'overdue', lastSeq }));
    }
    if (await hasFinishedThrough(services, request.deadlineSeq ?? lastSeq)) {
      await timeOut(services, request);
      timedOut += 1;
    }
  }
  return { timedOut };
}
