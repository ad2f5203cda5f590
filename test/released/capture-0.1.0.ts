/**
 * Makes release 0.1.0 leave work unfinished at every stage, and saves its three stores as `unfinished-0.1.0.json`:
 *
 *     TESTED_CLI=<its dist/cli/main.js> npx tsx test/released/capture-0.1.0.ts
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
await until('msg_event where sent_at is null', 0);

// A parked event, with another behind it.
await site.topics.configure('max.message.bytes', '2000');
await site.deliver(adft(15, { REMC: '雾'.repeat(700) }), flop(15, { REMC: '' }));
await until('msg_event where retry_at is not null', 1);

// Without Kafka: unsent events, flights due on schd, open requests, and a row that cannot be written back.
await processes.kill();
Object.assign(settings, { KAFKA_BROKERS: '127.0.0.1:1', ELASTICSEARCH_URL: '' });
await site.run('start');
await site.deliver(snapshot(record(11, {}, gate('07')), record(12, { STND: 'by snapshot' }), record(13), record(15)));
await site.web.post('/refdata/sync', { categories: ['GLST', 'SLST'] });
await until("req_track where write_state = 'written'", 1);
await mailbox.query("CREATE TRIGGER refuse BEFORE UPDATE ON CMINMSGS FOR EACH ROW SIGNAL SQLSTATE '45000'");
await mailbox.insert(flop(11, { STND: 'unmarked' }));
await eventually(async () => assert.equal((await site.web.flight(11)).STND, 'unmarked'));

// A commit that Redis does not show, because a rebuild seems to be under way.
await db.query("update pipeline_lock set expires_at = now() + interval '1 hour' where name = 'rebuild'");
await site.redis.hdel(`${site.name}_flightInfo:state`, 'epoch');
await mailbox.insert(flop(13, { STND: 'unprojected' }));
await until('projection_due', 1);

// Pending messages: one whose worker is killed in the middle of it, and an answer whose job is waiting.
const blocker = await db.pool.connect();
await blocker.query("begin; select from flight_schd where flid = '11' for update");
await mailbox.insert(flop(11, { STND: 'pending' }));
await until('proc_attempt', 1);
await processes.kill();
blocker.release(true);

await site.run('poller');
await mailbox.insert(refdata('GLST/RESP', [{ GCOD: '07' }]));
await eventually(async () => assert.equal(await site.redis.llen(`${site.name}_bull:messages:wait`), 1));
await processes.kill();
await db.query("update pipeline_lock set expires_at = now() where name = 'rebuild'");

await writeFile('test/released/unfinished-0.1.0.json', `${JSON.stringify(await saveStores(site), null, 1)}\n`);
await site.close();
await release();
process.exit();
