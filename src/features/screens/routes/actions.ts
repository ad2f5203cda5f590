/** What an operator can do to screens. Each action is recorded in the transaction that carries it out. */
import { randomUUID } from 'node:crypto';
import express, { type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import { NO_HIGHLIGHTS } from '../../../board-client/index.js';
import { actorOf, charsetOf, type Endpoint, found, json, sentence } from '../../../http/endpoint.js';
import { HttpError, succeed } from '../../../http/errors.js';
import { refuseInShadow } from '../../../rules/refusal.js';
import { plainText } from '../../../rules/spelling.js';
import { NOT_A_TIME, timeSpanOf } from '../../../rules/time-span.js';
import { decodeStrictly } from '../../../sis/encoding.js';
import { recordAction } from '../../../stores/postgres/actions.js';
import { type Db, databaseNow } from '../../../stores/postgres/connection.js';
import { loadRecords } from '../../../stores/postgres/reference.js';
import { verbatim, type Words } from '../../../texts/words.js';
import { shortText } from '../../displays/rules/view.js';
import type { ScreenServices } from '../index.js';
import type { CommandType, Content } from '../rules/protocol.js';
import { type Assignment, assignmentSchema, deviceNoSchema } from '../rules/screen.js';
import { assignmentsIn } from '../rules/sheet.js';
import { issueCommands } from '../stores/commands.js';
import { runningNotices } from '../stores/history.js';
import { changeScreens, loadScreens, markRetired, type ScreenRow, saveAssignments } from '../stores/register.js';
import { words } from '../texts.js';

const SHEET_TYPES: readonly string[] = ['text/csv', 'text/tab-separated-values', 'text/plain'];
const MAX_SHEET_BYTES = 2 * 1024 * 1024;

export const SCREEN_PATH = '/admin/api/screens/:deviceNo';
export const screenParams = z.object({ deviceNo: deviceNoSchema });

const noticeSchema = z.strictObject({
  text: sentence,
  until: shortText.describe("A day, to its end, or a time. With no offset, it is the airport's."),
});

/** Nothing goes to every screen only because a group was left out. */
const noticeForManySchema = noticeSchema
  .extend({ group: shortText.optional(), all: z.boolean().optional().describe('Unassigned screens too') })
  .refine(
    ({ group, all }) => (group === undefined) === (all === true),
    words('give either a group, or all: true').encoded,
  );

const counted = z.object({ count: z.int().describe('How many screens') });

type Counted = z.infer<typeof counted>;
type Recipients = { deviceNo: string } | { group: string } | { all: true };

/** Refuses the call if there is none. */
export async function findScreens(db: Db, to: Recipients): Promise<ScreenRow[]> {
  if ('deviceNo' in to) return [found((await loadScreens(db, to.deviceNo))[0], words('screen {0}', to.deviceNo))];

  const all = await loadScreens(db);
  const screens = 'all' in to ? all : all.filter(({ group }) => plainText(group ?? '') === plainText(to.group));

  found(screens[0], 'all' in to ? words('registered screen') : words('screen in the group {0}', to.group));
  return screens;
}

function nameOf(to: Recipients): Words {
  if ('all' in to) return words('all screens');

  return verbatim('group' in to ? to.group : to.deviceNo);
}

/** Afterwards it wakes the leading poller, which does the sending. */
async function act<T>({ postgres, signals }: ScreenServices, work: (tx: Db) => Promise<T>): Promise<T> {
  const result = await changeScreens(postgres, work);

  signals.send('screens');
  return result;
}

/** A sheet may name screens that have not connected yet. `added` says how many it did. */
export async function assignSheet(
  services: ScreenServices,
  actor: Words,
  csv: string,
): Promise<Counted & { added: number }> {
  const { postgres, liveFlights } = services;
  await liveFlights.refresh().catch(() => {});

  const codesOf = async (category: string, field: 'gates' | 'counters' | 'carousels'): Promise<Set<string>> => {
    const records = await loadRecords(postgres.db, category);
    return new Set([...records.keys(), ...liveFlights.all().flatMap(({ row }) => row[field])]);
  };

  const assignments = assignmentsIn(csv, {
    deviceNo: new Set((await loadScreens(postgres.db)).map(({ deviceNo }) => deviceNo)),
    gate: await codesOf('GLST', 'gates'),
    counter: await codesOf('CLST', 'counters'),
    carousel: await codesOf('BLST', 'carousels'),
  });

  return act(services, async (tx) => {
    await recordAction(tx, actor, 'assign', verbatim(assignments.map(({ deviceNo }) => deviceNo).join(', ')));
    return { count: assignments.length, added: await saveAssignments(tx, assignments) };
  });
}

export function screenActionEndpoints(services: ScreenServices): Endpoint[] {
  const { postgres, screenStates, settings, zone } = services;

  function issue(tx: Db, deviceNos: readonly string[], type: CommandType, body: Content['body']): Promise<void> {
    const content = { id: randomUUID(), body, versions: {} };

    return issueCommands(tx, screenStates, type, new Map(deviceNos.map((deviceNo) => [deviceNo, content])));
  }

  /** Sends an operator's command of any type. It is recorded under the type's name. */
  function send<Type extends CommandType>(
    request: Request,
    to: Recipients,
    type: Type,
    body: Content<Type>['body'],
  ): Promise<Counted> {
    refuseInShadow(settings);

    const detail = 'text' in body ? words('to {0}: "{1}"', nameOf(to), body.text) : nameOf(to);

    return act(services, async (tx) => {
      const screens = await findScreens(tx, to);

      await recordAction(tx, actorOf(request), type, detail);
      await issue(
        tx,
        screens.map(({ deviceNo }) => deviceNo),
        type,
        body,
      );
      return { count: screens.length };
    });
  }

  async function notify(request: Request, to: Recipients, notice: z.infer<typeof noticeSchema>): Promise<Counted> {
    const badTime = (fault: Words): HttpError => new HttpError('BAD_REQUEST', words('{0}: {1}', words('until'), fault));
    const end = timeSpanOf(notice.until, zone.name)?.deadline;
    if (end === undefined) throw badTime(NOT_A_TIME);
    if (end <= (await databaseNow(postgres.db))) throw badTime(words('is in the past'));

    return send(request, to, 'notice', { text: notice.text, until: zone.isoOfInstant(end) });
  }

  /** Only on the screens that still have it, so that a later notice of someone else's stays. */
  function endNotice({ noticeId }: { noticeId: string }, request: Request): Promise<Counted> {
    refuseInShadow(settings);

    return act(services, async (tx) => {
      const notices = await runningNotices(tx);
      const { text, deviceNos } = found(
        notices.find((notice) => notice.noticeId === noticeId.toLowerCase()),
        words('such notice on any screen: it has ended, or was replaced'),
      );
      const until = zone.isoOfInstant(await databaseNow(tx));

      await recordAction(tx, actorOf(request), 'end notice', verbatim(text));
      await issue(tx, deviceNos, 'notice', { text: '', until });
      return { count: deviceNos.length };
    });
  }

  function assign({ deviceNo, ...given }: Assignment, request: Request): Promise<Counted> {
    return act(services, async (tx) => {
      await findScreens(tx, { deviceNo });
      await saveAssignments(tx, [{ deviceNo, ...given }]);
      await recordAction(tx, actorOf(request), 'assign', verbatim(`${deviceNo} ${JSON.stringify(given)}`));
      return { count: 1 };
    });
  }

  /** It is sent an empty show, or it would go on showing its last flights. */
  function retire({ deviceNo }: { deviceNo: string }, request: Request): Promise<Counted> {
    return act(services, async (tx) => {
      const screens = await findScreens(tx, { deviceNo });

      await markRetired(tx, deviceNo);
      await recordAction(tx, actorOf(request), 'retire', verbatim(deviceNo));
      if (screens[0]?.view) await issue(tx, [deviceNo], 'show', { flights: [], view: null, highlights: NO_HIGHLIGHTS });
      return { count: 1 };
    });
  }

  const takeSheet: RequestHandler = async (request, response) => {
    const charset = charsetOf(request, SHEET_TYPES);
    const csv = decodeStrictly(Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0), charset);

    if (csv === undefined) {
      const advice = words(
        'the file is not text in {0}. A Chinese Excel saves CSV as gbk, and Unicode text as utf-16. Name the charset, or save it as CSV UTF-8',
        charset,
      );
      throw new HttpError('BAD_ENCODING', advice);
    }
    succeed(response, await assignSheet(services, actorOf(request), csv));
  };

  const sending = {
    method: 'post',
    answer: counted,
    errors: ['NOT_FOUND', 'SHADOW', 'DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
  } as const;

  return [
    {
      method: 'post',
      path: '/admin/api/screens/assignments',
      summary: 'Assign many screens from CSV, all or none. They need not have connected yet.',
      accepts: SHEET_TYPES,
      answer: counted.extend({ added: z.int().describe('How many of them were not registered') }),
      errors: ['BAD_REQUEST', 'BAD_ENCODING', 'TOO_LARGE', 'UNSUPPORTED_MEDIA_TYPE', 'DATABASE_UNAVAILABLE'],
      handlers: [express.raw({ type: () => true, limit: MAX_SHEET_BYTES }), takeSheet],
    },
    json({
      ...sending,
      path: '/admin/api/screens/notice',
      summary: 'Send a notice to a group of screens, or to all',
      body: noticeForManySchema,
      handle: ({ group, all, ...notice }, request) => notify(request, group ? { group } : { all: true }, notice),
    }),
    json({
      ...sending,
      method: 'delete',
      path: '/admin/api/screens/notice/:noticeId',
      summary: 'End a notice, on every screen that has it',
      params: z.object({ noticeId: z.uuid() }),
      handle: endNotice,
    }),
    json({
      ...sending,
      path: `${SCREEN_PATH}/notice`,
      summary: 'Send a notice to one screen',
      params: screenParams,
      body: noticeSchema,
      handle: ({ deviceNo, ...notice }, request) => notify(request, { deviceNo }, notice),
    }),
    json({
      method: 'put',
      path: SCREEN_PATH,
      summary: 'Give a registered screen its view',
      params: screenParams,
      body: assignmentSchema,
      answer: counted,
      errors: ['DATABASE_UNAVAILABLE'],
      handle: assign,
    }),
    json({
      method: 'delete',
      path: SCREEN_PATH,
      summary: 'Retire a screen. If it is still there, it registers again, unassigned.',
      params: screenParams,
      answer: counted,
      errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
      handle: retire,
    }),
  ];
}
