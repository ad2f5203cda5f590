/** A command's life, from its issue to its end. Every write here runs inside `changeScreens`. */
import { type SQL, sql } from 'drizzle-orm';
import { asJson, type Db, epochMs, hasAged, rowOf, rowsOf, texts } from '../../../stores/postgres/connection.js';
import type { Report } from '../rules/reports.js';
import type { Command, CommandType, Content } from '../rules/screen.js';
import { markStale } from './register.js';

const IS_OPEN = sql`state in ('pending', 'sent')`;

/** For the command `c`. */
export const IS_LATEST = sql`not exists (
  select from screen_command n where n.device_no = c.device_no and n.type = c.type and n.sequence > c.sequence)`;

const uuids = (ids: Iterable<string>): SQL => sql`${texts(ids)}::uuid[]`;

/** Never below the time in milliseconds, so that it does not fall when the database is restored. */
export async function nextSequence(tx: Db): Promise<number> {
  const next = sql`greatest(nextval('screen_sequence'), ${epochMs(sql`clock_timestamp()`)})`;

  return (await rowOf<{ next: number }>(tx, sql`select ${next} as next`)).next;
}

export interface Issue {
  type: CommandType;
  sequence: number;
  /** By `deviceNo`. */
  contents: ReadonlyMap<string, Content>;
}

/**
 * Supersedes each screen's open command of that type. Of those that a screen never got, it keeps only the last, so that
 * one that is away gathers no rows. Returns how many commands it issued.
 */
export async function issueCommands(tx: Db, { type, sequence, contents }: Issue): Promise<number> {
  const distinct = [...new Set(contents.values())].map((each) => ({ ...each, flids: Object.keys(each.versions) }));
  const commands = [...contents].map(([device_no, { id, body }]) => ({
    device_no,
    id,
    ...('until' in body ? { until: body.until, hasFlights: false } : { hasFlights: body.flights.length > 0 }),
  }));

  const { rowCount } = await tx.execute(sql`
    with given as (
      -- A poller may not know yet that a screen is retired, and must not put flights over the show that clears it.
      select c.* from json_to_recordset(${asJson(commands)}) as c(device_no text, id uuid, until timestamptz, "hasFlights" boolean)
      join screen using (device_no) where view is not null or not "hasFlights"
    ), stored as (
      insert into screen_content (id, body, versions, flids)
      select * from json_to_recordset(${asJson(distinct)}) as t(id uuid, body json, versions json, flids text[])
      on conflict do nothing
    ), superseded as (
      update screen_command set state = 'superseded', is_due = false
      where device_no in (select device_no from given) and type = ${type} and ${IS_OPEN}
      returning device_no, sequence, sent_at
    ), forgotten as (
      delete from screen_command where command_id in (
        select previous.command_id from superseded s, lateral (
          select * from screen_command where device_no = s.device_no and type = ${type} and sequence < s.sequence
          order by sequence desc limit 1) as previous
        where s.sent_at is null and previous.sent_at is null and previous.state = 'superseded')
    )
    insert into screen_command (device_no, sequence, type, content_id, until)
    select device_no, (select setval('screen_sequence', ${sequence})), ${type}, id,
           case when until is not null then greatest(until, (
             select max(until) from screen_command where device_no = given.device_no and type = 'notice')) end
    from given`);

  return rowCount ?? 0;
}

/** A screen that has restarted has lost its notice too. */
export async function reopenNotices(tx: Db, deviceNos: readonly string[]): Promise<void> {
  await tx.execute(sql`
    update screen_command c set state = 'pending', is_due = true, attempts = 0
    where device_no = any(${texts(deviceNos)}) and type = 'notice' and until > now() and not ${IS_OPEN} and ${IS_LATEST}`);
}

export async function screensWithDueCommands(db: Db): Promise<string[]> {
  const rows = await rowsOf<{ device_no: string }>(
    db,
    sql`select device_no from screen_command where ${IS_OPEN} and is_due`,
  );

  return rows.map((row) => row.device_no);
}

export interface DueCommand extends Command {
  deviceNo: string;
  bodyJson: string;
}

/** Counts an attempt for these screens' due commands, and returns them. */
export async function takeDueCommands(tx: Db, deviceNos: readonly string[]): Promise<DueCommand[]> {
  const commands = await rowsOf<Omit<DueCommand, 'bodyJson'> & { contentId: string }>(
    tx,
    sql`update screen_command set state = 'sent', is_due = false, attempts = attempts + 1, sent_at = clock_timestamp()
        where device_no = any(${texts(deviceNos)}) and ${IS_OPEN} and is_due and coalesce(until > now(), true)
        returning command_id as "commandId", sequence, type, device_no as "deviceNo", content_id as "contentId"`,
  );
  const contents = await rowsOf<{ id: string; body: string }>(
    tx,
    sql`select id, body::text from screen_content where id = any(${uuids(new Set(commands.map(({ contentId }) => contentId)))})`,
  );
  const bodies = new Map(contents.map(({ id, body }) => [id, body]));

  return commands.map((command) => ({ ...command, bodyJson: bodies.get(command.contentId) ?? '' }));
}

/** For commands that cannot have reached their screens: they wait again, and get their attempt back. */
export async function putBack(tx: Db, commandIds: readonly string[]): Promise<void> {
  await tx.execute(sql`
    update screen_command set state = 'pending', is_due = true, attempts = attempts - 1
    where command_id = any(${uuids(commandIds)}) and state = 'sent' and not is_due`);
}

export interface Unanswered {
  commandId: string;
  deviceNo: string;
  attempts: number;
}

export function unansweredCommands(db: Db, ackMs: number): Promise<Unanswered[]> {
  return rowsOf(
    db,
    sql`select command_id as "commandId", device_no as "deviceNo", attempts from screen_command
        where state = 'sent' and not is_due and ${hasAged(sql`sent_at`, ackMs)}`,
  );
}

export async function makeDue(tx: Db, commandIds: readonly string[]): Promise<void> {
  await tx.execute(sql`update screen_command set is_due = true where command_id = any(${uuids(commandIds)})`);
}

export async function failUnanswered(tx: Db, commands: readonly Unanswered[]): Promise<void> {
  await tx.execute(sql`
    update screen_command set state = 'failed' where command_id = any(${uuids(commands.map(({ commandId }) => commandId))})`);
  await markStale(
    tx,
    commands.map(({ deviceNo }) => deviceNo),
  );
}

const HAS_RUN_OUT = sql`${IS_OPEN} and until <= now()`;

export async function hasExpiredNotices(db: Db): Promise<boolean> {
  return (await rowsOf(db, sql`select from screen_command where ${HAS_RUN_OUT} limit 1`)).length > 0;
}

export async function expireNotices(tx: Db): Promise<number> {
  return (
    (await tx.execute(sql`update screen_command set state = 'failed', is_due = false where ${HAS_RUN_OUT}`)).rowCount ??
    0
  );
}

/** An ack counts only for a command that its own screen was sent. Returns those commands' ids, each with its screen. */
export async function saveAcks(tx: Db, reports: readonly Report<'ack'>[]): Promise<Map<string, string>> {
  const acks = reports.map(({ deviceNo, value }, turn) => ({
    ...value,
    deviceNo,
    turn,
    ok: value.status === 'success',
  }));

  const rows = await rowsOf<{ commandId: string; deviceNo: string }>(
    tx,
    sql`with answered as (
          update screen_command c
          set state = case when state = 'superseded' then state when ok then 'acked' else 'failed' end,
              confirmed_at = case when ok then coalesce(confirmed_at, clock_timestamp()) else confirmed_at end,
              message = a.message, is_due = false
          from (select distinct on ("commandId", "deviceNo") *
                from json_to_recordset(${asJson(acks)}) as r("commandId" uuid, "deviceNo" text, ok boolean, message text, turn int)
                order by "commandId", "deviceNo", turn desc) a
          where command_id = "commandId" and device_no = "deviceNo" and sent_at is not null
          returning command_id, device_no, type, state, ${IS_LATEST} as is_latest
        ), judged as (
          update screen set is_stale = verdict.has_failed
          from (select device_no, bool_or(state = 'failed') as has_failed from answered
                where is_latest and (state = 'failed' or type = 'show') group by device_no) as verdict
          where screen.device_no = verdict.device_no and is_stale <> has_failed and view is not null
        )
        select command_id as "commandId", device_no as "deviceNo" from answered`,
  );
  return new Map(rows.map(({ commandId, deviceNo }) => [commandId, deviceNo]));
}

/** Stale screens that have no open show, and have not been issued one for this long. */
export async function screensToRetry(db: Db, restMs: number): Promise<string[]> {
  const rows = await rowsOf<{ device_no: string }>(
    db,
    sql`select device_no from screen s, lateral (
          select state, created_at from screen_command where device_no = s.device_no and type = 'show'
          order by sequence desc limit 1) as latest
        where is_stale and not ${IS_OPEN} and ${hasAged(sql`created_at`, restMs)}`,
  );
  return rows.map((row) => row.device_no);
}
