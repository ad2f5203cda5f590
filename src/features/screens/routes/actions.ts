/** Sending notices to screens, and retiring them. Each action is recorded in the transaction that carries it out. */
import { randomUUID } from 'node:crypto';
import type { Request } from 'express';
import { z } from 'zod';
import { NO_HIGHLIGHTS } from '../../../board-client/index.js';
import { actorOf } from '../../../http/callers.js';
import { type Endpoint, found, json, sentence } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { refuseInShadow } from '../../../rules/refusal.js';
import { plainText } from '../../../rules/spelling.js';
import { NOT_A_TIME, timeSpanOf } from '../../../rules/time-span.js';
import { recordAction } from '../../../stores/postgres/actions.js';
import { type Db, databaseNow } from '../../../stores/postgres/connection.js';
import { verbatim, type Words } from '../../../texts/words.js';
import { shortText } from '../../displays/rules/view.js';
import type { ScreenServices } from '../index.js';
import type { CommandType, Content } from '../rules/protocol.js';
import { deviceNoSchema } from '../rules/screen.js';
import { issueCommands } from '../stores/commands.js';
import { runningNotices } from '../stores/history.js';
import { changeScreens, loadScreens, markRetired, type ScreenRow } from '../stores/register.js';
import { words } from '../texts.js';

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

export const counted = z.object({ count: z.int().describe('How many screens') });

export type Counted = z.infer<typeof counted>;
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
export async function act<T>({ postgres, signals }: ScreenServices, work: (tx: Db) => Promise<T>): Promise<T> {
  const result = await changeScreens(postgres, work);

  signals.send('screens');
  return result;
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

  const sending = {
    method: 'post',
    needs: 'operator',
    answer: counted,
    errors: ['NOT_FOUND', 'SHADOW', 'DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
  } as const;

  return [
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
      method: 'delete',
      path: SCREEN_PATH,
      needs: 'operator',
      summary: 'Retire a screen. If it is still there, it registers again, unassigned.',
      params: screenParams,
      answer: counted,
      errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
      handle: retire,
    }),
  ];
}
