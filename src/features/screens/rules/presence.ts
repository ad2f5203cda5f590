/** Whether a screen is online, and which state operators see it in. Times are by PostgreSQL's clock. */
import type { Report, Via } from './protocol.js';

/** A screen sends its status at least once a minute. */
const NEXT_STATUS_MS = 75_000;

export interface Presence {
  /** False after its will. `assumed` is for a screen whose presence was lost, and that has not been heard since. */
  isConnected: boolean | 'assumed';
  /** Undefined where we do not know. */
  via?: Via;
  showsMoved?: boolean;
  session: string | null;
  formerSession?: string | null;
  /** We have not listened all along since its last status, so it may have a session that we never heard of. */
  mayHaveMissed?: true;
  /** Its last status, will or ack. */
  heardAt: number;
}

export function isOnline(presence: Presence | undefined, now: number, offlineMs: number): boolean {
  return presence?.isConnected === true && Math.abs(now - presence.heardAt) < offlineMs;
}

/** Whether to send it commands. An assumed one gets them, and uses no attempts, until its next status is due. */
export function isReachable(presence: Presence | undefined, now: number, offlineMs: number): boolean {
  return presence?.isConnected === 'assumed'
    ? Math.abs(now - presence.heardAt) < NEXT_STATUS_MS
    : isOnline(presence, now, offlineMs);
}

/** A broker can send a dead connection's will after the screen has connected again. */
function isOlderSession(session: string | null, known: Presence | undefined): boolean {
  if (session === null || !known?.session || session === known.session) return false;

  return !known.mayHaveMissed || session === known.formerSession;
}

/** Undefined if the status is to be ignored. */
export function afterStatus(
  known: Presence | undefined,
  { value: { online, session = null, showsMoved }, isRetained, via }: Report<'status'>,
  now: number,
  offlineMs: number,
): { presence: Presence; cameOnline: boolean } | undefined {
  if ((!online && isOlderSession(session, known)) || (isRetained && known)) return undefined;

  const isNewSession = session !== null && session !== known?.session;
  const formerSession = isNewSession ? known?.session : known?.formerSession;

  return {
    presence: {
      isConnected: online,
      via,
      showsMoved: online ? showsMoved : known?.showsMoved,
      session: session ?? known?.session ?? null,
      formerSession,
      heardAt: now,
    },
    cameOnline: online && (isNewSession || via !== (known?.via ?? via) || !isOnline(known, now, offlineMs)),
  };
}

export const SCREEN_STATES = ['current', 'updating', 'stale', 'offline', 'unassigned', 'never_seen'] as const;

export type ScreenState = (typeof SCREEN_STATES)[number];

export interface ScreenFacts {
  deviceNo: string;
  group: string | null;
  isAssigned: boolean;
  hasConnected: boolean;
  isOnline: boolean;
  /** A command has failed, and it has not confirmed current content since. */
  isStale: boolean;
  /** Since its last status, will or ack. Null if we do not know. */
  silentMs: number | null;
}

export function stateOf(screen: ScreenFacts, hasConfirmedLatest: boolean): ScreenState {
  if (!screen.isAssigned) return 'unassigned';
  if (!screen.hasConnected) return 'never_seen';
  if (!screen.isOnline) return 'offline';
  if (screen.isStale) return 'stale';

  return hasConfirmedLatest ? 'current' : 'updating';
}
