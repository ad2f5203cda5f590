/** A command's life, from its issue to its end. Every write here runs inside `changeScreens`. */
import { type SQL, sql } from 'drizzle-orm';
import type { Settings } from '../../../config.js';
import { asJson, type Db, epochMs, hasAged, rowOf, rowsOf, texts } from '../../../stores/postgres/connection.js';
import { type Command, type CommandType, type Content, type Outgoing, type Report } from '../rules/protocol.js';
import type { ScreenStates } from './states.js';

const IS_OPEN = sql`state in ('pending', 'sent')`;

/** For the command `c`. */
export const IS_LATEST = sql`not exists (
  select from screen_command n where n.device_no = c.device_no and n.type = c.type and n.sequence > c.sequence)`;

const HAS_RUN_OUT = sql`${IS_OPEN} and until <= now()`;
const AWAITS_ACK = sql`state = 'sent' and not is_due`;
const isUnanswered = (ackMs: number): SQL => sql`${AWAITS_ACK} and ${hasAged(sql`sent_at`, ackMs)}`;

/** For a command that cannot have reached its screen: it waits again, and gets its attempt back. */
const WAIT_AGAIN = sql`state = 'pending', is_due = true, attempts = attempts - 1`;

/** A stale screen is tried with a new show this often, in units of `SCREEN_ACK_MS`. */
const RETRY_AFTER_ACKS = 12;

/** The lists are of `deviceNo`s. */
export interface ScreensLook {
  now: number;
  /** It changes whenever a screen is registered, assigned or retired. */
  fingerprint: string;
  /** These have a command to be sent. */
  due: string[];
  /** Of those, the ones for which it is a notice. */
  dueNotices: string[];
  /** These have one whose ack is late, or whose `until` has passed. */
  overdue: string[];
  /** These are stale, and it is time to try them with another show. */
  stale: string[];
}

/** All that the driver asks of PostgreSQL while nothing happens. */
export function lookAtScreens(db: Db, ackMs: number): Promise<ScreensLook> {
  return rowOf(
    db,
    sql`select ${epochMs(sql`now()`)} as now,
          (select concat(count(*), ' ', sum(extract(epoch from changed_at))) from screen) as fingerprint,
          array(select device_no from screen_command where ${IS_OPEN} and is_due) as due,
          array(select device_no from screen_command where ${IS_OPEN} and is_due and type = 'notice') as "dueNotices",
          array(select device_no from screen_command where ${IS_OPEN} and (${isUnanswered(ackMs)} or ${HAS_RUN_OUT})) as overdue,
          array(select device_no from screen s, lateral (
                  select state, created_at from screen_command where device_no = s.device_no and type = 'show'
                  order by sequence desc limit 1) as latest
                where is_stale and not ${IS_OPEN} and ${hasAged(sql`created_at`, RETRY_AFTER_ACKS * ackMs)}) as stale`,
  );
}

/**
 * Issues each screen its content, by `deviceNo`, and supersedes its open command of that type. Of those that a screen
 * never got, it keeps only the last, so that one that is away gathers no rows.
 */
export async function issueCommands(
  tx: Db,
  screenStates: ScreenStates,
  type: CommandType,
  contents: ReadonlyMap<string, Content>,
): Promise<void> {
  // A sequence is above PostgreSQL's last, Redis's last and the time, so it could fall only if all three went back.
  const next = sql`select greatest(nextval('screen_sequence'), ${epochMs(sql`clock_timestamp()`)}) as lowest`;
  const sequence = await screenStates.claimSequence((await rowOf<{ lowest: number }>(tx, next)).lowest);

  const distinct = [...new Set(contents.values())].map((each) => ({ ...each, flids: Object.keys(each.versions) }));
  const commands = [...contents].map(([device_no, { id, body }]) => ({
    device_no,
    id,
    until: 'until' in body ? body.until : null,
    hasFlights: 'flights' in body && body.flights.length > 0,
  }));

  await tx.execute(sql`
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
             select max(until) from screen_command where device_no = given.device_no and type = ${type})) end
    from given`);
}

/** A screen that has restarted has lost its notice too. */
export async function reopenNotices(tx: Db, deviceNos: readonly string[]): Promise<void> {
  await tx.execute(sql`
    update screen_command c set state = 'pending', is_due = true, attempts = 0
    where device_no = any(${texts(deviceNos)}) and type = 'notice' and until > now() and not ${IS_OPEN} and ${IS_LATEST}`);
}

/** Counts an attempt for these screens' due commands, and returns them. A body that many share is read once. */
export async function takeDueCommands(tx: Db, deviceNos: readonly string[]): Promise<Outgoing[]> {
  const contents = await rowsOf<{ body: string; commands: (Command & { deviceNo: string })[] }>(
    tx,
    sql`with taken as (
          update screen_command set state = 'sent', is_due = false, attempts = attempts + 1, sent_at = clock_timestamp()
          where device_no = any(${texts(deviceNos)}) and ${IS_OPEN} and is_due and coalesce(until > now(), true)
          returning command_id as "commandId", sequence, type, device_no as "deviceNo", content_id
        )
        select (select body::text from screen_content where id = content_id) as body, json_agg(taken) as commands
        from taken group by content_id`,
  );
  return contents.flatMap(({ body, commands }) => commands.map((each) => ({ ...each, bodyJson: body })));
}

export async function putBack(tx: Db, commands: readonly Outgoing[]): Promise<void> {
  const ids = texts(commands.map(({ commandId }) => commandId));

  await tx.execute(
    sql`update screen_command set ${WAIT_AGAIN} where command_id = any(${ids}::uuid[]) and ${AWAITS_ACK}`,
  );
}

/**
 * For these screens' overdue commands. One whose `until` has passed fails. An unanswered one waits if its screen has
 * gone offline meanwhile, and otherwise is sent again until its attempts are used up. Then its screen is stale.
 */
export async function followUp(
  tx: Db,
  deviceNos: readonly string[],
  online: readonly string[],
  { SCREEN_ACK_MS, SCREEN_ATTEMPTS }: Settings,
): Promise<void> {
  const unanswered = sql`device_no = any(${texts(deviceNos)}) and ${isUnanswered(SCREEN_ACK_MS)}`;

  await tx.execute(sql`update screen_command set state = 'failed', is_due = false where ${HAS_RUN_OUT}`);
  await tx.execute(
    sql`update screen_command set ${WAIT_AGAIN} where ${unanswered} and device_no <> all(${texts(online)})`,
  );
  await tx.execute(sql`update screen_command set is_due = true where ${unanswered} and attempts < ${SCREEN_ATTEMPTS}`);
  await tx.execute(sql`
    with failed as (update screen_command set state = 'failed' where ${unanswered} returning device_no)
    update screen set is_stale = true where device_no in (select device_no from failed) and view is not null`);
}

/** An ack counts only for a command that its own screen was sent. Returns the acks that count. */
export async function saveAcks(tx: Db, reports: readonly Report<'ack'>[]): Promise<Report<'ack'>[]> {
  const acks = reports.map(({ deviceNo, value }, turn) => ({ ...value, deviceNo, turn }));
  const ids = texts(acks.map(({ commandId }) => commandId));

  const rows = await rowsOf<{ commandId: string; deviceNo: string }>(
    tx,
    sql`with answered as (
          update screen_command c
          set state = case when state = 'superseded' then state when ok then 'acked' else 'failed' end,
              confirmed_at = case when ok then coalesce(confirmed_at, clock_timestamp()) else confirmed_at end,
              message = a.message, is_due = false
          from (select distinct on ("commandId", "deviceNo") *, status = 'success' as ok
                from json_to_recordset(${asJson(acks)}) as r("commandId" uuid, "deviceNo" text, status text, message text, turn int)
                order by "commandId", "deviceNo", turn desc) a
          -- The planner takes any JSON for 100 rows, and would read the whole of a small table. An array it can count.
          where command_id = any(${ids}::uuid[]) and command_id = "commandId" and device_no = "deviceNo" and sent_at is not null
          returning command_id, device_no, type, state, ${IS_LATEST} as is_latest
        ), marked as (
          update screen set is_stale = latest.has_failed
          from (select device_no, bool_or(state = 'failed') as has_failed from answered
                where is_latest and (state = 'failed' or type = 'show') group by device_no) as latest
          where screen.device_no = latest.device_no and is_stale <> has_failed and view is not null
        )
        select command_id as "commandId", device_no as "deviceNo" from answered`,
  );
  const screenOf = new Map(rows.map(({ commandId, deviceNo }) => [commandId, deviceNo]));

  return reports.filter(({ deviceNo, value }) => screenOf.get(value.commandId.toLowerCase()) === deviceNo);
}
