/** Thousands of displays on one web process. */

import { strict as assert } from 'node:assert';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { CAROUSELS, COUNTERS, GATES } from '../src/sandbox/aodb/airport.js';
import { addToken } from '../test/features/access/support.js';
import { eventually } from '../test/support/eventually.js';
import { range } from '../test/support/sis.js';
import type { Site } from '../test/support/site.js';
import { percentiles, trickle } from './responses.js';
import { figure, type Rig, secondsOf, withSite } from './rig.js';
import { numberedChanges, placesSnapshot } from './workloads.js';

const STREAMS = 5000;

const PLACES = [
  ...GATES.map((code) => `gate=${code}`),
  ...COUNTERS.map((code) => `counter=${code}`),
  ...CAROUSELS.map((code) => `carousel=${code}`),
];

const hall = (n: number) => `/flights/stream?direction=${n % 2 ? 'departure' : 'arrival'}`;

/** Each gives the path of the nth display. */
const MIXES: Record<string, (n: number) => string> = {
  'an airport of them': (n) =>
    n <= 20 ? '/all/flights/stream' : n <= 500 ? hall(n) : `/flights/stream?${PLACES[n % PLACES.length]}`,
  'all of them whole boards': hall,
};

const HEARTBEAT = 'event: heartbeat';
const NUMBER = /"change (\d+)"/g;

/** A bare socket that only looks for each change's number, since 5,000 real clients would not fit beside the service. */
class Display {
  /** The first heartbeat follows the snapshot. */
  isLive = false;
  lastHeard = 0;
  readonly socket: Socket;

  constructor(port: number, path: string, token: string | undefined, buffer: Buffer, hear: (change: number) => void) {
    let rest = '';

    const callback = (length: number) => {
      const bytes = buffer.subarray(0, length);
      const text = rest + bytes.toString('latin1', 0, this.isLive ? length : HEARTBEAT.length);
      rest = (rest + bytes.toString('latin1', Math.max(0, length - HEARTBEAT.length))).slice(-HEARTBEAT.length);

      for (const [, change] of this.isLive ? text.matchAll(NUMBER) : []) {
        if (Number(change) !== this.lastHeard) hear((this.lastHeard = Number(change)));
      }
      this.isLive ||= text.includes(HEARTBEAT) || bytes.includes(HEARTBEAT);
      return true;
    };
    this.socket = connect({ port, host: '127.0.0.1', onread: { buffer, callback } });
    this.socket.write(
      `GET ${path} HTTP/1.1\r\nhost: localhost\r\n${token ? `authorization: Bearer ${token}\r\n` : ''}\r\n`,
    );
  }
}

async function connectAll(site: Site, pathOf: (n: number) => string, tokens: string[], hear: (change: number) => void) {
  const buffer = Buffer.alloc(1024 * 1024);
  const displays = range(STREAMS).map(
    (n) => new Display(Number(site.settings.PORT), pathOf(n), tokens[n - 1], buffer, hear),
  );

  await eventually(() => assert.equal(displays.filter(({ isLive }) => isLive).length, STREAMS), 40_000);
  return displays;
}

export async function streams(rig: Rig): Promise<void> {
  for (const [mix, pathOf] of Object.entries(MIXES)) {
    await withSite(rig, async (site) => {
      await site.run('web', 'poller', 'worker');
      const tokens = await Promise.all(
        range(STREAMS).map((n) => addToken(site, `display-${n}`, n <= 20 ? 'flights' : 'rows')),
      );
      await site.deliver(placesSnapshot());

      const changes = numberedChanges(5500);
      const [sentAt, times] = [new Map<number, number>(), [] as number[]];
      const hear = (change: number) => void times.push(performance.now() - sentAt.get(change + 1)!);
      let displays = await connectAll(site, pathOf, tokens, hear);

      await trickle(site, changes.slice(0, 1500), 50, sentAt);
      await sleep(2000);
      const heard = times.splice(0);
      const wanted = (await Promise.all(range(STREAMS).map(pathOf).map(changesShownAt(site)))).reduce((a, b) => a + b);
      assert.equal(heard.length, wanted, 'every display heard each change in its view');

      // The site is open, so the same displays can also come with no token. The order favours neither kind.
      const seconds: number[] = [];
      for (const [round, given] of [tokens, [], [], tokens].entries()) {
        const traffic = trickle(site, changes.slice(1500 + 1000 * round, 2500 + 1000 * round), 50, sentAt);
        for (const { socket } of displays) socket.destroy();
        seconds.push(await secondsOf(async () => (displays = await connectAll(site, pathOf, given, hear))));
        await traffic;

        assert.equal(displays.filter(({ socket }) => socket.destroyed).length, 0, 'no display was disconnected');
      }
      for (const { socket } of displays) socket.destroy();
      assert.equal(await site.db.count('access_token where used_at is not null'), STREAMS, 'every token was used');

      const [withTokens, without] = [seconds[0] + seconds[3], seconds[1] + seconds[2]].map((sum) => figure(sum / 2));
      const reconnection = `all reconnect in ${withTokens} s with a token each, and in ${without} s with none`;
      const cost = `${reconnection}; at most ${figure(site.processes.peakMegabytes('web'))} MB`;
      rig.report(`5,000 streams, ${mix}`, `${percentiles(heard)} over ${figure(heard.length)} events; ${cost}`);
    });
  }
}

/** Each flight has changed at most once so far, so a view's list holds every change that its stream had. */
function changesShownAt(site: Site) {
  const counts = new Map<string, Promise<number>>();
  const count = async (path: string) =>
    (await site.web.http(path.replace('/stream', ''))).text.match(NUMBER)?.length ?? 0;

  return (path: string) => counts.get(path) ?? counts.set(path, count(path)).get(path)!;
}
