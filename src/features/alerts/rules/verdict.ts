/** "Are the boards right?" */
import { type AlertCatalogue, ruleOf } from '../../../rules/alerts.js';
import type { Phase } from '../../../rules/phase.js';

export const VERDICTS = ['right', 'doubtful', 'stopped', 'behind'] as const;

export type Verdict = (typeof VERDICTS)[number];

/** With any of these, the next change will not reach the boards. */
const STOPPERS: readonly string[] = [
  'DATABASE_UNAVAILABLE',
  'REDIS_UNAVAILABLE',
  'MAILBOX_UNAVAILABLE',
  'POLLER_MISSING',
  'WORKER_MISSING',
  'PAUSED',
];

const READ_RECENTLY_MS = 10_000;

/** What going live waits for. Until then, *as of* is unknown. */
const DELAYS_OF_PHASE: Partial<Record<Phase, string>> = { held: 'SNAPSHOT_HELD', waiting: 'OTHER_READER' };

/** Their causes are looked at directly. The alerts themselves open and clear only after a while. */
const SEEN_DIRECTLY = /_UNAVAILABLE$|_MISSING$|^PAUSED$|^DATA_STALE$/;

export interface Evidence {
  /** The age of *as of*. Null while it is unknown. */
  ageMs: number | null;
  limitMs: number;
  /** The servers that are down and the roles that are missing, and a pause. */
  seen: readonly string[];
  openAlerts: readonly string[];
  /** Undefined while PostgreSQL cannot be asked. */
  phase?: Phase;
  /** The mailbox shows signs of a reset. One old row without its mark is none. */
  mayBeReset?: boolean;
}

/** A mute changes nothing here. The causes come gravest first. */
export function verdictOf(
  { ageMs, limitMs, seen, openAlerts, phase = 'live', mayBeReset }: Evidence,
  catalogue: AlertCatalogue,
): { verdict: Verdict; causes: string[] } {
  const present = [...seen, ...openAlerts.filter((kind) => !SEEN_DIRECTLY.test(kind))];
  const stoppers = STOPPERS.filter((kind) => present.includes(kind));

  // Only these can hold up *as of*. Any other alert, such as a dead letter's, is never why the boards are behind.
  if (ageMs === null || ageMs > limitMs) {
    const delays = [
      DELAYS_OF_PHASE[phase],
      mayBeReset && 'MAILBOX_ID_REUSED',
      present.includes('BACKLOG') && 'BACKLOG',
    ];
    return { verdict: 'behind', causes: [...stoppers, ...delays.filter((kind) => typeof kind === 'string')] };
  }

  // The mailbox may be away for this process alone. If the poller had lost it too, *as of* would stand still.
  const isRead = ageMs < READ_RECENTLY_MS;
  const isStopped = stoppers.some((kind) => kind !== 'MAILBOX_UNAVAILABLE' || !isRead);
  const causes = [...new Set([...stoppers, ...present.filter((kind) => ruleOf(catalogue, kind).touchesBoards)])];
  return { verdict: isStopped ? 'stopped' : causes.length > 0 ? 'doubtful' : 'right', causes };
}
