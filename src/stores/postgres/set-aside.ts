/** `MSG_EVENT`: the items that an output's server has refused. They are kept here, so that its cursor can move on. */

import { type SQL, sql } from 'drizzle-orm';
import type { Logged, Part } from '../../rules/log-items.js';
import type { Words } from '../../texts/words.js';
import { scaled } from '../../timers.js';
import { positionOf } from './change-log.js';
import { asJson, type Db, hasAged, rowsOf } from './connection.js';

const RETRY_MS = scaled(10_000);
const RETRIES_AT_ONCE = 4;

/** The items that are still to go out. */
export const IS_WAITING: SQL = sql`overtaken_at is null`;

/** A poller that has lost its lease may call this late, so a new item counts only if the cursor has not passed it. */
export async function setAside(db: Db, output: string, item: Logged, error: Words): Promise<void> {
  const { position, index, key, seq = null, committedAt, body } = item;

  await db.execute(sql`
    insert into msg_event (output, position, index, key, seq, item, body, committed_at, error, error_words, refused_at)
    select ${output}, ${position}, ${index}, ${key}, ${seq}, ${asJson({ ...item, body: undefined })}, ${body},
            ${new Date(committedAt)}, ${error.english}, ${error.encoded}::jsonb, now()
    where ${position} > ${positionOf(output)}
       or exists (select from msg_event where (output, position, index) = (${output}, ${position}, ${index}))
    on conflict (output, position, index) do update
    set error = excluded.error, error_words = excluded.error_words, refused_at = now()`);
}

/** A batch that failed halfway is read again. What was refused in it must not follow the later items that got through. */
export async function withoutSetAside<Item extends Logged>(db: Db, output: string, items: Item[]): Promise<Item[]> {
  const rows = await rowsOf<{ place: string }>(
    db,
    sql`select position || ' ' || index as place from msg_event
        where output = ${output} and position >= ${items[0]?.position ?? null}`,
  );
  const places = new Set(rows.map(({ place }) => place));

  return items.filter(({ position, index }) => !places.has(`${position} ${index}`));
}

/** Removes these items from the table, and marks any earlier ones of their keys as overtaken. */
export function deliveredWrites(output: string, items: readonly Logged[]): SQL[] {
  const places = asJson(items.map(({ key, position, index }) => ({ key, position, index })));
  const delivered = sql`json_to_recordset(${places}) as d(key text, position bigint, index int)`;

  return [
    sql`update msg_event e set overtaken_at = now() from ${delivered}
        where output = ${output} and ${IS_WAITING} and e.key = d.key and (e.position, e.index) < (d.position, d.index)
          and (e.position, e.index) not in (select position, index from ${delivered})`,
    sql`delete from msg_event where output = ${output} and (position, index) in (select position, index from ${delivered})`,
  ];
}

/**
 * The few items that have waited longest, in log order. One waits while a later item of its key is in the middle of a try: that one may
 * have been delivered just before a crash, and the older must not follow it.
 */
export async function takeRetries<Of extends Part>(db: Db, output: string): Promise<Logged<Of>[]> {
  const own = sql`output = ${output} and ${IS_WAITING}`;

  await db.execute(sql`
    update msg_event set refused_at = null where ctid = any(array(select ctid from msg_event e
    where ${own} and refused_at is not null and ${hasAged(sql`refused_at`, RETRY_MS)}
      and not exists (select from msg_event l where ${own} and l.key = e.key and l.refused_at is null
                                                and (l.position, l.index) > (e.position, e.index))
    order by refused_at limit ${RETRIES_AT_ONCE}))`);

  const rows = await rowsOf<{ item: Logged<Of>; body: Buffer }>(
    db,
    sql`select item, body from msg_event where ${own} and refused_at is null order by position, index`,
  );
  return rows.map(({ item, body }) => ({ ...item, body }));
}
