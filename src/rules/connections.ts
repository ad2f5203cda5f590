/** How many connections our processes may take of each server. `docs/deployment.md` has the same figures. */
import { type Words, words } from '../texts/words.js';

export const MAILBOX_CONNECTIONS = { pipeline: 5, callers: 3 } as const;

/** Besides the pipeline's pool, which has `DATABASE_POOL_SIZE`. */
export const POSTGRES_CONNECTIONS = { leases: 1, console: 3, promptCalls: 2 } as const;

/** These are not pooled: each part opens its own, and a probe opens one more for a moment. */
const REDIS_CONNECTIONS: ByRole = { start: 11, web: 8, poller: 4, worker: 5 };

/** Left free for an operator's command, such as `doctor`. */
const FOR_A_COMMAND = 4;

const MAX_GROUPS_AT_ONCE = 4;

export type CountedServer = 'mailbox' | 'postgres' | 'redis';

type ByRole = Record<'start' | 'web' | 'poller' | 'worker', number>;

interface Sizes {
  DATABASE_POOL_SIZE: number;
  MAX_WORKERS: number;
  HEROKU_APP?: string;
}

/** A group of messages uses two connections at once. If groups could hold them all, each would wait for its second. */
export function groupsAtOnce(poolSize: number): number {
  return Math.min(MAX_GROUPS_AT_ONCE, Math.floor((poolSize - 1) / 2));
}

/** The most that one process takes. Every process has the pipeline's pools, since any of them may watch for alerts. */
export function connectionsOf(server: CountedServer, poolSize: number): ByRole {
  if (server === 'redis') return REDIS_CONNECTIONS;

  const { leases, console, promptCalls } = POSTGRES_CONNECTIONS;
  const { pipeline, callers } =
    server === 'mailbox' ? MAILBOX_CONNECTIONS : { pipeline: poolSize + leases, callers: console + promptCalls };

  return { start: pipeline + callers, web: pipeline + callers, poller: pipeline, worker: pipeline };
}

/** We know that the workers will reach their maximum only where we scale them. Any other site may run just one `start`. */
export function judgeLimit(server: CountedServer, limit: number, sizes: Sizes): { isEnough: boolean; finding: Words } {
  const { DATABASE_POOL_SIZE, MAX_WORKERS, HEROKU_APP } = sizes;
  const { start, web, poller, worker } = connectionsOf(server, DATABASE_POOL_SIZE);
  const formation = web + poller + MAX_WORKERS * worker + FOR_A_COMMAND;

  return {
    isEnough: limit >= (HEROKU_APP ? formation : start),
    finding: words(
      '{0} allowed; start needs {1}, and the roles with {2} workers need {3}',
      limit,
      start,
      MAX_WORKERS,
      formation,
    ),
  };
}
