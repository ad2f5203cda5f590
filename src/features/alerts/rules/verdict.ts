/** "Are the boards right?" */
import { ALERTS, type AlertKind } from '../../../rules/alerts.js';

export const VERDICTS = ['right', 'doubtful', 'stopped', 'behind'] as const;

export type Verdict = (typeof VERDICTS)[number];

/** With any of these, the next change will not reach the boards. */
const STOPPERS: readonly AlertKind[] = [
  'DATABASE_UNAVAILABLE',
  'REDIS_UNAVAILABLE',
  'MAILBOX_UNAVAILABLE',
  'POLLER_MISSING',
  'WORKER_MISSING',
  'PAUSED',
];

/** Their causes are looked at directly. The alerts themselves open and clear only after a while. */
const SEEN_DIRECTLY = /_UNAVAILABLE$|_MISSING$|^PAUSED$|^DATA_STALE$/;

export interface Evidence {
  /** The age of *as of*. Null while it is unknown. */
  ageMs: number | null;
  limitMs: number;
  /** The servers that are down and the roles that are missing, and a pause. */
  seen: readonly AlertKind[];
  openAlerts: readonly AlertKind[];
}

/** A mute changes nothing here. The causes come gravest first. */
export function verdictOf({ ageMs, limitMs, seen, openAlerts }: Evidence): { verdict: Verdict; causes: AlertKind[] } {
  const standing = [...seen, ...openAlerts.filter((kind) => !SEEN_DIRECTLY.test(kind))];
  const stoppers = STOPPERS.filter((kind) => standing.includes(kind));
  const causes = [...new Set([...stoppers, ...standing.filter((kind) => ALERTS[kind].touchesBoards)])];

  if (ageMs === null || ageMs > limitMs) return { verdict: 'behind', causes };
  return { verdict: stoppers.length > 0 ? 'stopped' : causes.length > 0 ? 'doubtful' : 'right', causes };
}
