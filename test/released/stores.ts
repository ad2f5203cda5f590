/** A site's PostgreSQL, mailbox and Redis ⇄ JSON. */
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import type { Site } from '../support/site.js';

type Stores = Record<'tables' | 'sequences' | 'mailbox' | 'redis', Record<string, any>>;

/** Gives the site the tables of a release that had this many migrations. Release 0.1.0 had two, and 0.2.0 nine. */
export async function migrateAsReleased(site: Site, migrations = 2) {
  const migrationsFolder = await mkdtemp(join(tmpdir(), 'migrations-'));
  await cp('drizzle', migrationsFolder, { recursive: true });

  const path = join(migrationsFolder, 'meta/_journal.json');
  const journal = JSON.parse(await readFile(path, 'utf8'));
  await writeFile(path, JSON.stringify({ ...journal, entries: journal.entries.slice(0, migrations) }));

  await migrate(drizzle(site.db.pool), { migrationsFolder });
  await rm(migrationsFolder, { recursive: true });
}

export async function saveStores({ db, mailbox, redis, settings }: Site): Promise<Stores> {
  const stores: Stores = { tables: {}, sequences: {}, mailbox: {}, redis: {} };

  for (const { tablename } of await db.query(
    "select tablename from pg_tables where schemaname = 'public' order by 1",
  )) {
    const rows = await db.query(`select t::text as row from ${tablename} t`);
    if (rows.length > 0) stores.tables[tablename] = rows.map(({ row }) => row);
  }
  for (const { sequencename, last_value } of await db.query("select * from pg_sequences where schemaname = 'public'")) {
    if (last_value) stores.sequences[sequencename] = last_value;
  }
  for (const table of ['CMINMSGS', 'COUTMSGS']) {
    [stores.mailbox[table]] = await mailbox.pool.query({
      sql: `SELECT * FROM ${table}`,
      rowsAsArray: true,
      dateStrings: true,
    });
  }
  for (const key of (await redis.keys(`${settings.NAMESPACE}*`)).sort()) {
    const [dump, ttl] = [await redis.dumpBuffer(key), await redis.pttl(key)];
    if (dump) stores.redis[key.slice(settings.NAMESPACE.length)] = [Math.max(0, ttl), dump.toString('base64')];
  }
  return stores;
}

export async function restoreStores(site: Site, stores: Stores, migrations?: number) {
  const { db, mailbox, redis, settings } = site;
  await migrateAsReleased(site, migrations);
  await db.query(`truncate ${Object.keys(stores.tables).join()} cascade`);

  // The lists refer to the flights, so those come first.
  for (const table of new Set(['flight_schd', ...Object.keys(stores.tables)])) {
    await db.query(`insert into ${table} select * from unnest($1::${table}[])`, stores.tables[table]);
  }
  for (const [name, value] of Object.entries(stores.sequences)) await db.query('select setval($1, $2)', name, value);
  for (const [table, rows] of Object.entries(stores.mailbox)) {
    if (rows.length > 0) await mailbox.query(`INSERT INTO ${table} VALUES ?`, rows);
  }

  for (const [key, [ttl, dump]] of Object.entries(stores.redis)) {
    await redis.restore(settings.NAMESPACE + key, ttl, Buffer.from(dump, 'base64'));
  }
}
