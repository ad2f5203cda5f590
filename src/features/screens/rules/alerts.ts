/** The alerts about screens. */
import {
  type AlertCatalogue,
  type AlertFinding,
  type AlertFindings,
  causesNamed,
  MEND_SERVER,
} from '../../../rules/alerts.js';
import { groupBy } from '../../../sis/group-by.js';
import { verbatim } from '../../../texts/words.js';
import type { ScreenFacts } from './condition.js';

const MOST_NAMED = 5;

export const SCREEN_ALERTS: AlertCatalogue = {
  MQTT_UNAVAILABLE: {
    title: 'The MQTT broker is unavailable',
    effect: 'Screens stand still.',
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  SCREENS_OFFLINE: {
    title: 'Screens are offline',
    effect: 'Those screens are dark, or show old flights.',
    remedy: 'Check the power and the network there, or retire them.',
    touchesBoards: true,
    note: 'The detail names their groups.',
    page: '/screens?state=offline',
  },
  SCREEN_STALE: {
    title: 'Screens may show old flights',
    effect: 'Those screens have not confirmed their flights.',
    remedy: 'Read their errors on Screens, and restart them.',
    touchesBoards: true,
    page: '/screens?state=stale',
  },
  SCREEN_LIMIT_REACHED: {
    title: 'No more unknown screens can register',
    effect: 'A new screen cannot register.',
    remedy: 'Assign or retire the unassigned ones.',
    note: 'A sheet can still assign the new one.',
    page: '/screens?state=unassigned',
  },
};

/** `12: Pier B ×11, g07`. Screens are named by their group, so that a power cut reads as one thing. */
function findingAbout(screens: readonly ScreenFacts[]): AlertFinding {
  const groups = [...groupBy(screens, ({ group, deviceNo }) => group ?? deviceNo)];
  const names = groups
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([name, its]) => (its.length > 1 ? `${name} ×${its.length}` : its[0]?.deviceNo));
  const shown = names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), '…'] : names;

  return {
    detail: verbatim(`${screens.length}: ${shown.join(', ')}`),
    causes: causesNamed(screens.map(({ deviceNo }) => deviceNo)),
  };
}

/** A screen that is only planned, or only restarting, raises nothing. */
export function screenAlertsOf(
  screens: readonly ScreenFacts[],
  { alertAfterMs, maxUnassigned }: { alertAfterMs: number; maxUnassigned: number },
): AlertFindings {
  const working = screens.filter(({ isAssigned, hasConnected }) => isAssigned && hasConnected);
  const offline = working.filter(({ isOnline, silentMs }) => !isOnline && (silentMs ?? 0) > alertAfterMs);
  const stale = working.filter(({ isStale }) => isStale);
  const unassigned = screens.filter(({ isAssigned }) => !isAssigned);
  const found = new Map<string, AlertFinding>();

  if (offline.length > 0) found.set('SCREENS_OFFLINE', findingAbout(offline));
  if (stale.length > 0) found.set('SCREEN_STALE', findingAbout(stale));
  if (unassigned.length >= maxUnassigned) {
    found.set('SCREEN_LIMIT_REACHED', { detail: verbatim(`SCREEN_MAX_UNASSIGNED=${maxUnassigned}`), causes: {} });
  }
  return found;
}
