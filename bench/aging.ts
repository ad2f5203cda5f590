/** Makes a site look as if it had run for a long time: three days are played, and the earlier ones are copied. */
import { strict as assert } from 'node:assert';
import type { PastFlight } from '../src/rules/archive.js';
import { Aodb } from '../src/sandbox/aodb/aodb.js';
import { LIST_TAGS } from '../src/sis/tags.js';
import { range } from '../test/support/sis.js';
import type { Site } from '../test/support/site.js';
import { allSent, PATIENCE_MS } from './rig.js';

export const DAY_MS = 86_400_000;
export const FLIGHTS_A_DAY = 1200;

/** The AODB lists a flight for two days, so the third day's snapshot removes the first day's flights. */
const PLAYED_DAYS = 3;

/** With the played days and today, these fill the 14 days for which messages are kept. */
const COPIED_DAYS_OF_MESSAGES = 10;

/** Leaves room below for the copied messages. */
const FIRST_ID = 10_000_000;

const FLIGHT_TABLES: string[] = ['flight_schd', 'flight_tombstone', ...new Set(LIST_TAGS.map(({ table }) => table))];
const MESSAGE_TABLES: string[] = ['proc_state', 'proc_text', 'flight_trail', 'schd_snap_log', 'msg_receipt'];

/** The airport's wall-clock time. The sandbox's airport is in Shanghai. */
export const localTime = (instant: number): string => new Date(instant + 8 * 3_600_000).toISOString().slice(0, 16);

/** The simulator begins each `FLID` with its day. */
const flidPrefix = (instant: number): string => localTime(instant).slice(2, 10).replaceAll('-', '');

/** The played day that is copied. */
interface FirstDay {
  instant: number;
  lastSeq: number;
}

interface Column {
  name: string;
  type: string;
}

function columnsOf(site: Site, table: string): Promise<Column[]> {
  return site.db.query(
    `select quote_ident(column_name) as name, udt_name as type from information_schema.columns
     where table_schema = 'public' and table_name = $1 order by ordinal_position`,
    table,
  );
}

async function moveBackOneDay(site: Site): Promise<void> {
  for (const table of ['flight_schd', ...MESSAGE_TABLES]) {
    const instants = (await columnsOf(site, table)).filter(({ type }) => type === 'timestamptz');
    const moves = instants.map(({ name }) => `${name} = ${name} - interval '1 day'`);

    if (moves.length > 0) await site.db.query(`update ${table} set ${moves.join()}`);
  }
}

/** Returns the first day's last `seq`. */
async function playDays(site: Site, aodb: Aodb): Promise<number> {
  const lastSeqs: number[] = [];
  await site.mailbox.query(`ALTER TABLE CMINMSGS AUTO_INCREMENT = ${FIRST_ID}`);
  await site.run('start');

  while (lastSeqs.length < PLAYED_DAYS) {
    lastSeqs.push(await site.mailbox.insert([...aodb.nextDay()]));
    await site.mailbox.settle(PATIENCE_MS);
    await allSent(site);
    await moveBackOneDay(site);
  }
  await site.web.post('/admin/api/messages/dismiss', { state: 'dead' });
  if (site.settings.ELASTICSEARCH_URL) assert.equal((await site.processes.command('archive')).code, 0);
  await site.processes.stop();

  return lastSeqs[0];
}

interface Copy {
  table: string;
  where: string;
  days: number;
  /** By column: its value in the copy that is `back` days earlier. Dates and times move back by themselves. */
  values: Record<string, string>;
}

async function copyRows(site: Site, { table, where, days, values }: Copy): Promise<void> {
  const columns = (await columnsOf(site, table)).map(({ name, type }) => {
    const isTime = ['date', 'timestamp', 'timestamptz'].includes(type);
    return values[name] ?? (isTime ? `${name} - back * interval '1 day'` : name);
  });

  // The replica role spares each row the check of its foreign key.
  await site.db.query(`
    set local session_replication_role = replica;
    insert into ${table} select ${columns.join()} from generate_series(${days}, 1, -1) as back,
      lateral (select * from ${table} where ${where} offset 0) as original`);
}

async function copyDays(site: Site, { instant, lastSeq }: FirstDay, days: number): Promise<void> {
  const day = `date '${localTime(instant).slice(0, 10)}'`;
  const redated = (text: string, format: string): string =>
    `replace(${text}, to_char(${day}, '${format}'), to_char(${day} - back, '${format}'))`;
  const renamed = (text: string): string => redated(text, 'YYMMDD');
  const ofFirstDay = `flid like '${flidPrefix(instant)}%'`;

  for (const table of FLIGHT_TABLES) {
    const values = { flid: renamed('flid'), maid: renamed('maid'), seq: '0' };
    await copyRows(site, { table, where: ofFirstDay, days, values });
  }

  const keptDays = Math.min(days, COPIED_DAYS_OF_MESSAGES);
  const perDay = lastSeq - FIRST_ID + 1;
  const seq = `seq - back * ${perDay}`;
  const values = { seq, mailbox_id: seq, lane: renamed('lane') };

  for (const table of ['proc_state', 'proc_text', 'schd_snap_log']) {
    await copyRows(site, { table, where: `seq <= ${lastSeq}`, days: keptDays, values });
  }

  // A flight's removal belongs to the first snapshot of the day after next.
  const removalSeq = `(select min(seq) from schd_snap_log where seq >= ${FIRST_ID} - (back - 2) * ${perDay})`;
  await copyRows(site, {
    table: 'flight_trail',
    where: `${ofFirstDay} and (seq <= ${lastSeq} or changes->'removedReason' is not null)`,
    days: keptDays,
    values: {
      seq: `case when seq <= ${lastSeq} then ${seq} else ${removalSeq} end`,
      flid: renamed('flid'),
      changes: `${redated(renamed('changes::text'), 'DDMONYY')}::json`,
    },
  });
  await copyRows(site, {
    table: 'msg_receipt',
    where: `sent_at < to_timestamp(${(instant + DAY_MS) / 1000})`,
    days: keptDays,
    values: { keys: `${renamed('keys::text')}::text[]`, events: `${renamed('events::text')}::json` },
  });

  if (days > keptDays)
    await site.db.query(`update mailbox_cursor set pruned_seq = ${FIRST_ID - keptDays * perDay - 1}`);
}

function earlierDocument(flight: PastFlight, prefix: string, back: number): PastFlight {
  const earlier = (time: string): string => new Date(Date.parse(time) - back * DAY_MS).toISOString();

  return {
    ...flight,
    FLID: prefix + flight.FLID.slice(prefix.length),
    operatingDay: flight.operatingDay && earlier(flight.operatingDay).slice(0, 10),
    scheduledAt: earlier(flight.scheduledAt),
    updatedAt: earlier(flight.updatedAt),
    archivedAt: earlier(flight.archivedAt),
  };
}

async function copyHistory(site: Site, { instant }: FirstDay, days: number): Promise<void> {
  await site.history('/_refresh', { method: 'POST' });
  const { hits } = await site.history(`/_search?size=10000&q=FLID:${flidPrefix(instant)}*`);
  const flights: PastFlight[] = hits.hits.map(({ _source }: { _source: PastFlight }) => _source);

  for (const back of range(days).reverse()) {
    const prefix = flidPrefix(instant - back * DAY_MS);
    const lines = flights
      .map((flight) => earlierDocument(flight, prefix, back))
      .flatMap((document) => [{ index: { _id: `${document.operatingDay}-${document.FLID}` } }, document])
      .map((line) => `${JSON.stringify(line)}\n`);

    const init = { method: 'POST', headers: { 'content-type': 'application/x-ndjson' }, body: lines.join('') };
    assert.deepEqual(await site.history('/_bulk?filter_path=errors', init), { errors: false });
  }
  await site.history('/_refresh', { method: 'POST' });
}

/** Leaves the site stopped, with `days` days behind it, of which yesterday is the last. Returns its AODB. */
export async function ageSite(site: Site, days: number, now: number): Promise<Aodb> {
  const instant = now - PLAYED_DAYS * DAY_MS;
  const aodb = new Aodb({ seed: 1, flights: FLIGHTS_A_DAY, day: localTime(instant).slice(0, 10) });
  const firstDay = { instant, lastSeq: await playDays(site, aodb) };

  await copyDays(site, firstDay, days - PLAYED_DAYS);
  if (site.settings.ELASTICSEARCH_URL) await copyHistory(site, firstDay, days - PLAYED_DAYS);
  await site.db.query('vacuum analyze');

  const flights = await site.db.count(
    '(select flid from flight_schd union all select flid from flight_tombstone) as f',
  );
  assert.equal(flights, days * FLIGHTS_A_DAY);

  return aodb;
}
