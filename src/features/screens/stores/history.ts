/** What operators read of the screens' commands. */
import { desc, eq, getTableColumns, sql } from 'drizzle-orm';
import type { BoardRow } from '../../../board-client/index.js';
import { type Db, epochMs, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { Confirmations } from '../../feature.js';
import type { Content } from '../rules/screen.js';
import { IS_LATEST } from './commands.js';
import { screenCommand, screenContent } from './schema.js';

const COMMANDS_LISTED = 100;
const SCREENS_NAMED = 20;

export type CommandRow = typeof screenCommand.$inferSelect & Pick<Content, 'body'>;

/** Newest first. */
export function commandsOf(db: Db, deviceNo: string): Promise<CommandRow[]> {
  return db
    .select({ ...getTableColumns(screenCommand), body: screenContent.body })
    .from(screenCommand)
    .innerJoin(screenContent, eq(screenContent.id, screenCommand.contentId))
    .where(eq(screenCommand.deviceNo, deviceNo))
    .orderBy(desc(screenCommand.sequence))
    .limit(COMMANDS_LISTED);
}

export interface Confirmed {
  rows: BoardRow[];
  at: number;
  /** False if it has been issued a show since, which it may have taken without saying so. */
  isLatest: boolean;
}

/** By `deviceNo`: the last show that each of these screens confirmed. Screens with one view share its rows. */
export async function lastConfirmed(db: Db, deviceNos: readonly string[]): Promise<Map<string, Confirmed>> {
  const contents = await rowsOf<{ rows: BoardRow[]; screens: Record<string, Omit<Confirmed, 'rows'>> }>(
    db,
    sql`select body->'flights' as rows, screens from (
          select content_id, json_object_agg(name, json_build_object('at', ${epochMs(sql`confirmed_at`)}, 'isLatest', is_latest)) as screens
          from unnest(${texts(deviceNos)}) as name, lateral (
            select content_id, confirmed_at, ${IS_LATEST} as is_latest from screen_command c
            where device_no = name and type = 'show' and confirmed_at is not null order by sequence desc limit 1) as last
          group by content_id) as confirmed
        join screen_content on id = content_id`,
  );
  return new Map(
    contents.flatMap(({ rows, screens }) =>
      Object.entries(screens).map(([deviceNo, own]) => [deviceNo, { rows, ...own }] as const),
    ),
  );
}

/** By version: the screens that confirmed showing it, or confirmed that it took the flight off them. */
export async function confirmationsOf(db: Db, flid: string): Promise<Map<number, Confirmations>> {
  const rows = await rowsOf<Confirmations & { version: number }>(
    db,
    sql`select version, count(*), max(at) as "lastAt",
               to_json((array_agg(json_build_object('deviceNo', device_no, 'at', at) order by at, device_no))[1:${SCREENS_NAMED}::int]) as first
        from (select (versions->>${flid}::text)::int as version, device_no, ${epochMs(sql`min(confirmed_at)`)} as at
              from screen_content join screen_command on content_id = id
              where flids @> ${texts([flid])} and confirmed_at is not null group by 1, 2) as each_screen
        group by version`,
  );
  return new Map(rows.map(({ version, ...confirmations }) => [version, confirmations]));
}
