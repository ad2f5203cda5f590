/** How the screens are doing, and the alerts that this calls for. */
import { groupBy } from '../../../sis/group-by.js';
import type { Words } from '../../../texts/words.js';
import { verbatim } from '../../../texts/words.js';
import type { AlertKind } from '../../../rules/alerts.js';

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

const MOST_NAMED = 5;

/** `12: Pier B ×11, g07`. Screens are named by their group, so that a power cut reads as one thing. */
function listed(screens: readonly ScreenFacts[]): Words {
  const groups = [...groupBy(screens, ({ group, deviceNo }) => group ?? deviceNo)];
  const names = groups
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([name, its]) => (its.length > 1 ? `${name} ×${its.length}` : its[0]?.deviceNo));

  return verbatim(
    `${screens.length}: ${names.slice(0, MOST_NAMED).join(', ')}${names.length > MOST_NAMED ? ', …' : ''}`,
  );
}

/** A screen that is only planned, or only restarting, raises nothing. */
export function screenAlertsOf(
  screens: readonly ScreenFacts[],
  { alertAfterMs, maxUnassigned }: { alertAfterMs: number; maxUnassigned: number },
): Map<AlertKind, Words> {
  const working = screens.filter(({ isAssigned, hasConnected }) => isAssigned && hasConnected);
  const offline = working.filter(({ isOnline, silentMs }) => !isOnline && (silentMs ?? 0) > alertAfterMs);
  const stale = working.filter(({ isStale }) => isStale);
  const unassigned = screens.filter(({ isAssigned }) => !isAssigned);
  const found = new Map<AlertKind, Words>();

  if (offline.length > 0) found.set('SCREENS_OFFLINE', listed(offline));
  if (stale.length > 0) found.set('SCREEN_STALE', listed(stale));
  if (unassigned.length >= maxUnassigned)
    found.set('SCREEN_LIMIT_REACHED', verbatim(`SCREEN_MAX_UNASSIGNED=${maxUnassigned}`));
  return found;
}
