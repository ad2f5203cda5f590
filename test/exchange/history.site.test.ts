import { expect } from 'vitest';
import { eventually } from '../support/eventually.js';
import { test } from '../support/fixtures.js';
import { serveHttp } from '../support/proxy.js';
import { adft, fdel, flop, gate, hoursAgo, range, record, snapshot } from '../support/sis.js';
import { firstDeliveries } from '../support/site/topics.js';
import { type Site } from '../support/site.js';

/** Runs happen only when a test asks for one. */
const BY_HAND = { ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '86400000' };
const FLOWN = { ACTT: hoursAgo(2) };

type Tamper = (lines: string[], forward: (lines: string[]) => Promise<any>) => Promise<object | undefined>;

/** Puts a proxy before the history server for the site's later commands. A tamperer that returns nothing drops the reply. */
async function tamperWithWrites(site: Site, historyUrl: string, tamper: Tamper) {
  site.settings.ELASTICSEARCH_URL = await serveHttp(async ({ method, url, headers }, body, response) => {
    const forward = (text: string) =>
      fetch(historyUrl + url, {
        method,
        body: text || undefined,
        headers: text ? { 'content-type': String(headers['content-type']), accept: String(headers.accept) } : {},
      });
    const reply = (status: number, text: string) =>
      response
        .writeHead(status, { 'content-type': 'application/json', 'x-elastic-product': 'Elasticsearch' })
        .end(text);

    if (!body.startsWith('{"index"'))
      return forward(body).then(async (answer) => reply(answer.status, await answer.text()));

    const answer = await tamper(body.trim().split('\n'), async (lines) =>
      (await forward(`${lines.join('\n')}\n`)).json(),
    );
    return answer ? reply(200, JSON.stringify(answer)) : response.destroy();
  });
}

async function whereabouts(site: Site) {
  await site.history('/_refresh', { method: 'POST' });
  const past = (await site.history('/_search?size=1000')).hits?.hits.map((hit: any) => hit._source.FLID) ?? [];
  const live = (await site.db.query('select flid from flight_schd')).map(({ flid }) => flid);
  const inOrder = (flids: string[]) => flids.map(Number).sort((a, b) => a - b);

  return { live: inOrder(live), past: inOrder(past) };
}

async function siteWith(open: any, ...messages: string[]): Promise<Site> {
  const site: Site = await open(BY_HAND);
  await eventually(async () =>
    expect(await site.db.count("pipeline_lock where name = 'archive' and held_until < now()")).toBe(1),
  );
  await site.deliver(messages);
  return site;
}

test('a master and its codeshare leave together, can be searched, and versions go on afterwards', async ({
  open,
  historyUrl: _,
}) => {
  const flown = record(1, FLOWN, gate('07'));
  const site = await siteWith(
    open,
    snapshot(flown, record(2, { MAID: 1 }), record(3), record(4, { SODT: '02MAR600900' })),
    fdel(4),
  );

  expect((await site.processes.command('archive', '--dry-run')).stdout).toMatch(/^2060-03-01-1\n(.*\n)*2060-03-02-4\n/);
  expect(await whereabouts(site)).toEqual({ live: [1, 2, 3, 4], past: [] });

  expect((await site.processes.command('archive')).code).toBe(0);
  expect(await whereabouts(site)).toEqual({ live: [3], past: [1, 2, 4] });
  expect(Object.keys(await site.web.flights())).toEqual(['3']);
  expect((await site.history('/_count?q=GTDT.GATE:07')).count).toBe(1);

  const found = async (query: string) =>
    (await site.web.http(`/admin/api/history?${query}`)).body.flights.map(({ FLID }: any) => FLID);
  expect([
    await found('flight=ca 1'),
    await found('flid=2'),
    await found('from=2060-03-02'),
    await found('to=2060-03-01&size=1&page=2'),
  ]).toEqual([['1'], ['2'], ['4'], ['2']]);
  expect([await found('flight=CA*'), await found('flid=1 OR FLID:2')]).toEqual([[], []]);
  expect((await site.web.http('/admin/api/history?from=1/3/2060')).message).toMatch(/^from:/);

  await site.deliver(snapshot(flown, record(3)));
  expect(await site.web.flight(1)).toBeUndefined();
  await site.deliver(adft(1, FLOWN));

  const msg = await site.topics.follow('msg');
  await eventually(() =>
    expect(firstDeliveries(msg).filter(({ FLID }) => FLID === '1')).toMatchObject([
      { change: 'delete', reason: 'ARCHIVED', version: 2, mailboxId: null },
      { change: 'upsert', version: 3 },
    ]),
  );
});

test('of a mixed reply only the confirmed leave, and one that keeps failing alerts and starves no other', async ({
  open,
  historyUrl,
}) => {
  const site = await siteWith(open, snapshot(...range(300).map((flid) => record(flid, FLOWN))));
  let refusals = { 10: 400, 100: 429, 101: 409 };

  await tamperWithWrites(site, historyUrl, async (lines, forward) => {
    const pairs = range(lines.length / 2, 0).map((at) => ({
      lines: lines.slice(2 * at, 2 * at + 2),
      flid: JSON.parse(lines[2 * at + 1]).FLID,
    }));
    const [passed, refused] = [pairs.filter(({ flid }) => !refusals[flid]), pairs.filter(({ flid }) => refusals[flid])];

    // Flight 1 is written twice, so its answer is a true conflict. Flight 101's conflict is a lie.
    for (const pair of passed.filter(({ flid }) => flid === '1')) await forward(pair.lines);
    const { items } = passed.length > 0 ? await forward(passed.flatMap((pair) => pair.lines)) : { items: [] };
    return {
      errors: true,
      items: [
        ...refused.map(({ flid }) => ({ index: { _id: `2060-03-01-${flid}`, status: refusals[flid] } })),
        ...items,
      ],
    };
  });

  expect((await site.processes.command('archive')).code).toBe(1);
  expect((await whereabouts(site)).live).toEqual([10, 100, 101]);

  refusals = { 10: 400 } as any;
  await site.processes.command('archive');
  await site.web.alertOpens('ARCHIVE_FAILING');
  expect(await whereabouts(site)).toEqual({ live: [10], past: range(300).filter((flid) => flid !== 10) });

  refusals = {} as any;
  await site.processes.command('archive');
  await site.web.alertClears('ARCHIVE_FAILING');
  expect(await whereabouts(site)).toEqual({ live: [], past: range(300) });
});

test('neither a lost reply nor a kill after the write loses or doubles a flight', async ({ open, historyUrl }) => {
  const site = await siteWith(open, adft(1, FLOWN), adft(2, FLOWN));

  await tamperWithWrites(site, historyUrl, (lines, forward) => forward(lines).then(() => undefined));
  expect((await site.processes.command('archive')).code).toBe(1);
  expect((await whereabouts(site)).live).toEqual([1, 2]);

  await tamperWithWrites(site, historyUrl, async (lines, forward) =>
    forward(lines).finally(() => site.processes.kill('archive')),
  );
  expect((await site.processes.command('archive')).code).toBe(null);
  await site.deliver(flop(2, { ACTT: '' }));

  site.settings.ELASTICSEARCH_URL = historyUrl;
  await eventually(async () => expect((await site.processes.command('archive')).code).toBe(0));
  expect(await whereabouts(site)).toEqual({ live: [2], past: [1] });
});

test('a flight that changes in mid-run stays live, and is not left in the history', async ({ open, historyUrl }) => {
  const site = await siteWith(open, adft(1, FLOWN), adft(2, FLOWN));

  await tamperWithWrites(site, historyUrl, (lines, forward) =>
    forward(lines).finally(() => site.mailbox.insert(flop(1, { REMC: 'late news' }))),
  );
  await site.processes.command('archive');
  expect(await whereabouts(site)).toEqual({ live: [1], past: [2] });

  site.settings.ELASTICSEARCH_URL = historyUrl;
  await site.processes.command('archive');
  expect((await site.history('/_doc/2060-03-01-1'))._source).toMatchObject({
    REMC: 'late news',
    version: 2,
    removedReason: null,
  });
});

test('archiving does not overtake rows that are unread in the mailbox', async ({ open, historyUrl: _ }) => {
  const site = await siteWith(open, adft(1, FLOWN));
  await site.processes.kill();
  await site.mailbox.insert(flop(1, { ACTT: '' }));

  expect(await site.processes.command('archive')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('messages are waiting'),
  });
  expect(await whereabouts(site)).toEqual({ live: [1], past: [] });
});
