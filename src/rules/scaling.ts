/** How many workers a backlog calls for. */

interface ScalingPolicy {
  MIN_WORKERS: number;
  MAX_WORKERS: number;
  BACKLOG_PER_WORKER: number;
  SCALE_DOWN_AFTER_MS: number;
}

export interface WorkerCount {
  workers: number;
  /** Since when fewer workers would have done, without a break. */
  spareSince: number | null;
}

export function desiredWorkers(backlog: number, policy: ScalingPolicy): number {
  return Math.min(policy.MAX_WORKERS, Math.max(policy.MIN_WORKERS, Math.ceil(backlog / policy.BACKLOG_PER_WORKER)));
}

/** Up at once, down one worker at a time, and not at all while the backlog is unknown. */
export function nextWorkerCount(
  { workers, spareSince }: WorkerCount,
  backlog: number | undefined,
  now: number,
  policy: ScalingPolicy,
): WorkerCount {
  if (backlog === undefined) return { workers, spareSince: null };

  const desired = desiredWorkers(backlog, policy);
  if (desired >= workers) return { workers: desired, spareSince: null };
  if (spareSince === null) return { workers, spareSince: now };
  if (now - spareSince < policy.SCALE_DOWN_AFTER_MS) return { workers, spareSince };

  return { workers: Math.min(workers - 1, policy.MAX_WORKERS), spareSince: now };
}
