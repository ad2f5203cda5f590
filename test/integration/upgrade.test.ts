import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import { expect } from 'vitest';
import { test } from '../support/fixtures.js';
import { DELETED, FINISHED } from '../support/released-flights.js';
import { record, snapshot } from '../support/sis.js';
import type { Site } from '../support/site.js';

/** Gives the site the tables of release 0.1.0, which had the first two migrations. */
async function migrateAsReleased(site: Site) {
  const migrationsFolder = await mkdtemp(join(tmpdir(), 'migrations-'));
  await cp('drizzle', migrationsFolder, { recursive: true });

  const path = join(migrationsFolder, 'meta/_journal.json');
  const journal = JSON.parse(await readFile(path, 'utf8'));
  await writeFile(path, JSON.stringify({ ...journal, entries: journal.entries.slice(0, 2) }));

  await migrate(drizzle(site.postgres), { migrationsFolder });
  await rm(migrationsFolder, { recursive: true });
}

test('the tombstones of release 0.1.0 keep finished flights away, and let the others back', async ({ open }) => {
  const site = await open({}, []);
  await migrateAsReleased(site);
  await site.sql(await readFile('test/support/released-tombstones.sql', 'utf8'));
  await site.run('start');

  await site.insertAt(100, snapshot(...FINISHED, DELETED));
  await site.settle();
  expect(await site.sql('select flid, version from flight_schd')).toEqual([{ flid: '6', version: 3 }]);

  await site.deliver(snapshot(record(1, { SODT: '14JAN200845' }), record(3, { SODT: '14JAN210830', ESTT: 'soon' })));
  expect(await site.flights()).toMatchObject({
    1: { operatingDay: '2020-01-14' },
    3: { operatingDay: '2021-01-14' },
  });
});
