/** `GET /all/flights`. Redis is asked on every call, but the answer is only put together again when it has changed. */
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { RequestHandler } from 'express';
import { z } from 'zod';
import { flightSchema } from '../../rules/contracts.js';
import { within } from '../../stores/failure.js';
import { type Projection, ProjectionNotWhole } from '../../stores/projection.js';
import type { Endpoint } from '../endpoint.js';

const DEADLINE_MS = 2500;

interface Listing {
  revision: string;
  plain: Buffer;
  zipped?: Promise<Buffer>;
}

/** A document's own time comes before its codeshares', and quotes inside values are escaped, so this finds the right one. */
const scheduledAt = (document: string): number => Date.parse(/"scheduledAt":"([^"]+)"/.exec(document)?.[1] ?? '');

async function readListing(projection: Projection): Promise<Listing> {
  const { revision, documents } = await projection.readAll();
  const sorted = [...documents]
    .map(([flid, document]) => ({ flid, document, at: scheduledAt(document) }))
    .sort((a, b) => a.at - b.at || (a.flid < b.flid ? -1 : 1));

  const body = sorted.map(({ document }) => document).join();
  return { revision, plain: Buffer.from(`{"is_success":true,"err_code":null,"err_msg":null,"body":[${body}]}`) };
}

export function allFlightsEndpoint(projection: Projection): Endpoint {
  let latest: { askedAt: string; listing: Promise<Listing> } | undefined;

  const currentListing = async (): Promise<Listing> => {
    const status = await projection.status();
    if (!status) throw new ProjectionNotWhole();

    if (latest?.askedAt !== status.revision) {
      latest = { askedAt: status.revision, listing: readListing(projection) };
      latest.listing.catch(() => (latest = undefined));
    }
    return latest.listing;
  };

  const answer: RequestHandler = async (request, response) => {
    const listing = await within('redis', DEADLINE_MS, currentListing());
    response
      .set({ etag: `W/"${listing.revision}"`, 'cache-control': 'no-cache' })
      .vary('accept-encoding')
      .type('json');

    if (request.fresh) return void response.status(304).end();
    if (!request.acceptsEncodings('gzip')) return void response.send(listing.plain);

    listing.zipped ??= promisify(gzip)(listing.plain, { level: 1 });
    response.set('content-encoding', 'gzip').send(await listing.zipped);
  };

  return {
    method: 'get',
    path: '/all/flights',
    summary: 'All live flights, by scheduled time',
    answer: z.array(flightSchema),
    errors: ['PROJECTION_UNAVAILABLE'],
    handlers: [answer],
  };
}
