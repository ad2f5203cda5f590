import { execFile } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { adft, range } from '../support/sis.js';
import { CLI } from '../support/site/processes.js';

test('the migrations match the schema', async () => {
  const copy = await mkdtemp('node_modules/.migrations-');
  await cp('drizzle', copy, { recursive: true });

  const args = [
    'drizzle-kit',
    'generate',
    '--dialect=postgresql',
    '--schema=./src/{stores/postgres/schema/*,features/*/stores/schema}.ts',
    `--out=${copy}`,
  ];
  const { stdout } = await promisify(execFile)('npx', args);
  const released = await readdir('drizzle');
  const added = (await readdir(copy)).filter((file) => !released.includes(file));
  const changes = await Promise.all(added.map((file) => readFile(`${copy}/${file}`, 'utf8')));
  await rm(copy, { recursive: true });

  // A feature that has been removed may leave its tables and sequences behind, with what users stored in them.
  const lacking = changes
    .flatMap((sql) => sql.split('--> statement-breakpoint'))
    .filter((sql) => !/DROP TABLE|DROP SEQUENCE|DISABLE ROW LEVEL/.test(sql));
  expect(stdout).toMatch(/No schema changes|Your SQL migration file/);
  expect(lacking).toEqual([]);
});

test('a bad setting stops the start, by name and value', async ({ open }) => {
  const site = await open({ SCHD_INTERVAL_MS: 'often' }, []);

  expect(await site.processes.command('start')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('SCHD_INTERVAL_MS="often"'),
  });
});

test('logs are JSON with the mailbox id and flight, and SIGTERM ends a process cleanly', async ({ emptySite }) => {
  const site = await emptySite();
  site.processes.program = [CLI];
  await site.run('start');
  await site.deliver(adft(7));
  const [{ child, ended }] = site.processes.running;
  child.kill('SIGTERM');
  await eventually(() => expect(site.processes.log).toContain('stopping'));
  child.kill('SIGTERM');

  const { code, stdout, stderr } = await ended;
  const lines = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, stderr]).toEqual([0, '']);
  expect(lines).toContainEqual(expect.objectContaining({ mailboxId: 1, FLID: '7', msg: 'applied' }));
  expect(lines.slice(-2).map(({ msg }) => msg)).toEqual(['stopping', 'stopped']);
  expect(await site.db.count("pipeline_lock where name = 'poller' and held_until < now()")).toBe(1);
});

test("the simulator refuses a mailbox that it cannot tell is a sandbox's", async ({ open }) => {
  const site = await open({}, []);
  const user = `'${site.name}'@'127.0.0.1'`;
  await site.mailbox.query(`GRANT ALL ON ${site.name}.* TO ${user} IDENTIFIED BY 'p'`);
  site.settings.MAILBOX_URL = site.settings.MAILBOX_URL.replace(/root:\w+/, `${site.name}:p`);
  const play = ['simulate', '--flights', '4', '--rate', '0'];

  expect(await site.processes.command(...play)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--allow-real-mailbox'),
  });
  expect(await site.mailbox.unprocessed()).toEqual([]);

  expect((await site.processes.command(...play, '--allow-real-mailbox')).code).toBe(0);
  expect(await site.mailbox.unprocessed()).toEqual(range(20));
  await site.mailbox.query(`DROP USER ${user}`);
});

test('a settings file as Windows saves it is read, and a secret is never cut at a #', async ({ open }) => {
  const site = await open({}, []);
  const file = `node_modules/.${site.name}.env`;
  const migrateWith = async (line: string) => {
    await writeFile(file, `\uFEFFDATABASE_URL=${site.settings.DATABASE_URL}\r\n# a comment\r\n${line}\r\n`);
    return site.processes.command('migrate', '--settings', file).finally(() => rm(file));
  };

  expect(await migrateWith('API_TOKEN=ab#cd')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/API_TOKEN.*quotes/),
  });
  expect((await migrateWith('API_TOKEN="ab#cd" # quoted')).code).toBe(0);
});
