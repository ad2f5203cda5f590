import { strict as assert } from 'node:assert';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { eventually } from '../eventually.js';

/** A site's HTTP interface. */
export class SiteWeb {
  constructor(private readonly settings: Record<string, string>) {}

  get url() {
    return `http://127.0.0.1:${this.settings.PORT}`;
  }

  async http(path: string, init: RequestInit = {}) {
    const response = await fetch(this.url + path, { signal: AbortSignal.timeout(30_000), ...init });
    const text = await response.text();
    const json = text && response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : {};

    return {
      status: response.status,
      headers: response.headers,
      text,
      json,
      body: json.body,
      code: json.err_code,
      message: json.err_msg,
    };
  }

  post(path: string, body?: unknown, method = 'POST') {
    return this.http(path, {
      method,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    });
  }

  postCsv(path: string, body: string) {
    return this.http(path, { method: 'POST', body, headers: { 'content-type': 'text/csv' } });
  }

  answers(path: string) {
    return eventually(async () => assert.equal((await this.http(path)).status, 200, path), 60_000);
  }

  async message(id: number) {
    return (await this.http(`/admin/api/messages/${id}`)).body;
  }

  async flights(): Promise<Record<string, any>> {
    const { status, body, text } = await this.http('/all/flights');
    assert.equal(status, 200, text);

    return Object.fromEntries(body.map((flight: { FLID: string }) => [flight.FLID, flight]));
  }

  /** Board rows. */
  async rows(query = ''): Promise<any[]> {
    const { status, body, text } = await this.http(`/flights?${query}`);
    assert.equal(status, 200, text);

    return body;
  }

  /** Follows a stream until the service ends it. `events` keeps growing, and has no heartbeats. */
  async listen(path: string, url = this.url) {
    const response = await fetch(url + path);
    assert.equal(response.status, 200);
    const [events, heartbeats]: any[][] = [[], []];

    const read = async () => {
      let name = '';
      for await (const line of createInterface(Readable.fromWeb(response.body as any))) {
        if (line.startsWith('event: ')) name = line.slice(7);
        if (line.startsWith('data: '))
          (name === 'heartbeat' ? heartbeats : events).push({ event: name, data: JSON.parse(line.slice(6)) });
      }
      return 'cleanly';
    };
    return { events, heartbeats, ended: read().catch(() => 'cut short') };
  }

  async flight(flid: string | number) {
    return (await this.flights())[flid];
  }

  async alerts(): Promise<string[]> {
    return (await this.http('/admin/api/alerts')).body.map((alert: { kind: string }) => alert.kind);
  }

  /** By name and labels, without the prefix. */
  async metrics(): Promise<Record<string, number>> {
    const lines = (await this.http('/metrics')).text.matchAll(/^msgexchange_(\S+) (\S+)$/gm);

    return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value.replace('Inf', 'Infinity'))]));
  }

  alertOpens(kind: string) {
    return eventually(async () => assert.ok((await this.alerts()).includes(kind), `${kind} is not open`), 60_000);
  }

  alertClears(kind: string) {
    return eventually(async () => assert.ok(!(await this.alerts()).includes(kind), `${kind} is still open`), 60_000);
  }
}
