/** The screens as operators see them. */
import type { BoardRow } from '../../board-client/index.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { ScreenViews } from './driver/views.js';
import type { ScreenServices } from './index.js';
import { type ScreenFacts, type ScreenState, stateOf } from './rules/condition.js';
import { isOnline } from './rules/presence.js';
import type { ScreenView } from './rules/screen.js';
import { type Confirmed, lastConfirmed } from './stores/history.js';
import { loadScreens } from './stores/register.js';

export type Screen = ScreenFacts & { view: ScreenView | null };

export async function readScreens(
  { postgres, screenStates, settings }: ScreenServices,
  only?: string,
): Promise<Screen[]> {
  const [rows, presences] = await Promise.all([loadScreens(postgres.db, only), screenStates.presences()]);
  const now = await databaseNow(postgres.db);

  return rows.map(({ changedAt, isRetired, ...row }) => {
    const presence = presences.get(row.deviceNo);

    return {
      ...row,
      isAssigned: row.view !== null,
      isOnline: isOnline(presence, now, settings.SCREEN_OFFLINE_MS),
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
 * Holds what each screen last confirmed against its view, worked out here and not taken from its commands. So a screen
 * is not called current while the poller is behind. The live flights must have been refreshed.
 */
export async function checkScreens(services: ScreenServices, only?: string): Promise<CheckedScreen[]> {
  const screens = await readScreens(services, only);
  const confirmations = await lastConfirmed(
    services.postgres.db,
    screens.map(({ deviceNo }) => deviceNo),
  );
  const views = new ScreenViews(services.liveFlights, services.zone.name);
  views.setScreens(screens);
  views.update();

  // Thousands of screens share a few lists of rows.
  const texts = new Map<BoardRow[], string>();
  const textOf = (rows: BoardRow[]): string | undefined =>
    texts.get(rows) ?? texts.set(rows, JSON.stringify(rows)).get(rows);

  return screens.map((screen) => {
    const body = views.contentOf(screen.deviceNo)?.body;
    const expected = body && 'flights' in body ? body.flights : null;
    const confirmed = confirmations.get(screen.deviceNo);
    const isCurrent = expected !== null && confirmed?.isLatest === true && textOf(expected) === textOf(confirmed.rows);

    return { ...screen, expected, confirmed, state: stateOf(screen, isCurrent) };
  });
}
