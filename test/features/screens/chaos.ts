import { strict as assert } from 'node:assert';
import { SimulatedScreen } from '../../../src/features/screens/simulated-screen.js';
import type { Addresses, Audience } from '../../chaos/audience.js';
import { eventually } from '../../support/eventually.js';
import { range } from '../../support/sis.js';
import type { Site } from '../../support/site.js';

const LIMIT = 8;
const FLAP_EVERY_MS = 700;

/** The day's flights are in 2060, so the views do not go by the clock. */
const viewOf = (n: number) =>
  `current=false&${n % 4 === 0 ? `direction=${n % 8 ? 'arrival' : 'departure'}` : `gate=${String(n).padStart(2, '0')}`}`;

/** Screens on the broker. Half of them lose power in turn, all through the day. */
export class Screens implements Audience {
  readonly #site: Site;
  readonly #wentBack = new Set<string>();
  readonly #screens: SimulatedScreen[];
  #flapping: NodeJS.Timeout | undefined;

  constructor({ site, brokerUrl: url }: Addresses) {
    this.#site = site;
    this.#screens = range(24).map((n) => {
      const options = { url, namespace: site.settings.NAMESPACE, deviceNo: `s${n}`, statusEveryMs: 10_000 };
      return new SimulatedScreen({ ...options, onCommand: this.#watcher() });
    });
  }

  /** It remembers through a loss of power, which the screen itself does not. */
  #watcher() {
    const highest = new Map<string, number>();

    return (_: unknown, { flights = [], options }: SimulatedScreen) => {
      for (const { flid, version } of flights) {
        if (version < (highest.get(flid) ?? 0))
          this.#wentBack.add(`${options.deviceNo} went back to version ${version} of ${flid}`);
        highest.set(flid, version);
      }
    };
  }

  async start() {
    const rows = this.#screens.map((_, at) => {
      const view = new URLSearchParams(viewOf(at + 1));
      return [`s${at + 1}`, view.get('direction'), view.get('gate'), false, LIMIT].join();
    });
    const sheet = ['deviceNo,direction,gate,current,limit', ...rows].join('\n');
    assert.equal((await this.#site.web.postCsv('/admin/api/screens/assignments', sheet)).status, 200);

    for (const screen of this.#screens) screen.powerOn();
    let turn = 0;

    this.#flapping = setInterval(() => {
      this.#screens[turn % 12].powerOn();
      this.#screens[(++turn + 2) % 12].powerOff();
    }, FLAP_EVERY_MS);
  }

  async check() {
    clearInterval(this.#flapping);
    for (const screen of this.#screens) screen.powerOn();

    await eventually(async () => {
      for (const [at, screen] of this.#screens.entries()) {
        const rows = await this.#site.web.rows(viewOf(at + 1));
        assert.deepEqual(screen.flights, rows.slice(0, LIMIT), `screen s${at + 1} does not show its view`);
      }
      assert.equal((await this.#site.web.http('/admin/api/screens')).body.counts.current, this.#screens.length);
    }, 90_000);
    assert.deepEqual([...this.#wentBack].slice(0, 5), []);
  }

  stop() {
    clearInterval(this.#flapping);
    for (const screen of this.#screens) screen.powerOff();
  }
}
