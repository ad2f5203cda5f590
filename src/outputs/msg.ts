/** Sends events to the `msg` topic. One send at a time keeps each flight in order. */

import { type SQL } from 'drizzle-orm';
import { batchesOf, type Logged } from '../rules/log-items.js';
import type { Services } from '../runtime/services.js';
import { MAX_BATCH_BYTES } from '../stores/kafka.js';
import { receiptWrite } from '../stores/postgres/change-log.js';
import { counterWrite, delayCounts } from '../stores/postgres/counters.js';
import { bisectFailures, type Output } from './follower.js';
import { PROJECTION } from './projection.js';
import { cloudEventHeaders, isRefused, sendRecords } from './topics.js';

type Needs = Pick<Services, 'settings' | 'topics' | 'kafkaFailures'>;

export function msgOutput(services: Needs): Output<'events'> {
  const { settings } = services;

  const send = async (events: readonly Logged<'events'>[]): Promise<void> => {
    const records = events.map(({ key, body, eventId, change, committedAt }) => ({
      key,
      value: body,
      headers: cloudEventHeaders(settings.NAMESPACE, eventId, change, committedAt),
    }));
    await sendRecords(services, 'msg', records);
  };

  return {
    name: 'msg',
    label: { en: 'Going to msg', zh: '待发往 msg' },
    alert: 'EVENTS_STUCK',
    follows: 'events',
    behind: PROJECTION,

    async deliver(events, { refuse }): Promise<void> {
      for (const batch of batchesOf(events, MAX_BATCH_BYTES)) await bisectFailures(batch, isRefused, send, refuse);
    },

    record(events, now): SQL[] {
      const delays = events.map(({ committedAt }) => Math.max(0, now - committedAt) / 1000);

      return [receiptWrite(events), counterWrite(delayCounts('publishing_delay', delays))];
    },
  };
}
