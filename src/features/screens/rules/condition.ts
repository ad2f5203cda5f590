/** How the screens are doing. */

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
