/** Assigning screens, sending them notices, and retiring them. */
import express, { type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import { charsetOf } from '../../../http/charset.js';
import { actorOf } from '../../../http/context.js';
import { type Endpoint, found, json, sentence } from '../../../http/endpoint.js';
import { HttpError, succeed } from '../../../http/errors.js';
import { refuseInShadow } from '../../../rules/refusal.js';
import { NOT_A_TIME, timeSpanOf } from '../../../rules/time-span.js';
import { decodeStrictly } from '../../../sis/encoding.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { shortText } from '../../displays/rules/view.js';
import { type Recipients, ScreenActions } from '../actions.js';
import type { ScreenServices } from '../index.js';
import { assignmentSchema } from '../rules/screen.js';
import { words } from '../texts.js';
import { SCREEN_PATH, screenParams } from './screens.js';

const SHEET_TYPES: readonly string[] = ['text/csv', 'text/tab-separated-values', 'text/plain'];
const MAX_SHEET_BYTES = 2 * 1024 * 1024;

const noticeSchema = z.strictObject({
  text: sentence,
  until: shortText.describe("A day, to its end, or a time. With no offset, it is the airport's."),
});

const counted = z.object({ count: z.int().describe('How many screens') });

export function screenActionEndpoints(services: ScreenServices): Endpoint[] {
  const { postgres, broker, settings, zone } = services;
  const actionsOf = (request: Request): ScreenActions => new ScreenActions(services, actorOf(request));

  const notify = async (
    to: Recipients,
    { text, until }: z.infer<typeof noticeSchema>,
    request: Request,
  ): Promise<{ count: number }> => {
    refuseInShadow(settings);
    if (!broker) throw new HttpError('CONFLICT', words('no screens are driven: MQTT_URL is not set'));

    const end = timeSpanOf(until, zone.name)?.deadline;
    if (end === undefined) throw new HttpError('BAD_REQUEST', words('{0}: {1}', words('until'), NOT_A_TIME));
    if (end <= (await databaseNow(postgres.db)))
      throw new HttpError('BAD_REQUEST', words('{0}: {1}', words('until'), words('is in the past')));

    const count = await actionsOf(request).notify(to, text, end);
    return {
      count: found(
        count || undefined,
        'group' in to ? words('screen in the group {0}', to.group) : words('screen {0}', to.deviceNo),
      ),
    };
  };

  const assignSheet: RequestHandler = async (request, response) => {
    const charset = charsetOf(request, SHEET_TYPES);
    const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    const csv = decodeStrictly(bytes, charset);

    if (csv === undefined) {
      throw new HttpError(
        'BAD_ENCODING',
        words(
          'the file is not text in {0}. A Chinese Excel saves CSV as gbk, and Unicode text as utf-16. Name the charset, or save it as CSV UTF-8',
          charset,
        ),
      );
    }
    succeed(response, await actionsOf(request).assignSheet(csv));
  };

  const noticing = {
    method: 'post',
    answer: counted,
    errors: ['NOT_FOUND', 'CONFLICT', 'SHADOW', 'DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
  } as const;

  return [
    {
      method: 'post',
      path: '/admin/api/screens/assignments',
      summary: 'Assign many screens from CSV, all or none. They need not have connected yet.',
      accepts: SHEET_TYPES,
      answer: counted.extend({ added: z.int().describe('How many of them were not registered') }),
      errors: ['BAD_REQUEST', 'BAD_ENCODING', 'TOO_LARGE', 'UNSUPPORTED_MEDIA_TYPE', 'DATABASE_UNAVAILABLE'],
      handlers: [express.raw({ type: () => true, limit: MAX_SHEET_BYTES }), assignSheet],
    },
    json({
      ...noticing,
      path: '/admin/api/screens/notice',
      summary: 'Send a notice to a group of screens',
      body: noticeSchema.extend({ group: shortText }),
      handle: ({ group, ...notice }, request) => notify({ group }, notice, request),
    }),
    json({
      ...noticing,
      path: `${SCREEN_PATH}/notice`,
      summary: 'Send a notice to one screen',
      params: screenParams,
      body: noticeSchema,
      handle: ({ deviceNo, ...notice }, request) => notify({ deviceNo }, notice, request),
    }),
    json({
      method: 'put',
      path: SCREEN_PATH,
      summary: 'Give a registered screen its view',
      params: screenParams,
      body: assignmentSchema,
      answer: counted,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: async (assignment, request) =>
        found(
          (await actionsOf(request).assign(assignment)) ? { count: 1 } : undefined,
          words('screen {0}', assignment.deviceNo),
        ),
    }),
    json({
      method: 'delete',
      path: SCREEN_PATH,
      summary: 'Retire a screen. If it is still there, it registers again, unassigned.',
      params: screenParams,
      answer: counted,
      errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
      handle: async ({ deviceNo }, request) =>
        found((await actionsOf(request).retire(deviceNo)) ? { count: 1 } : undefined, words('screen {0}', deviceNo)),
    }),
  ];
}
