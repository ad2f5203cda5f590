import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../../support/fixtures.js';
import { flop, record, sis, snapshot } from '../../support/sis.js';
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

test("the manual's survey runs before any migration, as a user who may only read the mailbox", async ({
  emptySite,
}) => {
  const site = await emptySite();
  const { cwd, run } = await manualFor(site, (line) => line.startsWith('msgexchange survey'));
  await site.mailbox.insertMarked(snapshot(record(1), record(2)), flop(1, { STND: '5' }));

  expect(await run('survey')).toContain('0 dead');
  expect(await readFile(join(cwd, 'survey.html'), 'utf8')).toContain('A snapshot holds the whole schedule');
});
