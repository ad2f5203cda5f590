/** The screens as operators see them. */
import type { BoardRow } from '../../board-client/index.js';
import type { ScreenServices } from './index.js';
import { isOnline, type ScreenFacts, type ScreenState, stateOf } from './rules/presence.js';
import type { Via } from './rules/protocol.js';
import { type ScreenView, ScreenViews, withoutVersions } from './rules/screen.js';
import { type Confirmed, lastConfirmed } from './stores/history.js';
import { loadScreens } from './stores/register.js';

type Screen = ScreenFacts & { view: ScreenView | null; via: Via | null };

export async function readScreens(services: ScreenServices, only?: string): Promise<Screen[]> {
  const { postgres, screenStates, settings } = services;
  const [rows, presences] = await Promise.all([loadScreens(postgres.db, only), screenStates.presences()]);

  return rows.map(({ changedAt, isRetired, now, ...row }) => {
    const presence = presences.get(row.deviceNo);

    return {
      ...row,
      isAssigned: row.view !== null,
      isOnline: isOnline(presence, now, settings.SCREEN_OFFLINE_MS),
      via: presence?.via ?? null,
      silentMs: presence ? Math.abs(now - presence.heardAt) : null,
    };
  });
}

export interface CheckedScreen extends Screen {
  state: ScreenState;
  /** Null while it is unassigned. */
  expected: BoardRow[] | null;
  confirmed: Confirmed | undefined;
}

/**
 * Compares what each screen last confirmed with its view, which is worked out here and not taken from its commands. So a screen
 * is not called current while the poller is behind. The live flights must have been refreshed.
 */
export async function checkScreens(services: ScreenServices, only?: string): Promise<CheckedScreen[]> {
  const screens = await readScreens(services, only);
  const deviceNos = screens.map(({ deviceNo }) => deviceNo);
  const confirmations = await lastConfirmed(services.postgres.db, deviceNos);
  const views = new ScreenViews(services.liveFlights, services.zone.name);
  views.setScreens(screens);

  // Thousands of screens share a few lists of rows.
  const texts = new Map<BoardRow[], string>();
  const textOf = (rows: BoardRow[]): string | undefined => {
    if (!texts.has(rows)) texts.set(rows, JSON.stringify(withoutVersions(rows)));
    return texts.get(rows);
  };

  return screens.map((screen) => {
    const expected = views.showOf(screen.deviceNo)?.content.body.flights ?? null;
    const confirmed = confirmations.get(screen.deviceNo);
    const isCurrent = expected !== null && confirmed?.isLatest === true && textOf(expected) === textOf(confirmed.rows);

    return { ...screen, expected, confirmed, state: stateOf(screen, isCurrent) };
  });
}
