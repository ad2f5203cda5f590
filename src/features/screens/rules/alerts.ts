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
import type { ScreenFacts } from './presence.js';

const MOST_NAMED = 5;

export const SCREEN_ALERTS: AlertCatalogue = {
  MQTT_UNAVAILABLE: {
    title: { en: 'The MQTT broker is unavailable', zh: 'MQTT 代理不可用' },
    effect: { en: 'Screens stand still.', zh: '屏幕停止更新。' },
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  SCREENS_OFFLINE: {
    title: { en: 'Screens are offline', zh: '有屏幕离线' },
    effect: { en: 'Those screens are dark, or show old flights.', zh: '这些屏幕已黑屏，或显示旧的航班。' },
    remedy: { en: 'Check the power and the network there, or retire them.', zh: '检查现场的供电和网络，或将其注销。' },
    touchesBoards: true,
    note: 'The detail names their groups.',
    page: '/screens?state=offline',
  },
  SCREEN_STALE: {
    title: { en: 'Screens may show old flights', zh: '有屏幕可能显示旧的航班' },
    effect: { en: 'Those screens have not confirmed their flights.', zh: '这些屏幕尚未确认最新内容。' },
    remedy: { en: 'Read their errors on Screens, and restart them.', zh: '在“屏幕”页查看其错误，并重启屏幕。' },
    touchesBoards: true,
    page: '/screens?state=stale',
  },
  SCREEN_LIMIT_REACHED: {
    title: { en: 'No more unknown screens can register', zh: '未分配的屏幕已达上限' },
    effect: { en: 'A new screen cannot register.', zh: '新屏幕无法注册。' },
    remedy: { en: 'Assign or retire the unassigned ones.', zh: '分配或注销未分配的屏幕。' },
    note: 'A sheet can still assign the new one.',
    page: '/screens?state=unassigned',
  },
};

/** `12: Pier B ×11, g07`. Screens are named by their group, so that a power cut reads as one thing. */
function findingAbout(screens: readonly ScreenFacts[]): AlertFinding {
  const groups = [...groupBy(screens, ({ group, deviceNo }) => group ?? deviceNo)];
  groups.sort(([, a], [, b]) => b.length - a.length);

  const names = groups.map(([name, its]) => (its.length > 1 ? `${name} ×${its.length}` : its[0]?.deviceNo));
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
