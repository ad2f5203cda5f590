/** Requests to the AODB. An answer here means that the request is registered, and no more. */

import { z } from 'zod';
import type { OperatorServices } from '../../operations/operator.js';
import type { Need } from '../../rules/needs.js';
import { CATEGORIES, USUAL_CATEGORIES } from '../../sis/categories.js';
import { findRequest, recentRequests } from '../../stores/postgres/requests.js';
import { excerpt, words } from '../../texts/words.js';
import { type Endpoint, found, idSchema, json, listLimit, operatorOf } from '../endpoint.js';
import { requestSchema, requestView } from '../views.js';

const CODES: string[] = CATEGORIES.map(({ code }) => code);

export const categorySchema = z.preprocess(
  (value) => (typeof value === 'string' ? value.trim().toUpperCase() : value),
  z.enum(CODES, {
    error: ({ input }) => words('{0} is not one of {1}', excerpt(JSON.stringify(input)), CODES.join(', ')).encoded,
  }),
);

const ignored = z
  .string()
  .nullish()
  .describe('Accepted from older clients, and ignored: a schedule is always complete');

/** Programs and the console ask for the same things, each under its own path. */
export function syncEndpoints(web: OperatorServices, prefix: '' | '/admin/api', needs: Need): Endpoint[] {
  return [
    json({
      method: 'post',
      path: `${prefix}/schd/sync`,
      needs,
      summary: 'Ask the AODB for the whole schedule',
      body: z.object({ startDate: ignored, endDate: ignored }),
      answer: requestSchema,
      errors: ['SHADOW', 'DATABASE_UNAVAILABLE'],
      handle: async (_input, request) =>
        requestView(found((await operatorOf(web, request).requestSchedule())[0], words('request'))),
    }),
    json({
      method: 'post',
      path: `${prefix}/refdata/sync`,
      needs,
      summary: 'Ask the AODB for reference data: these categories, or all but STTS',
      body: z.strictObject({
        categories: z.array(categorySchema).min(1, words('is empty; leave it out to ask for all').encoded).nullish(),
      }),
      answer: z.array(requestSchema),
      errors: ['SHADOW', 'DATABASE_UNAVAILABLE'],
      handle: async ({ categories }, request) =>
        (await operatorOf(web, request).requestReference(categories ?? USUAL_CATEGORIES)).map(requestView),
    }),
  ];
}

export function requestEndpoints({ postgres }: OperatorServices): Endpoint[] {
  return [
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/requests',
      summary: 'The latest requests, newest first',
      query: z.object({ limit: listLimit }),
      answer: z.array(requestSchema),
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async ({ limit }) => (await recentRequests(postgres.db, limit)).map(requestView),
    }),
    json({
      method: 'get',
      needs: 'viewer',
      path: '/admin/api/requests/:id',
      summary: 'One request',
      params: z.object({ id: idSchema }),
      answer: requestSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async ({ id }) => requestView(found(await findRequest(postgres.db, id), words('request {0}', id))),
    }),
  ];
}
