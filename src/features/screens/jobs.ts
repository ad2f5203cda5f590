/** The jobs that follow commands up. They change only PostgreSQL, and the leading poller does the sending. */

import { groupBy } from '../../sis/group-by.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import type { ScreenServices } from './index.js';
import { isOnline } from './rules/presence.js';
import * as store from './stores/commands.js';
import { changeScreens } from './stores/register.js';

/** An unanswered command is sent again, or fails, or waits if its screen has gone offline meanwhile. */
export async function resendCommands(services: ScreenServices): Promise<object> {
  const { postgres, screenStates, signals, settings } = services;
  if ((await store.unansweredCommands(postgres.db, settings.SCREEN_ACK_MS)).length === 0) return {};

  const [presences, now] = await Promise.all([screenStates.presences(), databaseNow(postgres.db)]);

  const fateOf = ({ deviceNo, attempts }: store.Unanswered): 'waiting' | 'resent' | 'failed' => {
    if (!isOnline(presences.get(deviceNo), now, settings.SCREEN_OFFLINE_MS)) return 'waiting';
    return attempts < settings.SCREEN_ATTEMPTS ? 'resent' : 'failed';
  };

  const counts = await changeScreens(postgres, async (tx) => {
    const byFate = groupBy(await store.unansweredCommands(tx, settings.SCREEN_ACK_MS), fateOf);
    const idsOf = (fate: 'waiting' | 'resent'): string[] => byFate.get(fate)?.map(({ commandId }) => commandId) ?? [];

    await store.putBack(tx, idsOf('waiting'));
    await store.makeDue(tx, idsOf('resent'));
    await store.failUnanswered(tx, byFate.get('failed') ?? []);
    return Object.fromEntries([...byFate].map(([fate, commands]) => [fate, commands.length]));
  });

  signals.send('screens');
  return counts;
}

/** A notice that has run out before its screen took it is never sent. */
export async function expireNotices({ postgres }: ScreenServices): Promise<object> {
  return (await store.hasExpiredNotices(postgres.db))
    ? { expired: await changeScreens(postgres, store.expireNotices) }
    : {};
}
