/** `GET /all/flights`, and the calls that say whether it can be served. Other lists of flights use `Listings` too. */
import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { RequestHandler, Response } from 'express';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { z } from 'zod';
import { flightSchema } from '../../rules/contracts.js';
import type { AirportZone } from '../../sis/zone.js';
import { within } from '../../stores/failure.js';
import { words } from '../../texts/words.js';
import { type Endpoint, json } from '../endpoint.js';
import { busy } from '../errors.js';
import { onceOver, startReading } from '../limits.js';

/** A caller waits no longer than this. The fetch goes on, so a large list from a distant Redis still arrives. */
const LONGEST_WAIT_MS = 2700;

const MAX_WAITING = 5000;
const MAX_KEPT_BYTES = 32 * 1024 * 1024;

const OPENING = '{"is_success":true,"err_code":null,"err_msg":null,"body":[';
const COMMA: Buffer = Buffer.from(',');

/** The web process's copy of the flights in Redis. */
export interface Flights {
  readonly asOf: number | null;
  refresh(): Promise<void>;
  all(): readonly { documentJson: Buffer }[];
  onChange(listener: () => void): void;
}

export const refreshInTime = (flights: Flights): Promise<void> => within('redis', LONGEST_WAIT_MS, flights.refresh());

/** The items with commas between them, inside two texts. */
export function joinJson(opening: string, items: readonly Buffer[], closing: string): Buffer {
  const separated = items.flatMap((item) => [COMMA, item]).slice(1);

  return Buffer.concat([Buffer.from(opening), ...separated, Buffer.from(closing)]);
}

interface Listing {
  bytes: Buffer;
  etag: string;
}

async function makeListing(itemsOf: () => Buffer[], isZipped: boolean): Promise<Listing> {
  await nextTurn();
  const plain = joinJson(OPENING, itemsOf(), ']}');
  const etag = `W/"${createHash('sha1').update(plain).digest('base64url')}"`;
  if (!isZipped) return { etag, bytes: plain };

  // A small result is copied, since it would keep the whole of zlib's chunk alive.
  const chunkSize = Math.min(512 * 1024, plain.length + 64);
  return { etag, bytes: Buffer.from(await promisify(gzip)(plain, { level: 1, chunkSize })) };
}

/** Answers with lists of flights. Each list is made once, and kept until a flight changes. */
export class Listings {
  /** Different lists take turns, so that a crowd with a view each holds only two unsent ones at a time. */
  readonly #inTurn = pLimit(2);
  readonly #made = new LRUCache<string, Promise<Listing>>({ max: 10_000, maxSize: MAX_KEPT_BYTES });

  constructor(
    private readonly flights: Flights,
    private readonly zone: AirportZone,
  ) {
    flights.onChange(() => this.#made.clear());
  }

  /** Callers who give the same `name` share one list. The flights must have been refreshed since the request came. */
  async send(response: Response, name: string, itemsOf: () => Buffer[]): Promise<void> {
    const { asOf } = this.flights;
    const isZipped = response.req.acceptsEncodings('gzip') !== false;
    const key = `${isZipped} ${name}`;
    const { bytes, etag } = await (this.#made.get(key) ?? this.#keep(key, () => makeListing(itemsOf, isZipped)));

    response.set({ etag, 'cache-control': 'no-cache' }).vary('accept-encoding').type('json');
    if (asOf !== null) response.set('data-as-of', this.zone.isoOfInstant(asOf));
    if (response.req.fresh) return void response.status(304).end();

    if (isZipped) response.set('content-encoding', 'gzip');
    onceOver(response, startReading(bytes, response));
    response.send(bytes);
  }

  async #keep(key: string, make: () => Promise<Listing>): Promise<Listing> {
    if (this.#inTurn.pendingCount >= MAX_WAITING) throw busy(words('different lists'));

    const making = this.#inTurn(make);
    this.#made.set(key, making, { size: 1 });
    const listing = await making;

    // The cache takes a new size only with a new value.
    if (this.#made.peek(key) === making) this.#made.set(key, Promise.resolve(listing), { size: listing.bytes.length });
    return listing;
  }
}

export function allFlightsEndpoint(flights: Flights, zone: AirportZone): Endpoint {
  const listings = new Listings(flights, zone);
  const list: RequestHandler = async (_request, response) => {
    await refreshInTime(flights);
    await listings.send(response, 'all', () => flights.all().map(({ documentJson }) => documentJson));
  };

  return {
    method: 'get',
    path: '/all/flights',
    needs: 'flights',
    summary: 'All live flights, by scheduled time. The header Data-As-Of says how current they are.',
    answer: z.array(flightSchema),
    errors: ['PROJECTION_UNAVAILABLE'],
    handlers: [list],
  };
}

export const ALIVE: Endpoint = json({
  method: 'get',
  path: '/health',
  needs: 'nothing',
  summary: 'Whether the process is alive',
  answer: z.literal('alive'),
  errors: [],
  handle: () => Promise.resolve('alive' as const),
});

export function healthEndpoints(flights: Flights): Endpoint[] {
  return [
    ALIVE,
    json({
      method: 'get',
      path: '/ready',
      needs: 'nothing',
      summary: 'Whether /all/flights can be served',
      answer: z.literal('ready'),
      errors: ['PROJECTION_UNAVAILABLE'],
      async handle() {
        await flights.refresh();
        return 'ready' as const;
      },
    }),
  ];
}
