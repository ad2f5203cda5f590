/**
 * A stand-in for the legacy system, which we have never seen. It marks rows, keeps a typed `flightInfo`, and asks for
 * the schedule with a range of dates. It knows the simulator's dialect. On purpose, it drops the zeros before a
 * gate's number and ignores `LACL`.
 */

import type { Redis } from 'ioredis';
import { flightSetOfHash } from '../features/going-live/rules/plain-flights.js';
import { patched, replaced } from '../rules/flight.js';
import { groupBy } from '../sis/group-by.js';
import type { Instruction } from '../sis/instructions.js';
import { type Body, readMessage } from '../sis/message.js';
import { type Content, type Item, type TagValue, textOf } from '../sis/tags.js';
import { toSisTime } from '../sis/time.js';
import { writeMessage } from '../sis/write.js';
import type { AirportZone } from '../sis/zone.js';
import type { Mailbox } from '../stores/mailbox.js';
import { sendRequest } from '../stores/mailbox-requests.js';
import { onRedis } from '../stores/redis.js';
import { DIALECT } from './aodb/dialect.js';

const BATCH_ROWS = 500;
const DAY_MS = 86_400_000;
const EVERY_ID = { first: 0, last: Number.MAX_SAFE_INTEGER };
const NUMBERS = /^(..NO|MAXP|PAXC|LBWT)$/;

const javaList = (items: unknown[]): unknown => ['java.util.ArrayList', items];

function typedValue(name: string, value: TagValue | undefined): unknown {
  if (value === undefined || name === 'LACL') return null;
  if (Array.isArray(value)) return javaList(value.map((item) => typed(name, item)));
  if (typeof value === 'object') return typed(name, value);
  if (name === 'GATE') return value.replace(/^0+/, '');

  return NUMBERS.test(name) && /^[\d.]+$/.test(value) ? Number(value) : value;
}

function typed(type: string, values: Content | Item): object {
  const fields = Object.entries(values).map(([name, value]) => [name.toLowerCase(), typedValue(name, value)]);

  return { '@class': `com.example.sis.${type}`, ...(Object.fromEntries(fields) as object) };
}

export class LegacySystem {
  #flights = new Map<string, Content>();
  #written = new Map<string, string>();

  constructor(
    private readonly mailbox: Mailbox,
    private readonly redis: Redis,
    private readonly key: string,
  ) {}

  /** Goes on from whatever flights the hash holds, and asks for those of yesterday to tomorrow. */
  async start(zone: AirportZone): Promise<void> {
    this.#written = new Map(Object.entries(await onRedis(this.redis.hgetall(this.key))));

    const asTexts = (_key: string, value: unknown): unknown => (typeof value === 'number' ? String(value) : value);
    for (const [flid, flight] of flightSetOfHash(this.#written).flights) {
      const json = JSON.stringify(flight, asTexts).replaceAll('"VALUE":', '"value":');
      this.#flights.set(flid, JSON.parse(json) as Content);
    }

    const localIn = (days: number): string => zone.localOfInstant(Date.now() + days * DAY_MS);
    const header = { sender: 'OSH5', seqn: 1, local: localIn(0), type: 'RQFD', subtype: 'NONE' };
    const RQFD = { STDB: toSisTime(localIn(-1)), STDE: toSisTime(localIn(1)) };

    await sendRequest(this.mailbox, { xml: writeMessage(header, { RQFD }), routingId: 'OSH5RQFD' });
  }

  /** True if more rows are waiting. */
  async runOnce(): Promise<boolean> {
    const rows = await this.mailbox.read(EVERY_ID, EVERY_ID.last, BATCH_ROWS);
    if (rows.length === 0) return false;

    for (const row of rows) {
      const raw = row.raw ?? (await this.mailbox.rawOf(row, false));
      this.#apply((await readMessage(raw.toString(), DIALECT)).body);
    }
    await this.#write();
    await this.mailbox.markProcessed(rows);

    return rows.length === BATCH_ROWS;
  }

  #apply(body: Body): void {
    if (body.is === 'changes') for (const instruction of [...body.byFlight.values()].flat()) this.#follow(instruction);
    if (body.is !== 'snapshot' || body.records.size === 0) return;

    this.#flights = new Map([...this.#flights].filter(([flid]) => body.records.has(flid)));
    for (const record of body.records.values()) this.#follow(record);
  }

  #follow(instruction: Instruction): void {
    const { flid } = instruction;
    const stored = this.#flights.get(flid);

    if (instruction.kind === 'record') this.#flights.set(flid, replaced(stored ?? {}, instruction, DIALECT));
    else if (instruction.kind === 'remove') this.#flights.delete(flid);
    else if (stored) this.#flights.set(flid, patched(stored, instruction.tags, DIALECT));
  }

  /** A codeshare rides inside its master. */
  async #write(): Promise<void> {
    const byMaster = groupBy([...this.#flights.values()], (flight) => textOf(flight, 'MAID'));
    const documents = new Map<string, string>();
    const writes = this.redis.multi();

    for (const flight of byMaster.get(undefined) ?? []) {
      const flid = textOf(flight, 'FLID') ?? '';
      const mafl = javaList((byMaster.get(flid) ?? []).map((codeshare) => typed('FLTR', codeshare)));

      documents.set(flid, JSON.stringify({ ...typed('FLTR', flight), mafl }));
    }
    for (const [flid, json] of documents) if (this.#written.get(flid) !== json) writes.hset(this.key, flid, json);
    for (const flid of this.#written.keys()) if (!documents.has(flid)) writes.hdel(this.key, flid);

    for (const [error] of (await onRedis(writes.exec())) ?? []) if (error) throw error;
    this.#written = documents;
  }
}
