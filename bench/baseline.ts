/**
 * The baseline: one message at a time. Parse, one transaction, Redis, Kafka, write-back. It uses the product's reader
 * and rules, and is spared its other work: it keeps no ledger, trail or outbox, sends no `schd`, and logs nothing.
 *
 * With `tables` it keeps flights in the product's typed tables. With `json` it keeps each as one JSON value.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import { drizzle } from 'drizzle-orm/node-postgres';
import { Redis } from 'ioredis';
import kafkajs from 'kafkajs';
import mysql, { type RowDataPacket } from 'mysql2/promise';
import pg from 'pg';
import { applyMessages } from '../dist/rules/apply.js';
import { instructionsByFlight } from '../dist/rules/apply-flights.js';
import { type Flight, masterOf } from '../dist/rules/flight.js';
import { NO_PROFILE } from '../dist/rules/profile.js';
import { type FlightChange, WorkingFlights } from '../dist/rules/working-flights.js';
import { masterNamedBy } from '../dist/sis/instructions.js';
import { readMessage } from '../dist/sis/message.js';
import { AirportZone } from '../dist/sis/zone.js';
import { inOneStatement, pagesOf } from '../dist/stores/postgres/connection.js';
import { flightWrites, loadWithCodeshares } from '../dist/stores/postgres/flights.js';

const {
  MAILBOX_URL = '',
  DATABASE_URL = '',
  REDIS_URL = '',
  KAFKA_BROKERS = '',
  NAMESPACE = '',
  AIRPORT_TZ = '',
} = process.env;

const zone = new AirportZone(AIRPORT_TZ);
const mailbox = await mysql.createConnection({ uri: MAILBOX_URL, charset: 'utf8mb4' });
const redis = new Redis(REDIS_URL);
const postgres = new pg.Client({ connectionString: DATABASE_URL, options: '-c jit=off' });
const kafka = new kafkajs.Kafka({ brokers: [KAFKA_BROKERS], logLevel: kafkajs.logLevel.NOTHING });
const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });

interface FlightStore {
  load(flids: string[]): Promise<Flight[]>;
  save(changes: FlightChange[]): Promise<void>;
}

const STORES: Record<string, FlightStore> = {
  tables: {
    load: (flids) => loadWithCodeshares(db, flids),
    save: (changes) =>
      Promise.all(pagesOf(changes).map((page) => inOneStatement(db, flightWrites(page, NO_PROFILE.number)))).then(
        () => {},
      ),
  },
  json: {
    async load(flids) {
      const text = 'select flight from flight_json where flid = any($1) or master = any($1)';
      return (await postgres.query({ name: 'load', text, values: [flids] })).rows.map((row) => row.flight);
    },
    async save(changes) {
      const text =
        'insert into flight_json values ($1, $2, $3) on conflict (flid) do update set master = $2, flight = $3';
      for (const { after } of changes)
        await postgres.query({ name: 'save', text, values: [after.flid, masterOf(after), after] });
    },
  },
};

async function handle(store: FlightStore, id: number, xml: string): Promise<void> {
  const message = await readMessage(xml);
  const named = [...instructionsByFlight(message.body)].flatMap(([flid, all]) => [
    flid,
    ...all.flatMap((each) => masterNamedBy(each) ?? []),
  ]);

  await postgres.query('begin');
  const flights = await store.load(named);
  const masters = flights.flatMap((flight) => masterOf(flight) ?? []).filter((flid) => !named.includes(flid));
  const working = new WorkingFlights([...flights, ...(masters.length > 0 ? await store.load(masters) : [])], [], zone);

  const categories = new Map([['RSTA', { stored: new Map(), lastListSeq: 0, lastNamedBy: new Map() }]]);
  const rest = {
    provisionalFlights: false,
    laterSteps: new Map(),
    lastSnapshotSeq: 0,
    prunedSeq: 0,
    startSeq: 0,
    requests: [],
  };
  const { events } = applyMessages(
    [
      {
        ...message,
        seq: id,
        mailboxId: id,
        receivedAt: null,
        waitingSince: 0,
        askedBy: null,
        isReplay: false,
        isAppliedSnapshot: false,
      },
    ],
    {
      holdPercent: 100,
      profile: NO_PROFILE,
      lastUnheldSnapshotSeq: 0,
      hold: undefined,
      now: Date.now(),
      working,
      categories,
      ...rest,
    },
  );

  await store.save(working.changed());
  await postgres.query('commit');

  for (const { key: flid, body: document } of working.changed().map(({ after }) => working.latest(after.flid))) {
    await (document.length > 0
      ? redis.hset(`${NAMESPACE}flightInfo`, flid, document)
      : redis.hdel(`${NAMESPACE}flightInfo`, flid));
  }

  const messages = events.map(({ notice }) => ({ key: notice.FLID ?? 'schedule', value: JSON.stringify(notice) }));
  if (messages.length > 0) await producer.send({ topic: `${NAMESPACE}msg`, messages, acks: -1 });

  await mailbox.execute('UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = NOW() WHERE CMINMSGS_ID = ?', [id]);
}

await Promise.all([postgres.connect(), producer.connect()]);
await postgres.query(
  'create table flight_json (flid text primary key, master text, flight json); create index on flight_json (master)',
);
const db = drizzle(postgres);

for (let last = 0; ; ) {
  const [rows] = await mailbox.query<RowDataPacket[]>(
    `SELECT CMINMSGS_ID AS id, CMINMSGS_CLOB_MSG AS xml FROM CMINMSGS
     WHERE CMINMSGS_ID > ? AND CMINMSGS_DATE_PROCESSED IS NULL ORDER BY 1 LIMIT 500`,
    [last],
  );
  for (const { id, xml } of rows) await handle(STORES[process.argv[2]], (last = id), xml);
  if (rows.length === 0) await sleep(20);
}
