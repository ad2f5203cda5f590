import type { RequestHandler } from 'express';
import { z } from 'zod';
import { flightSchema } from '../../rules/contracts.js';
import type { AirportZone } from '../../sis/zone.js';
import type { Projection } from '../../stores/projection.js';
import type { Endpoint } from '../endpoint.js';
import { Listing } from '../listing.js';
import { Readers } from '../readers.js';

export function allFlightsEndpoint(projection: Projection, zone: AirportZone): Endpoint {
  const listing = new Listing(projection);
  const readers = new Readers();

  const answer: RequestHandler = async (request, response) => {
    const { body, asOf } = await listing.current();
    const etag = `W/"${body.edition.build}-${body.edition.revision}"`;
    response.set({ etag, 'cache-control': 'no-cache' }).vary('accept-encoding').type('json');
    if (asOf !== null) response.set('data-as-of', zone.isoOfInstant(asOf));
    readers.add(body, response);

    if (request.fresh) response.status(304).end();
    else if (request.acceptsEncodings('gzip')) response.set('content-encoding', 'gzip').send(await body.zipped());
    else response.send(body.plain);
  };

  return {
    method: 'get',
    path: '/all/flights',
    summary: 'All live flights, by scheduled time. The header Data-As-Of says how current they are.',
    answer: z.array(flightSchema),
    errors: ['PROJECTION_UNAVAILABLE'],
    handlers: [answer],
  };
}
