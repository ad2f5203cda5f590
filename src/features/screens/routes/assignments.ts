/** Giving screens their views: one from a form, or many from a sheet. */
import { isDeepStrictEqual } from 'node:util';
import express, { type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import { actorOf } from '../../../http/callers.js';
import { charsetOf, type Endpoint, json } from '../../../http/endpoint.js';
import { HttpError, succeed } from '../../../http/errors.js';
import { decodeStrictly } from '../../../sis/encoding.js';
import { type Actor, recordAction } from '../../../stores/postgres/actions.js';
import { verbatim, Words } from '../../../texts/words.js';
import { refreshFlights } from '../../displays/routes.js';
import type { ScreenServices } from '../index.js';
import { codeFaultIn, type SiteCodes } from '../rules/codes.js';
import { type Assignment, assignmentSchema } from '../rules/screen.js';
import { assignmentsIn } from '../rules/sheet.js';
import { loadSiteCodes } from '../stores/codes.js';
import { loadScreens, saveAssignments } from '../stores/register.js';
import { words } from '../texts.js';
import { act, type Counted, counted, findScreens, SCREEN_PATH, screenParams } from './actions.js';

const SHEET_TYPES: readonly string[] = ['text/csv', 'text/tab-separated-values', 'text/plain'];
const MAX_SHEET_BYTES = 2 * 1024 * 1024;

/** The first bytes of an .xlsx and of an .xls. */
const WORKBOOK_STARTS: readonly string[] = ['504b0304', 'd0cf11e0'];

const formSchema = assignmentSchema.extend({
  seen: z
    .strictObject({ view: z.looseObject({}).nullable(), group: z.string().nullable() })
    .optional()
    .describe('Refuse unless the screen still has this view and group'),
});

/** Screens can be assigned while Redis is away. The flights that we last saw then stand in for the live ones. */
async function siteCodes(services: ScreenServices): Promise<SiteCodes> {
  await refreshFlights(services, 'documentJson').catch(() => {});

  return loadSiteCodes(services.postgres.db, services.liveFlights);
}

/** A sheet may name screens that have not connected yet. `added` says how many it did. */
export async function assignSheet(
  services: ScreenServices,
  actor: Actor,
  csv: string,
): Promise<Counted & { added: number }> {
  const codes = await siteCodes(services);
  const views = new Map((await loadScreens(services.postgres.db)).map(({ deviceNo, view }) => [deviceNo, view]));
  const assignments = assignmentsIn(csv, { codes, views });

  return act(services, async (tx) => {
    await recordAction(tx, actor, 'assign', verbatim(assignments.map(({ deviceNo }) => deviceNo).join(', ')));
    return { count: assignments.length, added: await saveAssignments(tx, assignments) };
  });
}

/** These filters take words of ours, which are keys for translation, as the name of every filter is. */
const WORDED_FILTERS: readonly string[] = ['direction', 'sector', 'current'];

function assignmentWords({ deviceNo, group, view }: Assignment): Words {
  const given = Object.entries({ group, ...view }).filter(([, value]) => value !== undefined && value !== null);

  const fields = given.map(([name, value]) => {
    const text = String(value);
    const shown = WORDED_FILTERS.includes(name) ? text.split(',').map((word) => new Words(word)) : text;

    return words('{0} {1}', new Words(name), shown);
  });
  return words('{0}: {1}', deviceNo, fields);
}

function sheetIn(request: Request): string {
  const charset = charsetOf(request, SHEET_TYPES);
  const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);

  if (WORKBOOK_STARTS.includes(bytes.toString('hex', 0, 4)))
    throw new HttpError('BAD_ENCODING', words('the file is a workbook. Save it as CSV UTF-8, and send that'));

  const csv = decodeStrictly(bytes, charset);
  if (csv !== undefined) return csv;

  const advice = words(
    'the file is not text in {0}. A Chinese Excel saves CSV as gbk, and Unicode text as utf-16. Name the charset, or save it as CSV UTF-8',
    charset,
  );
  throw new HttpError('BAD_ENCODING', advice);
}

export function assignmentEndpoints(services: ScreenServices): Endpoint[] {
  async function assign(form: z.infer<typeof formSchema> & { deviceNo: string }, request: Request): Promise<Counted> {
    const { deviceNo, seen, ...given } = form;
    const codes = await siteCodes(services);

    // Writers of screens take turns, so nothing can change between this look and the save.
    return act(services, async (tx) => {
      const [screen] = await findScreens(tx, { deviceNo });
      const stored = { view: screen?.view, group: screen?.group };

      // Someone whose first answer was lost sends the same again, and that undoes nothing.
      if (seen && !isDeepStrictEqual(stored, seen) && !isDeepStrictEqual(stored, given))
        throw new HttpError('CONFLICT', words('screen {0} has been assigned anew since you looked', deviceNo));

      const fault = codeFaultIn(given.view, codes, stored.view);
      if (fault) throw new HttpError('BAD_REQUEST', fault);

      await saveAssignments(tx, [{ deviceNo, ...given }]);
      await recordAction(tx, actorOf(request), 'assign', assignmentWords({ deviceNo, ...given }));
      return { count: 1 };
    });
  }

  const takeSheet: RequestHandler = async (request, response) => {
    succeed(response, await assignSheet(services, actorOf(request), sheetIn(request)));
  };

  return [
    {
      method: 'post',
      needs: 'operator',
      path: '/admin/api/screens/assignments',
      summary: 'Assign many screens from CSV, all or none. They need not have connected yet.',
      accepts: SHEET_TYPES,
      answer: counted.extend({ added: z.int().describe('How many of them were not registered') }),
      errors: ['BAD_REQUEST', 'BAD_ENCODING', 'TOO_LARGE', 'UNSUPPORTED_MEDIA_TYPE', 'DATABASE_UNAVAILABLE'],
      handlers: [express.raw({ type: () => true, limit: MAX_SHEET_BYTES }), takeSheet],
    },
    json({
      method: 'put',
      needs: 'operator',
      path: SCREEN_PATH,
      summary: 'Give a registered screen its view',
      params: screenParams,
      body: formSchema,
      answer: counted,
      errors: ['CONFLICT', 'DATABASE_UNAVAILABLE'],
      handle: assign,
    }),
  ];
}
