/** When each event reached Kafka, for the flights' timelines. */
import { sql } from 'drizzle-orm';
import type { Logged } from '../../rules/log-items.js';
import { asJson, type Db, epochMs, rowOf, texts } from './connection.js';

/** Returns the database's time. It does not wait for the disk: if it is lost, the events are sent again. */
export async function saveReceipt(db: Db, events: readonly Logged<'events'>[]): Promise<number> {
  const keys = texts(new Set(events.map(({ key }) => key)));
  const kept = events.map(({ body, position, index, ...event }) => event);

  const { sentAt } = await rowOf<{ sentAt: number }>(
    db,
    sql`insert into msg_receipt (keys, events)
        select ${keys}, ${asJson(kept)} from set_config('synchronous_commit', 'off', true)
        returning ${epochMs(sql`sent_at`)} as "sentAt"`,
  );
  return sentAt;
}
