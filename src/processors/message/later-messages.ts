/** For messages that run late: what has run since, and must be taken into account. */

import { instructionsByFlight } from '../../rules/apply-flights.js';
import type { CategoryState, GroupState, TrailEntry } from '../../rules/effects.js';
import { referenceLane } from '../../rules/lanes.js';
import type { Message } from '../../rules/message.js';
import type { Profile } from '../../rules/profile.js';
import { type AppliedSnapshot, type TakenStep, withSnapshots } from '../../rules/step.js';
import { groupBy } from '../../sis/group-by.js';
import type { Instruction } from '../../sis/instructions.js';
import { kindOf, type ReferenceBody } from '../../sis/message.js';
import type { Db } from '../../stores/postgres/connection.js';
import { liveFlids } from '../../stores/postgres/flights.js';
import { appliedAfter } from '../../stores/postgres/ledger.js';
import { loadRecords } from '../../stores/postgres/reference.js';
import { snapshotsFrom } from '../../stores/postgres/snapshots.js';
import { countTrailFrom, trailAfter, trailFrom } from '../../stores/postgres/trail.js';
import { readAgain, readRecordsAgain } from './read.js';

/** The most later steps that a group runs again. A single flight may exceed it. */
const MAX_LATER_STEPS = 5000;

export const isSnapshot = ({ body }: Message): boolean => body.is === 'snapshot';

/** Each flight that the messages name, with the first message that does. */
export function namedFlights(messages: readonly Message[]): Map<string, number> {
  const named = new Map<string, number>();

  for (const { body, seq } of messages.toReversed()) {
    for (const flid of (body.is === 'snapshot' ? body.records : instructionsByFlight(body)).keys())
      named.set(flid, seq);
  }
  return named;
}

export interface LaterSteps {
  steps: GroupState['laterSteps'];
  /** Flights whose steps did not fit. Their messages wait for the next group. */
  postponed: Set<string>;
}

async function withInstructions(
  tx: Db,
  trail: readonly TrailEntry[],
  snapshots: readonly AppliedSnapshot[],
  profile: Profile,
): Promise<GroupState['laterSteps']> {
  const bySeq = groupBy(trail, ({ seq }) => seq);
  const steps: (TakenStep & { flid: string })[] = [];

  const add = ({ seq, flid, changes }: TrailEntry, instructions: Instruction[]): void => {
    steps.push({ seq, flid, changes, instructions, fromSnapshot: false });
  };

  for (const { seq } of snapshots) {
    for (const entry of bySeq.get(seq) ?? []) add(entry, []);
    bySeq.delete(seq);
  }
  for await (const { seq, body } of readAgain(tx, [...bySeq.keys()], profile)) {
    const said = instructionsByFlight(body);

    for (const entry of bySeq.get(seq) ?? []) {
      const instructions = said.get(entry.flid);
      if (!instructions) throw new Error(`message ${seq} no longer reads as it did for flight ${entry.flid}`);
      add(entry, instructions);
    }
  }
  return groupBy(steps, ({ flid }) => flid);
}

/** Each flight's steps from its own message on. `firstSeq` is the lowest of those. */
async function stepsFrom(
  tx: Db,
  firstSeq: number,
  firstSeqs: ReadonlyMap<string, number>,
  trail: readonly TrailEntry[],
  profile: Profile,
): Promise<GroupState['laterSteps']> {
  const snapshots: AppliedSnapshot[] = [];

  for (const { seq, removesOnly } of await snapshotsFrom(tx, firstSeq)) {
    const records = await readRecordsAgain(tx, seq, profile, (flid) => seq >= (firstSeqs.get(flid) ?? Infinity));
    snapshots.push({ seq, records, removesOnly: removesOnly && new Set(removesOnly) });
  }

  const ownSteps = await withInstructions(tx, trail, snapshots, profile);
  const steps = new Map<string, TakenStep[]>();

  for (const [flid, from] of firstSeqs) {
    const since = snapshots.filter(({ seq }) => seq >= from);
    const all = withSnapshots(flid, ownSteps.get(flid) ?? [], since);
    if (all.length > 0) steps.set(flid, all);
  }
  return steps;
}

/** Empty unless one of the messages runs late. A barrier is one message, so none of its flights is postponed. */
export async function loadLaterSteps(
  tx: Db,
  messages: readonly Message[],
  { lastTrailSeq, isBarrier, profile }: { lastTrailSeq: number; isBarrier: boolean; profile: Profile },
): Promise<LaterSteps> {
  const postponed = new Set<string>();
  const [first] = messages;
  if (!first || first.seq > lastTrailSeq) return { steps: new Map(), postponed };

  const named = namedFlights(messages);
  if (isSnapshot(first)) {
    // A flight that was live at the snapshot's place is live now, or has its removal in the trail since.
    const since = await trailAfter(tx, first.seq - 1);
    for (const flid of await liveFlids(tx)) named.set(flid, first.seq);
    for (const { flid, changes } of since) if (changes) named.set(flid, first.seq);

    return { steps: await stepsFrom(tx, first.seq, named, since, profile), postponed };
  }

  const chosen = new Map<string, number>();
  let total = 0;

  for (const { flid, seq, count } of await countTrailFrom(tx, named)) {
    total += count;
    if (isBarrier || chosen.size === 0 || total <= MAX_LATER_STEPS) chosen.set(flid, seq);
    else postponed.add(flid);
  }
  for (const flid of postponed) named.delete(flid);

  const firstSeq = messages.find(({ body }) => body.is === 'changes')?.seq ?? lastTrailSeq + 1;
  const trail = chosen.size > 0 ? await trailFrom(tx, chosen) : [];

  return { steps: await stepsFrom(tx, firstSeq, named, trail, profile), postponed };
}

type ReferenceMessage = Pick<Message, 'seq'> & ReferenceBody;

/** A later full list settles everything before it, so nothing before that is read or loaded. */
async function loadCategory(
  tx: Db,
  code: string,
  firstSeq: number,
  messages: readonly ReferenceMessage[],
  profile: Profile,
): Promise<CategoryState> {
  const later = await appliedAfter(tx, referenceLane(code), firstSeq);
  const lastList = later.findLast(({ subtype }) => {
    const kind = kindOf(code, subtype);
    return kind.is === 'reference' && kind.action === 'list';
  });

  const lastListSeq = lastList?.seq ?? 0;
  const placeable = messages.filter(({ seq }) => seq > lastListSeq);
  const laterSeqs = later.map(({ seq }) => seq).filter((seq) => seq > (placeable[0]?.seq ?? Infinity));
  const lastNamedBy = new Map<string, number>();

  for await (const { seq, body } of readAgain(tx, laterSeqs, profile)) {
    if (body.is === 'reference') for (const record of body.records) lastNamedBy.set(record.code, seq);
  }

  const named = placeable.flatMap(({ records }) => records.map((record) => record.code));
  const isWhole = placeable.some(({ action }) => action === 'list');

  return { lastListSeq, lastNamedBy, stored: await loadRecords(tx, code, isWhole ? undefined : named) };
}

/** An invalid message changes nothing, but its category is loaded too: a later list makes its alert needless. */
export async function loadCategories(
  tx: Db,
  messages: readonly Message[],
  profile: Profile,
): Promise<GroupState['categories']> {
  const references = messages.filter(({ type, subtype }) => kindOf(type, subtype).is === 'reference');
  const categories = new Map<string, CategoryState>();

  for (const [code, all] of groupBy(references, ({ type }) => type)) {
    const valid = all.flatMap(({ seq, body }) => (body.is === 'reference' ? { seq, ...body } : []));
    categories.set(code, await loadCategory(tx, code, all[0]?.seq ?? 0, valid, profile));
  }
  return categories;
}
