/** Correcting one tag of a flight. The correction goes through the mailbox, and takes its place there like any message. */

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { actorOf } from '../../../http/callers.js';
import { type Endpoint, found, json, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { messageSender } from '../../../operations/send-message.js';
import { type Flight, isLive, masterOf } from '../../../rules/flight.js';
import { flightLane } from '../../../rules/lanes.js';
import type { Profile } from '../../../rules/profile.js';
import { WorkingFlights } from '../../../rules/working-flights.js';
import { UTF8 } from '../../../sis/encoding.js';
import { type FlightTag, type TagValue, textOf } from '../../../sis/tags.js';
import { noteAction } from '../../../stores/postgres/actions.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { loadFlights } from '../../../stores/postgres/flights.js';
import { busyLanes } from '../../../stores/postgres/ledger.js';
import { findMessage } from '../../../stores/postgres/messages.js';
import { loadFigures } from '../../../stores/postgres/pipeline-figures.js';
import { excerpt, type Value, Words } from '../../../texts/words.js';
import { Clock } from '../../displays/rules/clock.js';
import type { ConsoleServices } from '../index.js';
import { unknownCodesIn } from '../names.js';
import { type Correction, changeWords, correctionOf } from '../rules/correction.js';
import { VISIBILITIES, visibilityOf } from '../rules/visibility.js';
import { words } from '../texts.js';

const plainItem = z.record(z.string(), z.string());
const item = z.record(z.string(), z.union([z.string(), z.array(plainItem)]));
const valueSchema: z.ZodType<TagValue | null> = z.union([z.string(), item, z.array(item)]).nullable();

const editSchema = z.strictObject({
  tag: typedText.describe("Any tag but FLID, the site's own included"),
  before: valueSchema.describe('The value that was edited. If the flight has another by now, the edit is refused.'),
  value: valueSchema.describe('The whole new value. Null clears it. A time may be given as 2027-01-14T08:30.'),
});

type Edit = z.infer<typeof editSchema>;

export const previewSchema = z.object({
  after: valueSchema,
  xml: z.string(),
  standing: z.enum(VISIBILITIES).describe('Whether the flight will be on the boards'),
  unknownCodes: z.array(z.string()).describe('Those that the reference data lacks'),
});
export const sentSchema = z.object({ id: z.int().describe('The mailbox id') });

const CHANGED_MEANWHILE = new HttpError('CONFLICT', words('this value has changed meanwhile; look at it again'));

const PATIENCE_MS = 3000;
const LOOK_EVERY_MS = 50;

/** Waits a moment for all that the mailbox now has for the flight to be applied. False if that takes too long. */
async function isUpToDate({ mailbox, postgres: { db } }: ConsoleServices, flid: string): Promise<boolean> {
  const { lastId } = await mailbox.moment();

  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(LOOK_EVERY_MS)) {
    const { head } = await loadFigures(db, []);
    if (head >= lastId && (await busyLanes(db, [flightLane(flid)])).size === 0) return true;
  }
  return false;
}

/** Whether another message came first. False too if we cannot tell in time: the message's own state then says. */
async function wasTooLate(services: ConsoleServices, flid: string, id: number): Promise<boolean> {
  if (!(await isUpToDate(services, flid))) return false;

  return (await findMessage(services.postgres.db, id, undefined))?.code === 'VALUE_CHANGED';
}

type CheckedEdit = Correction & { flight: Flight; tag: FlightTag; profile: Profile };

/** Throws if the edit must not be sent. */
async function check(services: ConsoleServices, flid: string, edit: Edit): Promise<CheckedEdit> {
  const { db } = services.postgres;
  const profile = await services.profileCache.present(db);
  const tag = edit.tag === 'FLID' ? undefined : profile.tags.get(edit.tag);
  if (!tag) throw new HttpError('BAD_REQUEST', words('{0} is no tag that can be corrected', excerpt(edit.tag)));

  // The operator has not seen what is still waiting, and the correction would wait behind it.
  if (!(await isUpToDate(services, flid))) {
    throw new HttpError('CONFLICT', words('earlier messages are still waiting; try again once they are applied'));
  }

  const flight = found((await loadFlights(db, [flid])).find(isLive), words('live flight {0}', flid));
  if (!isDeepStrictEqual(flight.content[edit.tag] ?? null, edit.before)) throw CHANGED_MEANWHILE;

  const local = services.zone.localOfInstant(await databaseNow(db));
  const correction = await correctionOf(flight, tag, edit.value, local, profile.tags);
  if (correction instanceof Words) throw new HttpError('BAD_REQUEST', correction);

  return { ...correction, flight, tag, profile };
}

export function correctionEndpoints(services: ConsoleServices): Endpoint[] {
  const { db } = services.postgres;
  const sender = messageSender(services);
  const editing = {
    method: 'post',
    needs: 'operator',
    params: z.object({ flid: typedText }),
    body: editSchema,
  } as const;

  return [
    json({
      ...editing,
      path: '/admin/api/flights/:flid/correction/preview',
      summary: 'What a correction would change, and its XML. Nothing is sent.',
      answer: previewSchema,
      errors: ['CONFLICT', 'DATABASE_UNAVAILABLE', 'MAILBOX_UNAVAILABLE'],
      async handle({ flid, ...edit }) {
        const { flight, after, xml, profile } = await check(services, flid, edit);
        const changed = { ...flight, content: { ...flight.content, [edit.tag]: after ?? undefined } };
        const masters = await loadFlights(db, [masterOf(changed) ?? []].flat());
        const working = new WorkingFlights([...masters, changed], [], services.zone);

        const clock = new Clock(services.zone, await databaseNow(db));
        const standing = visibilityOf(changed, working, undefined, profile.terms, clock);
        return { after, xml, standing, unknownCodes: await unknownCodesIn(db, { [edit.tag]: after }) };
      },
    }),
    json({
      ...editing,
      path: '/admin/api/flights/:flid/correction',
      summary: 'Put a correction into the mailbox. It applies only if no other message changes the value first.',
      answer: sentSchema,
      errors: ['CONFLICT', 'SHADOW', 'BAD_ENCODING', 'DATABASE_UNAVAILABLE', 'MAILBOX_UNAVAILABLE'],
      async handle({ flid, ...edit }, request) {
        const { flight, tag, xml, after } = await check(services, flid, edit);
        const id = await sender.send(Buffer.from(xml), UTF8);
        const name = `${textOf(flight.content, 'FLNO')} (${flid})`;

        const record = (what: Value): Promise<void> =>
          noteAction(db, actorOf(request), 'correct', words('flight {0}, message {1}: {2}', name, id, what));

        await record(changeWords(tag, edit.before, after));
        if (!(await wasTooLate(services, flid, id).catch(() => false))) return { id };

        await record(words('not applied, as another message changed the value first'));
        throw CHANGED_MEANWHILE;
      },
    }),
  ];
}
