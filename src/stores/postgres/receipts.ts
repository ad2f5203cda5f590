import { type SQL, sql } from 'drizzle-orm';
import type { Logged } from '../../rules/log-items.js';
import { asJson, texts } from './connection.js';

/** For the flights' timelines. If it is lost, so is the cursor's move, and the events are sent again. */
export function receiptWrite(events: readonly Logged<'events'>[]): SQL {
  const keys = texts(new Set(events.map(({ key }) => key)));
  const kept = events.map(({ body, position, index, ...event }) => event);

  return sql`insert into msg_receipt (keys, events) values (${keys}, ${asJson(kept)})`;
}
