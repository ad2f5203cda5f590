import { strict as assert } from 'node:assert';
import type { BoardRow } from '../../../src/board-client/index.js';
import { withoutVersions } from '../../../src/features/screens/rules/screen.js';
import { ScreenClient } from '../../../src/features/screens/screen-client.js';
import { SimulatedScreen } from '../../../src/features/screens/simulated-screen.js';
import type { Addresses, Audience } from '../../chaos/audience.js';
import { eventually } from '../../support/eventually.js';
import { range } from '../../support/sis.js';

const OF_EACH_KIND = 24;
const FLAP_EVERY_MS = 700;

/** The day's flights are in 2060, so the views do not go by the clock. */
const viewOf = (n: number) =>
  `current=false&limit=8&${n % 4 === 0 ? `direction=${n % 8 ? 'arrival' : 'departure'}` : `gate=${String(n).padStart(2, '0')}`}`;

interface Device {
  readonly flights: readonly BoardRow[] | undefined;
  powerOn(): void;
  powerOff(): void;
}

/** The board page's own client. Each time that it is switched on, it goes to the other web process. */
class BrowserScreen implements Device {
  #client: ScreenClient | undefined;

  constructor(
    private readonly deviceNo: string,
    private readonly ports: number[],
    private readonly watch: (flights: readonly BoardRow[]) => void,
  ) {}

  get flights() {
    return this.#client?.state === 'live' ? this.#client.show?.flights : undefined;
  }

  powerOn() {
    this.#client ??= new ScreenClient({
      url: `http://127.0.0.1:${this.ports.reverse()[0]}`,
      deviceNo: this.deviceNo,
      onChange: (client) => {
        this.watch(client.show?.flights ?? []);
        client.drawing()();
      },
    });
  }

  powerOff() {
    this.#client?.stop();
    this.#client = undefined;
  }
}

/** Screens on the broker, and browsers. Half of each kind lose power in turn, all through the day. */
export class Screens implements Audience {
  readonly #wentBack = new Set<string>();
  readonly #screens: { deviceNo: string; view: string; device: Device }[] = [];
  #flapping: NodeJS.Timeout | undefined;

  constructor(private readonly addresses: Addresses) {
    const { site, brokerUrl: url, ports } = addresses;

    for (const n of range(OF_EACH_KIND)) {
      const watch = this.#watcher(`s${n}`);
      const options = { url, namespace: site.settings.NAMESPACE, deviceNo: `s${n}`, statusEveryMs: 10_000 };
      const onBroker = new SimulatedScreen({ ...options, onCommand: (_, { flights = [] }) => watch(flights) });
      const browser = new BrowserScreen(`b${n}`, n % 3 ? [...ports] : ports.toReversed(), this.#watcher(`b${n}`));

      this.#screens.push(
        { deviceNo: `s${n}`, view: viewOf(n), device: onBroker },
        { deviceNo: `b${n}`, view: viewOf(n), device: browser },
      );
    }
  }

  /** It remembers through a loss of power, which the screen itself does not. */
  #watcher(deviceNo: string) {
    const highest = new Map<string, number>();

    return (flights: readonly BoardRow[]) => {
      for (const { flid, version } of flights) {
        if (version < (highest.get(flid) ?? 0))
          this.#wentBack.add(`${deviceNo} went back to version ${version} of ${flid}`);
        highest.set(flid, version);
      }
    };
  }

  async start() {
    const columns = ['direction', 'gate', 'current', 'limit'];
    const rows = this.#screens.map(({ deviceNo, view }) => [
      deviceNo,
      ...columns.map((name) => new URLSearchParams(view).get(name)),
    ]);
    const sheet = [['deviceNo', ...columns], ...rows].join('\n');
    assert.equal((await this.addresses.site.web.postCsv('/admin/api/screens/assignments', sheet)).status, 200);

    for (const { device } of this.#screens) device.powerOn();
    let turn = 0;

    this.#flapping = setInterval(() => {
      this.#screens[turn % OF_EACH_KIND].device.powerOn();
      this.#screens[(++turn + 4) % OF_EACH_KIND].device.powerOff();
    }, FLAP_EVERY_MS / 2);
  }

  async check() {
    const { web } = this.addresses.site;
    clearInterval(this.#flapping);
    for (const { device } of this.#screens) device.powerOn();

    await eventually(async () => {
      for (const { deviceNo, view, device } of this.#screens) {
        const shown = device.flights && withoutVersions(device.flights);
        assert.deepEqual(shown, withoutVersions(await web.rows(view)), `screen ${deviceNo} does not show its view`);
      }
      assert.equal((await web.http('/admin/api/screens')).body.counts.current, this.#screens.length);
    }, 90_000);
    assert.deepEqual([...this.#wentBack].slice(0, 5), []);
  }

  stop() {
    clearInterval(this.#flapping);
    for (const { device } of this.#screens) device.powerOff();
  }
}
