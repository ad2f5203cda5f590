import { strict as assert } from 'node:assert';
import { BoardClient, type BoardView } from '../../src/board-client/index.js';
import { eventually } from '../support/eventually.js';
import { TcpProxy } from '../support/proxy.js';
import type { Addresses, Audience } from './audience.js';

const VIEWS: BoardView[] = [
  {},
  { direction: 'arrival' },
  { gate: '07' },
  { direction: 'departure', limit: 15 },
  { airline: 'CA', direction: 'departure' },
];

/** Clients of the streams. Those behind the balancer are sent to the other web process every few seconds. */
export class Displays implements Audience {
  readonly wentBack = new Set<string>();
  readonly #clients: { view: BoardView; client: BoardClient }[] = [];
  #balancer: TcpProxy | undefined;
  #switching: NodeJS.Timeout | undefined;

  constructor(private readonly addresses: Addresses) {}

  async start() {
    const { site, ports } = this.addresses;
    const balancer = (this.#balancer = await TcpProxy.before(site.web.url));
    let turn = 0;

    this.#switching = setInterval(() => {
      balancer.pointAt(ports[++turn % ports.length]);
      balancer.cut();
      balancer.mend();
    }, 7000);

    for (const url of [site.web.url, balancer.url]) {
      for (const view of VIEWS) this.#clients.push({ view, client: this.#watch(url, view) });
    }
  }

  #watch(url: string, view: BoardView) {
    const highest = new Map<string, number>();

    const onChange = ({ flights }: BoardClient) => {
      for (const { flid, version } of flights) {
        if (version < (highest.get(flid) ?? 0)) this.wentBack.add(`flight ${flid} went back to ${version} on a stream`);
        highest.set(flid, version);
      }
    };
    return new BoardClient({ url, view, onChange });
  }

  async check() {
    for (const { view, client } of this.#clients) {
      await eventually(async () => {
        const rows = await this.addresses.site.web.rows(new URLSearchParams(view as Record<string, string>).toString());
        assert.deepEqual([client.state, client.flights], ['live', rows], 'a stream differs from GET /flights');
      });
    }
    assert.deepEqual([...this.wentBack].slice(0, 5), []);
  }

  stop() {
    clearInterval(this.#switching);
    for (const { client } of this.#clients) client.stop();
    this.#balancer?.close();
  }
}
