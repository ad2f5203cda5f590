import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';

const LONGEST_WAIT_MS = 700;
const RETRY_MS = 1000;

/**
 * For a check in PostgreSQL, which its callers must be able to do without. They wait only briefly, and see no
 * failure. It does not run again while it is unanswered, nor right after a failure.
 */
export function withBriefWait(check: () => Promise<unknown>): () => Promise<unknown> {
  let waiting: Promise<unknown> | undefined;

  return () => {
    if (waiting) return waiting;

    const checking = check();
    void checking.catch(() => sleep(RETRY_MS)).then(() => (waiting = undefined));

    waiting = pTimeout(checking, { milliseconds: LONGEST_WAIT_MS }).catch(() => {});
    return waiting;
  };
}
