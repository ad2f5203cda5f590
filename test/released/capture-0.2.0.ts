/**
 * Makes release 0.2.0 leave work unfinished at every stage, and saves its three stores as `unfinished-0.2.0.json`:
 *
 *     TESTED_CLI=<its dist/cli/main.js> npx tsx test/released/capture-0.2.0.ts
 */
import { strict as assert } from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { eventually } from '../support/eventually.js';
import { borrowSandbox } from '../support/sandbox.js';
import { adft, flop, gate, record, refdata, snapshot } from '../support/sis.js';
import { Site } from '../support/site.js';
import { FINISHED } from './flights.js';
import { saveStores } from './stores.js';

const { sandbox, release } = await borrowSandbox();
const site = new Site(sandbox, { ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '86400000' });
const { db, mailbox, processes, settings } = site;
const until = (from: string, count: number) => eventually(async () => assert.equal(await db.count(from), count, from));

await site.create();
await site.run('start');

// A tombstone, a timeline with sent events, and a dead letter.
await site.deliver(snapshot(FINISHED[0], record(11), record(12), record(13), record(14)));
await eventually(() => processes.command('archive').then(() => until('flight_tombstone', 1)));
await site.deliver(flop(11, gate('07')), flop(11, { PAXC: 'many' }));
await Promise.all(['msg', 'schd'].map((output) => db.untilDelivered(output)));

// An event that Kafka has refused.
await site.topics.configure('max.message.bytes', '2000');
await site.deliver(adft(15, { REMC: '雾'.repeat(700) }));
await until("msg_event where output = 'msg'", 1);

// Without Kafka: unsent events, flights due on schd, open requests, and a row that cannot be written back.
await processes.kill();
Object.assign(settings, { KAFKA_BROKERS: '127.0.0.1:1', ELASTICSEARCH_URL: '', MQTT_URL: sandbox.settings().MQTT_URL });
await site.run('start');
await site.deliver(
  snapshot(
    record(11, {}, gate('07')),
    record(12, { STND: 'by snapshot' }),
    record(13),
    record(15, { REMC: '雾'.repeat(700) }),
  ),
);
await site.web.post('/refdata/sync', { categories: ['GLST', 'SLST'] });
await until("req_track where write_state = 'written'", 1);
await mailbox.query("CREATE TRIGGER refuse BEFORE UPDATE ON CMINMSGS FOR EACH ROW SIGNAL SQLSTATE '45000'");
await mailbox.insert(flop(11, { STND: 'unmarked' }));
await eventually(async () => assert.equal((await site.web.flight(11)).STND, 'unmarked'));

// A screen with a view, which has yet to connect.
assert.equal((await site.web.postCsv('/admin/api/screens/assignments', 'deviceNo,gate\nG07,07')).status, 200);

// Recorded by a poller alone: a change to commit, one to be killed in the middle of, and an answer.
await processes.kill();
await site.run('poller');
await mailbox.insert(
  flop(13, { STND: 'unprojected' }),
  flop(11, { STND: 'pending' }),
  refdata('GLST/RESP', [{ GCOD: '07' }]),
);
await eventually(async () => assert.equal(await site.redis.llen(`${site.name}_bull:messages:wait`), 3));
await processes.kill();

// A worker alone commits the first, and nobody shows it in Redis.
const blocker = await db.pool.connect();
await blocker.query("begin; select from flight_schd where flid = '11' for update");
await site.run('worker');
await eventually(() => until("flight_schd where stnd = 'unprojected'", 1), 120_000);
await until("pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'", 1);
await processes.kill();
blocker.release(true);

await writeFile('test/released/unfinished-0.2.0.json', `${JSON.stringify(await saveStores(site), null, 1)}\n`);
await site.close();
await release();
process.exit();
