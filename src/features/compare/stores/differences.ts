/** What comparisons with the legacy system have found. */
import { sql } from 'drizzle-orm';
import { asJson, type Db, epochMs, rowsOf } from '../../../stores/postgres/connection.js';
import { settersQuery } from '../../console/stores/setters.js';
import type { Difference, TracedDifference } from '../rules/differences.js';

const EXAMPLES_A_TAG = 20;

/** A flight that only we have goes back to the message that created it, and one that we lack to its removal. */
const SET_TAG = sql`case when d.tag <> '*' then split_part(d.tag, '/', 1) when d.ours is null then 'removedReason' else 'FLID' end`;

/** Records one comparison, and adds the message that set each of our values. */
export async function saveDifferences(tx: Db, differences: readonly Difference[]): Promise<TracedDifference[]> {
  await tx.execute(sql`update site set last_compared_at = now()`);
  await tx.execute(sql`update legacy_difference set is_open = false where is_open`);

  return rowsOf(
    tx,
    sql`insert into legacy_difference (tag, flid, ours, legacy, mailbox_id)
        select distinct on (tag, flid) tag, flid, ours, legacy,
               (select id from (${settersQuery(sql`d.flid`, sql`d.tag`)}) as setter where setter.tag = ${SET_TAG})
        from json_to_recordset(${asJson(differences)}) as d(tag text, flid text, ours text, legacy text)
        order by tag, flid
        on conflict (tag, flid) do update
          set ours = excluded.ours, legacy = excluded.legacy, mailbox_id = excluded.mailbox_id, is_open = true, last_seen_at = now()
        returning flid, tag, ours, legacy, mailbox_id as "mailboxId"`,
  );
}

export interface TagTally {
  tag: string;
  /** How many flights have ever differed in it, and how many did in the latest comparison. */
  flights: number;
  open: number;
  examples: (Omit<TracedDifference, 'tag'> & { isOpen: boolean; lastSeenAt: number })[];
}

export function differenceTally(db: Db): Promise<TagTally[]> {
  return rowsOf(
    db,
    sql`select tag, count(*) as flights, count(*) filter (where is_open) as open,
               (select json_agg(latest) from (
                  select flid, ours, legacy, mailbox_id as "mailboxId", is_open as "isOpen",
                         ${epochMs(sql`last_seen_at`)} as "lastSeenAt"
                  from legacy_difference where tag = d.tag order by last_seen_at desc, flid limit ${EXAMPLES_A_TAG}) as latest) as examples
        from legacy_difference d group by tag order by flights desc, tag`,
  );
}

export interface ListedDifference extends TracedDifference {
  flight: string | null;
  seq: number | null;
  isOpen: boolean;
  lastSeenAt: number;
}

/** The open ones first. A flight that has been archived since has its number only in the trail. */
export function listDifferences(db: Db, tag: string | undefined, limit: number): Promise<ListedDifference[]> {
  const order = sql`order by is_open desc, last_seen_at desc, tag, flid`;

  return rowsOf(
    db,
    sql`select tag, flid, ours, legacy, mailbox_id as "mailboxId", is_open as "isOpen",
               ${epochMs(sql`last_seen_at`)} as "lastSeenAt",
               coalesce(
                 case when tag = '*' then coalesce(ours, legacy) end,
                 (select flno from flight_schd where flid = d.flid and coalesce(created_at <= last_seen_at, true)),
                 (select changes->'FLNO'->>1 from flight_trail
                  where flid = d.flid and changes->'FLNO' is not null and changed_at <= last_seen_at
                  order by seq + 0 desc limit 1)) as flight,
               (select max(seq + 0) from flight_trail t join proc_state p using (seq)
                where t.flid = d.flid and p.mailbox_id = d.mailbox_id and changed_at <= last_seen_at) as seq
        from (select * from legacy_difference where ${tag === undefined ? sql`true` : sql`tag = ${tag}`}
              ${order} limit ${limit}) as d ${order}`,
  );
}
