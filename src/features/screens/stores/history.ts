/** What operators read of the screens' past, and how long it is kept. */
import { desc, eq, getTableColumns, sql } from 'drizzle-orm';
import type { BoardRow } from '../../../board-client/index.js';
import { type Db, epochMs, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { PruneRule } from '../../../stores/postgres/pruning.js';
import type { Confirmations } from '../../feature.js';
import type { Content } from '../rules/protocol.js';
import { IS_LATEST } from './commands.js';
import { screenCommand, screenContent } from './schema.js';

const COMMANDS_LISTED = 100;
const SCREENS_NAMED = 20;

type CommandRow = typeof screenCommand.$inferSelect & Pick<Content, 'body'>;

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

export interface RunningNotice {
  noticeId: string;
  text: string;
  until: string;
  /** The screens whose latest notice it is. */
  deviceNos: string[];
  confirmed: number;
}

/** Newest first. */
export function runningNotices(db: Db): Promise<RunningNotice[]> {
  return rowsOf(
    db,
    sql`select id as "noticeId", body->>'text' as text, body->>'until' as until, "deviceNos", confirmed
        from (select content_id, array_agg(device_no) as "deviceNos", count(confirmed_at) as confirmed
              from screen s, lateral (
                select content_id, confirmed_at, until from screen_command
                where device_no = s.device_no and type = 'notice' order by sequence desc limit 1) as latest
              where until > now() group by content_id) as running
        join screen_content on id = content_id
        where (body->>'until')::timestamptz > now() and body->>'text' <> '' order by created_at desc`,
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

export const PRUNE_RULES: readonly PruneRule[] = [
  {
    table: 'screen_command',
    retention: 'SCREEN_RETENTION_MS',
    // A screen keeps its latest command of each type, and the last that it confirmed.
    mayGo: (limit) =>
      sql`content_id in (select id from screen_content where created_at < ${limit})
          and created_at < ${limit} and state not in ('pending', 'sent') and exists (
            select from screen_command n
            where n.device_no = screen_command.device_no and n.type = screen_command.type
              and n.sequence > screen_command.sequence and (n.confirmed_at is not null or screen_command.confirmed_at is null))`,
  },
  {
    table: 'screen_content',
    retention: 'SCREEN_RETENTION_MS',
    mayGo: (limit) =>
      sql`created_at < ${limit} and not exists (select from screen_command where content_id = screen_content.id)`,
  },
  {
    table: 'screen',
    retention: 'SCREEN_RETENTION_MS',
    // An unassigned screen that still exists registers again with its next status.
    mayGo: (limit) => sql`view is null and changed_at < ${limit} and not (has_connected and exists (
            select from screen_command c where c.device_no = screen.device_no and state in ('pending', 'sent')))`,
  },
  { table: 'screen_error', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`last_at < ${limit}` },
];
