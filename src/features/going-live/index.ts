/**
 * Takes over from the legacy system, or from an older copy of our own database, without showing stale flights. No site
 * starts without it: `cli/poller.ts` asks its `PlaceCheck` what the poller may do, and `cli/service.ts` has it check
 * the site's identity.
 */
import type { Feature, Installed, Uses } from '../feature.js';
import { pauseCommand, unpauseCommand } from './pause.js';
import type { NamespaceOwner } from './stores/namespace.js';
import { takeoverCommand } from './takeover.js';
import { GOING_LIVE_TEXTS } from './texts.js';

export type GoingLiveServices = Uses<
  'settings' | 'log' | 'zone' | 'mailbox' | 'postgres' | 'projection' | 'signals'
> & {
  namespaceOwner: NamespaceOwner;
};

export type InstalledServices = GoingLiveServices & { installed: Installed };

export const goingLive: Feature<GoingLiveServices> = {
  commands: { 'Go live:': [takeoverCommand, pauseCommand, unpauseCommand] },
  texts: GOING_LIVE_TEXTS,
  actions: {
    pause: { en: 'pause', zh: '暂停' },
    unpause: { en: 'unpause', zh: '恢复' },
    takeover: { en: 'takeover', zh: '接管' },
    swap: { en: 'swap', zh: '切换上线' },
  },
};
