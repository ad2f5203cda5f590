import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import which from 'which';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { TcpProxy } from '../../support/proxy.js';
import { adft, flop, range } from '../../support/sis.js';

test('the figures cover every process, and an unknown backlog is left out', async ({ open }) => {
  const site = await open({ BACKLOG_PER_WORKER: '2000' }, []);
  const proxy = await TcpProxy.before(site.settings.MAILBOX_URL);
  site.settings.MAILBOX_URL = proxy.url;
  await site.mailbox.insert(
    adft(1),
    adft(1),
    'x',
    range(4500).map((PAXC) => flop(1, { PAXC })),
  );

  await site.run('web', 'poller');
  await eventually(async () =>
    expect(await site.web.metrics()).toMatchObject({
      backlog_messages: 4503,
      'stage_waiting{stage="processing"}': 4000,
      desired_workers: 3,
    }),
  );

  await site.run('worker', 'worker');
  await site.mailbox.settle();
  await eventually(async () =>
    expect(await site.web.metrics()).toMatchObject({
      backlog_messages: 0,
      desired_workers: 1,
      'messages_total{state="applied"}': 4501,
      'messages_total{state="unchanged"}': 1,
      'messages_total{state="dead"}': 1,
      processing_delay_seconds_count: 4503,
      'publishing_delay_seconds_bucket{le="+Inf"}': 4501,
      'open_alerts{kind="DEAD_LETTERS"}': 1,
      outbox_age_seconds: 0,
    }),
  );

  proxy.cut();
  const blind = await site.web.metrics();
  expect([blind.backlog_messages, blind.desired_workers, blind['server_up{server="mailbox"}']]).toEqual([
    undefined,
    undefined,
    0,
  ]);
});

test('promtool accepts the metrics and the alert rules, which name only metrics that exist', async ({ site, skip }) => {
  skip(
    !process.env.CI && !which.sync('promtool', { nothrow: true }),
    'promtool is not installed: apt-get install prometheus',
  );
  const { text } = await site.web.http('/metrics');
  const manifests = await Promise.all(
    ['prometheus-rules', 'keda'].map((name) => readFile(`deploy/${name}.yaml`, 'utf8')),
  );

  execFileSync('promtool', ['check', 'metrics'], { input: text });
  expect(String(execFileSync('promtool', ['check', 'rules', 'deploy/prometheus-rules.yaml']))).toContain('SUCCESS');
  expect(
    manifests
      .join()
      .match(/msgexchange_\w+/g)!
      .filter((name) => !text.includes(`\n${name}`)),
  ).toEqual([]);
});
