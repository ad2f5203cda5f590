/** Correcting one tag of a flight. The correction goes through the mailbox, and takes its place there like any message. */

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { actorOf } from '../../../http/context.js';
import { type Endpoint, found, json, typedText } from '../../../http/endpoint.js';
import { HttpError } from '../../../http/errors.js';
import { sendMessage } from '../../../operations/send-message.js';
import { type Flight, isLive, masterOf } from '../../../rules/flight.js';
import { flightLane } from '../../../rules/lanes.js';
import { WorkingFlights } from '../../../rules/working-flights.js';
import { UTF8 } from '../../../sis/encoding.js';
import { FLIGHT_TAGS, type TagValue, textOf } from '../../../sis/tags.js';
import { recordAction } from '../../../stores/postgres/actions.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { loadFlights } from '../../../stores/postgres/flights.js';
import { busyLanes } from '../../../stores/postgres/ledger.js';
import { loadFigures } from '../../../stores/postgres/pipeline-figures.js';
import { verbatim, Words } from '../../../texts/words.js';
import type { ConsoleServices } from '../index.js';
import { unknownCodesIn } from '../names.js';
import { type Correction, changeText, correctionOf } from '../rules/correction.js';
import { STANDINGS, type Standing, standingOf } from '../rules/standing.js';
import { words } from '../texts.js';

const TAGS = FLIGHT_TAGS.filter(({ name }) => name !== 'FLID');

const plainItem = z.record(z.string(), z.string());
const item = z.record(z.string(), z.union([z.string(), z.array(plainItem)]));
const valueSchema: z.ZodType<TagValue | null> = z.union([z.string(), item, z.array(item)]).nullable();

const editSchema = z.strictObject({
  tag: z.enum(TAGS.map(({ name }) => name)),
  before: valueSchema.describe('The value that was edited. If the flight has another by now, the edit is refused.'),
  value: valueSchema.describe('The whole new value. Null clears it. A time may be given as 2027-01-14T08:30.'),
});

export const previewSchema = z.object({
  after: valueSchema,
  xml: z.string(),
  standing: z.enum(STANDINGS).describe('Whether the flight will be on the boards'),
  unknownCodes: z.array(z.string()).describe('Those that the reference data lacks'),
});
export const sentSchema = z.object({ id: z.int().describe('The mailbox id') });

const PATIENCE_MS = 3000;
const LOOK_EVERY_MS = 50;

/** Whether the flight has all that is in the mailbox now, or gets it within a moment. */
export async function isUpToDate({ mailbox, postgres: { db } }: ConsoleServices, flid: string): Promise<boolean> {
  const { lastId } = await mailbox.moment();

  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(LOOK_EVERY_MS)) {
    const { head } = await loadFigures(db, []);
    if (head >= lastId && (await busyLanes(db, [flightLane(flid)])).size === 0) return true;
  }
  return false;
}

/** Whether a flight would be on the boards, if it were like this. */
export async function standingIf({ postgres: { db }, zone }: ConsoleServices, flight: Flight): Promise<Standing> {
  const masters = await loadFlights(db, [masterOf(flight) ?? []].flat());

  return standingOf(flight, new WorkingFlights([...masters, flight], [], zone), undefined, await databaseNow(db));
}

async function check(
  services: ConsoleServices,
  flid: string,
  edit: z.infer<typeof editSchema>,
): Promise<Correction & { flight: Flight }> {
  const {
    postgres: { db },
    zone,
  } = services;

  // A list is sent whole, so a change to it that we have yet to apply would be overwritten unseen.
  if (!(await isUpToDate(services, flid))) {
    throw new HttpError('CONFLICT', words('earlier messages are still waiting; try again once they are applied'));
  }

  const flight = found((await loadFlights(db, [flid])).find(isLive), words('live flight {0}', flid));
  if (!isDeepStrictEqual(flight.content[edit.tag] ?? null, edit.before)) {
    throw new HttpError('CONFLICT', words('this value has changed meanwhile; look at it again'));
  }

  const tag = found(
    TAGS.find(({ name }) => name === edit.tag),
    verbatim(edit.tag),
  );
  const correction = await correctionOf(flight, tag, edit.value, zone.localOfInstant(await databaseNow(db)));
  if (correction instanceof Words) throw new HttpError('BAD_REQUEST', correction);

  return { ...correction, flight };
}

async function preview(
  services: ConsoleServices,
  flid: string,
  edit: z.infer<typeof editSchema>,
): Promise<z.infer<typeof previewSchema>> {
  const { flight, after, xml } = await check(services, flid, edit);
  const changed = { ...flight, content: { ...flight.content, [edit.tag]: after ?? undefined } };

  return {
    after,
    xml,
    standing: await standingIf(services, changed),
    unknownCodes: await unknownCodesIn(services.postgres.db, { [edit.tag]: after }),
  };
}

export function correctionEndpoints(services: ConsoleServices): Endpoint[] {
  const editing = { method: 'post', params: z.object({ flid: typedText }), body: editSchema } as const;

  return [
    json({
      ...editing,
      path: '/admin/api/flights/:flid/correction/preview',
      summary: 'What a correction would change, and its XML. Nothing is sent.',
      answer: previewSchema,
      errors: ['CONFLICT', 'DATABASE_UNAVAILABLE', 'MAILBOX_UNAVAILABLE'],
      handle: ({ flid, ...edit }) => preview(services, flid, edit),
    }),
    json({
      ...editing,
      path: '/admin/api/flights/:flid/correction',
      summary: 'Put a correction into the mailbox',
      answer: sentSchema,
      errors: ['CONFLICT', 'SHADOW', 'BAD_ENCODING', 'DATABASE_UNAVAILABLE', 'MAILBOX_UNAVAILABLE'],
      async handle({ flid, ...edit }, request) {
        const { flight, xml, after } = await check(services, flid, edit);
        const id = await sendMessage(services, Buffer.from(xml), UTF8);
        const change = changeText(edit.tag, edit.before, after);
        const name = `${textOf(flight.content, 'FLNO')} (${flid})`;

        // The message is in the mailbox, so the caller must not be told that it failed.
        await recordAction(
          services.postgres.db,
          actorOf(request),
          'correct',
          words('flight {0}, message {1}: {2}', name, id, change),
        ).catch((error: unknown) =>
          services.log.warn({ error, mailboxId: id }, 'a correction was sent, and not recorded'),
        );
        return { id };
      },
    }),
  ];
}
