/** The register of screens, and their errors. */
import { and, desc, eq, getTableColumns, sql } from 'drizzle-orm';
import type { Settings } from '../../../config.js';
import {
  asJson,
  type Db,
  epochMs,
  LOCKS,
  type Postgres,
  rowOf,
  rowsOf,
  texts,
} from '../../../stores/postgres/connection.js';
import type { Report } from '../rules/protocol.js';
import type { Assignment } from '../rules/screen.js';
import { screen, screenError } from './schema.js';

const ERRORS_KEPT = 20;

export type ScreenRow = typeof screen.$inferSelect;

/** Writers of screens and commands take turns. So they cannot deadlock, and sequences rise in the order of commits. */
export function changeScreens<T>(postgres: Postgres, work: (tx: Db) => Promise<T>): Promise<T> {
  return postgres.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${LOCKS.screens}, 0)`);
    return work(tx);
  });
}

/** The retired ones too. */
export const allScreens = (db: Db): Promise<ScreenRow[]> => db.select().from(screen);

/** `now` is PostgreSQL's clock, by which a screen's silence is measured. */
export function loadScreens(db: Db, deviceNo?: string): Promise<(ScreenRow & { now: number })[]> {
  return db
    .select({ ...getTableColumns(screen), now: sql<number>`${epochMs(sql`now()`)}` })
    .from(screen)
    .where(and(eq(screen.isRetired, false), deviceNo === undefined ? undefined : eq(screen.deviceNo, deviceNo)))
    .orderBy(screen.deviceNo);
}

/** Notes these screens' first status. Unknown ones are added up to the limit. Returns all that are registered now. */
export async function registerScreens(tx: Db, deviceNos: readonly string[], settings: Settings): Promise<Set<string>> {
  const rows = await rowsOf<{ deviceNo: string }>(
    tx,
    sql`with planned as (
          update screen set has_connected = true, is_retired = false,
                            changed_at = case when is_retired then clock_timestamp() else changed_at end
          where device_no = any(${texts(deviceNos)}) returning device_no
        ), added as (
          insert into screen (device_no, has_connected)
          select name, true from unnest(${texts(deviceNos)}) as name
          where not exists (select from screen where device_no = name)
          limit greatest(0, ${settings.SCREEN_MAX_UNASSIGNED} - (select count(*) from screen where view is null and not is_retired))
          returning device_no
        )
        select device_no as "deviceNo" from planned union all select device_no from added`,
  );
  return new Set(rows.map(({ deviceNo }) => deviceNo));
}

/** Screens that are not registered are added. Returns how many those were. */
export async function saveAssignments(tx: Db, assignments: readonly Assignment[]): Promise<number> {
  const rows = assignments.map((each) => ({ ...each, keepsGroup: each.group === undefined }));

  const { added } = await rowOf<{ added: number }>(
    tx,
    sql`with given as (
          select * from json_to_recordset(${asJson(rows)}) as a("deviceNo" text, view json, "group" text, "keepsGroup" boolean)
        ), known as (
          update screen set view = given.view, is_retired = false, changed_at = clock_timestamp(),
                            group_name = case when "keepsGroup" then group_name else "group" end
          from given where device_no = "deviceNo"
        ), new as (
          insert into screen (device_no, view, group_name, has_connected)
          select "deviceNo", view, "group", false from given where not exists (select from screen where device_no = "deviceNo")
          returning 1
        )
        select count(*) as added from new`,
  );
  return added;
}

export async function markRetired(tx: Db, deviceNo: string): Promise<void> {
  await tx
    .update(screen)
    .set({ view: null, group: null, isStale: false, isRetired: true, changedAt: sql`clock_timestamp()` })
    .where(eq(screen.deviceNo, deviceNo));
}

export async function markStale(tx: Db, deviceNos: readonly string[]): Promise<void> {
  await tx.execute(sql`
    update screen set is_stale = true where device_no = any(${texts(deviceNos)}) and view is not null and not is_stale`);
}

/** A code counts up, and a screen keeps only its latest codes. */
export async function saveErrors(tx: Db, reports: readonly Report<'error'>[]): Promise<void> {
  const errors = reports.map(({ deviceNo, value }, turn) => ({ device_no: deviceNo, ...value, turn }));

  await tx.execute(sql`
    insert into screen_error (device_no, code, message, count)
    select device_no, code, (array_agg(message order by turn desc))[1], count(*)
    from json_to_recordset(${asJson(errors)}) as e(device_no text, code text, message text, turn int)
    join screen using (device_no) group by device_no, code
    on conflict (device_no, code) do update
    set message = excluded.message, count = screen_error.count + excluded.count, last_at = now()`);

  await tx.execute(sql`
    delete from screen_error where ctid = any(array(
      select ctid from (select ctid, row_number() over (partition by device_no order by last_at desc) as place
                        from screen_error where device_no = any(${texts(new Set(reports.map(({ deviceNo }) => deviceNo)))})) as ranked
      where place > ${ERRORS_KEPT}))`);
}

export function errorsOf(db: Db, deviceNo: string): Promise<(typeof screenError.$inferSelect)[]> {
  return db.select().from(screenError).where(eq(screenError.deviceNo, deviceNo)).orderBy(desc(screenError.lastAt));
}
