/** Which message set each of a flight's values. Every "Set by" comes from this query. */
import { type SQL, sql } from 'drizzle-orm';
import { LIST_TAGS } from '../../../sis/tags.js';
import { asJson, type Db, rowsOf } from '../../../stores/postgres/connection.js';
import { NO_END } from '../rules/timeline.js';

/** JSON paths into the numbered lists: for `GTDT/GOTM` to that field, and for `GTDT` to the gates themselves. */
const PATHS = Object.fromEntries(
  LIST_TAGS.filter(({ shape }) => shape === 'numbered').flatMap(({ name, fields }) => [
    [name, `$[*].${fields[1]?.name}`],
    ...fields.map((field) => [`${name}/${field.name}`, `$[*].${field.name}`]),
  ]),
) as Record<string, string>;

/**
 * Rows of `tag`, `id` and `seq`: the last message that set or cleared each tag since the flight was last created. For a
 * numbered list that is the last to give it other gates, stands or belts, and not only other times for the same ones,
 * unless `field` asks about one of those times.
 */
export function settersQuery(flid: SQL, field: SQL = sql`null`, endSeq = NO_END): SQL {
  const values = (side: number): SQL =>
    sql`jsonb_path_query_array((change->${sql.raw(String(side))})::jsonb, path::jsonpath)`;

  const ofFlight = sql`flid = ${flid} and seq < ${endSeq}`;
  const created = sql`select coalesce(max(seq + 0), 0) from flight_trail where ${ofFlight} and changes->'FLID' is not null`;

  return sql`
    select tag, mailbox_id as id, seq from (
      select c.tag, max(seq) as seq
      from flight_trail, json_each(changes) as c(tag, change),
           lateral (select coalesce(paths->>(${field})::text, paths->>c.tag) as path
                    from (select (${asJson(PATHS)})::jsonb as paths) as known) as p
      where ${ofFlight} and seq >= (${created})
        and (path is null or change->>0 is null or change->>1 is null or ${values(0)} <> ${values(1)})
      group by c.tag) as last
    join proc_state using (seq)`;
}

/** By tag. Messages from `endSeq` on are about a later flight with this `FLID`. */
export async function settersOf(
  db: Db,
  flid: string,
  endSeq: number,
): Promise<Record<string, { id: number; seq: number }>> {
  const rows = await rowsOf<{ tag: string; id: number; seq: number }>(
    db,
    settersQuery(sql`${flid}`, undefined, endSeq),
  );

  return Object.fromEntries(rows.map(({ tag, ...message }) => [tag, message]));
}
