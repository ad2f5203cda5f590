/** Whether a screen is online. Times are by PostgreSQL's clock. */
import type { Report } from './reports.js';

/** A screen sends its status at least once a minute. */
const NEXT_STATUS_MS = 75_000;

export interface Presence {
  /** False after its will. */
  isConnected: boolean;
  session: string | null;
  /** Its last status, will or ack. */
  heardAt: number;
}

export function isOnline(presence: Presence | undefined, now: number, offlineMs: number): boolean {
  return presence?.isConnected === true && Math.abs(now - presence.heardAt) < offlineMs;
}

/** For a screen whose presence was lost. It is sent its view, and counts as offline if its next status fails to come. */
export function assumedPresence(now: number, offlineMs: number): Presence {
  return { isConnected: true, session: null, heardAt: now - Math.max(0, offlineMs - NEXT_STATUS_MS) };
}

/** Undefined if the status is to be ignored. */
export function afterStatus(
  known: Presence | undefined,
  { value: { online, session = null }, isRetained }: Report<'status'>,
  now: number,
  offlineMs: number,
): { presence: Presence; cameOnline: boolean } | undefined {
  const isOtherSession = session !== null && session !== known?.session;

  // A broker can send a dead connection's will after the screen has connected again.
  const isOldWill = !online && isOtherSession && Boolean(known?.session);
  if (isOldWill || (isRetained && known)) return undefined;

  return {
    presence: { isConnected: online, session: session ?? known?.session ?? null, heardAt: now },
    cameOnline: online && (isOtherSession || !isOnline(known, now, offlineMs)),
  };
}
