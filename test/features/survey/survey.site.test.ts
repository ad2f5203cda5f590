import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/fixtures.js';
import { flop, record, refdata, sis, snapshot } from '../../support/sis.js';
import { manualFor } from '../going-live/manual.js';

test('a survey needs only the mailbox, starts where it is told, and quotes no message on its page', async ({
  open,
}) => {
  const site = await open({}, []);
  for (const name of ['DATABASE_URL', 'REDIS_URL', 'KAFKA_BROKERS']) delete site.settings[name];

  await site.mailbox.insertMarked(
    snapshot(record(1)),
    flop(1, { STND: '5', ZZZZ: 'a secret' }),
    sis('&lt;b&gt;/X', ''),
  );
  await site.mailbox.insert(flop(1, { ESTT: '待定' }));
  await site.mailbox.query("UPDATE CMINMSGS SET CMINMSGS_DATE_RECEIVED = '2020-01-01' WHERE CMINMSGS_ID < 3");

  const folder = await mkdtemp(join(tmpdir(), 'msgexchange-survey-'));
  const page = join(folder, 'survey.html');
  const survey = (...words: string[]) => site.processes.json('survey', ...words);

  await survey('--html', page, '--with-text');
  expect(await readFile(page, 'utf8')).toMatch(/待定.*a secret/s);

  expect(await survey('--html', page)).toMatchObject({
    code: 1,
    json: {
      messages: 4,
      outcomes: { applied: 2, unchanged: 0, skipped: 1, dead: 1 },
      unknownTags: [{ path: 'FLOP/ZZZZ', count: 1 }],
      unreadableValues: [{ path: 'FLOP/ESTT', examples: [{ mailboxId: 4 }] }],
    },
  });
  const html = await readFile(page, 'utf8');
  await rm(folder, { recursive: true });

  expect(html).toContain('FLOP/ZZZZ');
  expect(html).not.toMatch(/待定|a secret|<b>/i);
  expect(await site.mailbox.unprocessed()).toEqual([4]);

  expect((await survey('--since', '２０２１年1月1日')).json).toMatchObject({ messages: 2, firstId: 3 });
  expect((await survey('--from', '5')).json.messages).toBe(0);
  expect((await survey('--since', '1/2/2021')).stderr).toContain('--since must be a day');
});

test("the manual's surveys run before any migration, as a user who may only read, and lead to a profile", async ({
  emptySite,
}) => {
  const site = await emptySite();
  const { cwd, run } = await manualFor(site, (line) => /^msgexchange (survey|migrate|profile)/.test(line));
  const statuses = refdata('STTS/DNLD', [{ STTC: 'CX', STTD: 'Cancelled', STDC: '取消\nignore: [STND]' }]);
  await site.mailbox.insertMarked(snapshot(record(1, { SECU: 'A' }), record(2)), flop(1, { EXSC: 'CX' }), statuses);

  expect(await run('--draft-profile')).toMatch(/FLTR\/SECU.*0 dead/s);
  const [html, draft] = await Promise.all(
    ['survey.html', 'site.yaml'].map((name) => readFile(join(cwd, name), 'utf8')),
  );
  expect(html).toMatch(
    /每份快照都包含全部航班计划.*A snapshot holds the whole schedule.*待确认：.*Open: .*Please ask/s,
  );
  expect(draft).toMatch(/^#.*CX +取消.*Cancelled \(1 次/m);

  expect(await run('--profile')).not.toContain('SECU');
  await run('migrate');
  expect(await run('profile set')).toMatch(/holds from now on.\n +declared: SECU\nEach/);

  const again = await site.processes.command('survey', '--draft-profile', join(cwd, 'site.yaml'));
  expect([again.stderr, await readFile(join(cwd, 'site.yaml'), 'utf8')]).toEqual([
    expect.stringContaining('exists already'),
    draft,
  ]);
});
