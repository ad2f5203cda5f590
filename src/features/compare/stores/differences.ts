/** What comparisons with the legacy system have found. */
import { sql } from 'drizzle-orm';
import { asJson, type Db, epochMs, rowsOf } from '../../../stores/postgres/connection.js';
import type { Difference, TracedDifference } from '../rules/differences.js';

const EXAMPLES_A_TAG = 20;

/** Records one comparison, and adds the message that last changed each of our values. */
export async function saveDifferences(tx: Db, differences: readonly Difference[]): Promise<TracedDifference[]> {
  await tx.execute(sql`update site set last_compared_at = now()`);
  await tx.execute(sql`update legacy_difference set is_open = false where is_open`);

  return rowsOf(
    tx,
    sql`insert into legacy_difference (tag, flid, ours, legacy, mailbox_id)
        select distinct on (tag, flid) tag, flid, ours, legacy,
               (select mailbox_id from flight_trail t left join proc_state using (seq)
                where t.flid = d.flid and changes is not null and (tag = '*' or changes -> split_part(tag, '/', 1) is not null)
                order by seq desc limit 1)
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
        from legacy_difference d group by tag order by flights desc, tag limit 200`,
  );
}
