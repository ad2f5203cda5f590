import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { migrateAsReleased } from '../released/stores.js';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { TcpProxy } from '../support/proxy.js';
import { adft, range } from '../support/sis.js';
import type { Site } from '../support/site.js';

/** From now on the site's processes log in as a user who can change rows, and nothing else. */
async function useUserWithoutSchema({ db, name, settings }: Site) {
  await db.query(`
    create role ${name} login password 'p';
    grant select, insert, update, delete on all tables in schema public to ${name};
    grant usage, select, update on all sequences in schema public to ${name}`);

  settings.DATABASE_URL = settings.DATABASE_URL.replace(/\/\/.*@/, `//${name}:p@`);
}

const letReadJournal = ({ db, name }: Site) =>
  db.query(`grant usage on schema drizzle to ${name}; grant select on drizzle.__drizzle_migrations to ${name}`);

async function refusalOf(site: Site, command: string, own: Record<string, string> = {}) {
  const { code, stderr } = await site.processes.spawnWith(own, command).ended;

  expect(code, stderr).toBe(1);
  return stderr;
}

test('migrate is safe to run at once, and the migrations are in order', async ({ emptySite }) => {
  const site = await emptySite();
  const { entries } = JSON.parse(await readFile('drizzle/meta/_journal.json', 'utf8'));
  const times: number[] = entries.map(({ when }: any) => when);

  expect((await Promise.all(range(3).map(() => site.processes.command('migrate')))).map(({ code }) => code)).toEqual([
    0, 0, 0,
  ]);
  expect(await site.db.count('drizzle.__drizzle_migrations')).toBe(entries.length);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});

test('start runs under a user who cannot change the schema, or even read its journal', async ({ open }) => {
  const site = await open({}, []);
  await useUserWithoutSchema(site);

  await site.run('start');
  expect(await site.deliver(adft(1))).toMatchObject({ state: 'applied' });
  expect(site.processes.log).toContain('cannot tell whether PostgreSQL is up to date');
  expect(await refusalOf(site, 'migrate')).toContain('GRANT USAGE ON SCHEMA drizzle');

  const problems = async () => (await site.processes.json('doctor')).json.filter(({ ok }: any) => !ok);
  expect(await problems()).toMatchObject([{ fix: expect.stringContaining('GRANT USAGE ON SCHEMA drizzle') }]);

  await letReadJournal(site);
  expect(await site.processes.command('migrate')).toMatchObject({ code: 0 });
});

test('such a user is told to have the owner upgrade the schema', async ({ emptySite }) => {
  const site = await emptySite();
  await migrateAsReleased(site, 9);
  await useUserWithoutSchema(site);
  await letReadJournal(site);

  expect(await refusalOf(site, 'start')).toMatch(/must be owner.*the user who owns the database/);
  expect(await refusalOf(site, 'migrate', { LANG: 'zh_CN.UTF-8' })).toContain('此用户无权修改表结构');
});

test('each refusal of migrate has its fix, and leaves the database as it was', async ({ emptySite }) => {
  const site = await emptySite();
  const url = site.settings.DATABASE_URL;
  const at = (DATABASE_URL: string) => refusalOf(site, 'migrate', { DATABASE_URL });

  expect(await at(url.replace(/:\w+@/, ':wrong@'))).toMatch(/password authentication failed.*Correct the user/);
  expect(await at(`${url}_other`)).toMatch(/does not exist.*deploy\/postgres-roles.sql/);
  expect(await at(url.replace(/:\d+\//, `:${site.settings.PORT}/`))).toContain('Check that it is running');
  expect(await at(`${url}?options=-c%20default_transaction_read_only=on`)).toContain('the writable primary');

  await site.db.query('create table access_token ()');
  expect(await at(url)).toMatch(/"access_token" already exists.*use an empty database/);
  expect(await site.db.count("pg_tables where schemaname in ('public', 'drizzle')")).toBe(1);
});

test('a database that a later release has migrated is refused', async ({ open }) => {
  const site = await open({}, []);
  await site.db.query(
    "insert into drizzle.__drizzle_migrations (hash, created_at) select '', max(created_at) + 1 from drizzle.__drizzle_migrations",
  );

  for (const command of ['migrate', 'start']) expect(await refusalOf(site, command)).toContain('Run that release');

  // A start that finds PostgreSQL away learns of it later.
  const link = await TcpProxy.before(site.settings.DATABASE_URL);
  link.cut();
  const refusal = refusalOf(site, 'start', { DATABASE_URL: link.url });
  await site.web.answers('/health');
  link.mend();
  expect(await refusal).toContain('Run that release');
});

test('behind a lock, a migration says who holds it, and the process shows as alive but not ready', async ({
  emptySite,
}) => {
  const site = await emptySite();
  await migrateAsReleased(site, 9);
  const backup = await site.db.pool.connect();
  const [, , , { rows }]: any = await backup.query(
    "set application_name = 'pg_dump'; begin; lock site in access share mode; select pg_backend_pid() as pid",
  );

  // One that is stopped meanwhile leaves no session behind, whose place in the queue would hold up every reader.
  const waiting = () =>
    site.db.count(
      "pg_locks where not granted and relation = 'site'::regclass and database = (select oid from pg_database where datname = current_database())",
    );
  site.processes.spawn('migrate');
  await eventually(async () => expect(await waiting()).toBe(1));
  await site.processes.kill();
  await eventually(async () => expect(await waiting()).toBe(0));

  site.processes.spawn('start');
  await site.web.answers('/health');
  expect(await site.web.http('/ready')).toMatchObject({ status: 503, code: 'DATABASE_UNAVAILABLE' });
  expect((await site.web.http('/board', { headers: { accept: 'text/html' } })).headers.get('refresh')).toBe('5');
  await eventually(() =>
    expect(site.processes.log).toContain(
      `; held up by a lock of session ${rows[0].pid} (postgres, pg_dump, 127.0.0.1)`,
    ),
  );
  expect(site.processes.log).toMatch(/migrating for \d+ s: step 1 of \d/);

  const second = site.processes.command('migrate');
  await eventually(() => expect(site.processes.log).toContain('waiting for another migration to end'));

  backup.release(true);
  expect(await second).toMatchObject({ code: 0 });
  await site.web.answers('/ready');
  expect(await site.deliver(adft(1))).toMatchObject({ state: 'applied' });
});
