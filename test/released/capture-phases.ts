/**
 * Makes release 0.2.0 stop in each phase of going live, and saves its stores as `phases.json`:
 *
 *     TESTED_CLI=<its dist/cli/main.js> npx tsx test/released/capture-phases.ts
 */
import { strict as assert } from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { eventually } from '../support/eventually.js';
import { borrowSandbox } from '../support/sandbox.js';
import { flop, range, record, snapshot } from '../support/sis.js';
import { Site } from '../support/site.js';
import { saveStores } from './stores.js';

const { sandbox, release } = await borrowSandbox();
const site = new Site(sandbox);
const { db, mailbox, processes } = site;
const saved: Record<string, unknown> = {};

const until = (from: string) => eventually(async () => assert.ok((await db.count(from)) > 0, from));

async function save(name: string) {
  await processes.stop();
  const { redis, ...stores } = await saveStores(site);

  // The jobs are most of what Redis holds, and have no part in going live.
  saved[name] = {
    ...stores,
    redis: Object.fromEntries(Object.entries(redis).filter(([key]) => !key.startsWith('bull:'))),
  };
}

await site.create();
await mailbox.insertMarked(snapshot(record(1), record(2)));
await mailbox.insert(flop(1, { STND: 'unmarked' }));
await site.showLegacy(range(30));

await processes.command('migrate');
await save('new');

await processes.command('takeover', '--yes');
await save('taken over');

processes.spawn('poller');
await until('proc_state');
await save('catching up');

processes.spawn('start');
await until('site where swap_lacks is not null');
await save('held');

await processes.command('held', 'confirm');
await save('confirmed');

await site.run('start');
await mailbox.settle();
await save('live');

await processes.command('pause', '--timeout', '1');
await save('paused');

// The legacy system has had its turn, and has far more flights than we do.
await site.showLegacy(range(30, 101));
processes.spawn('start');
await until('site where is_catching_up');
await save('rolled back');

await writeFile('test/released/phases.json', `${JSON.stringify(saved, null, 1)}\n`);
await site.close();
await release();
process.exit();
