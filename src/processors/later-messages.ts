/** For messages that run late: what has run since, and must be taken into account. */
import { instructionsByFlight } from '../rules/apply-flights.js';
import type { CategoryState, TrailEntry, World } from '../rules/effects.js';
import { referenceLane } from '../rules/lanes.js';
import type { Arrival } from '../rules/outcome.js';
import type { TakenStep } from '../rules/step.js';
import { kindOf } from '../sis/kinds.js';
import type { ReferenceBody } from '../sis/message.js';
import type { Db } from '../stores/postgres/connection.js';
import { appliedAfter } from '../stores/postgres/ledger.js';
import { loadRecords } from '../stores/postgres/reference.js';
import { countTrailFrom, trailAfter, trailFrom } from '../stores/postgres/trail.js';
import { readAgain } from './read-entry.js';

/** A group runs no more steps again than this, unless one flight alone has more. */
const MAX_LATER_STEPS = 5000;

export const isSnapshot = ({ body }: Arrival): boolean => body.is === 'snapshot';

/** Each flight that the messages name, with the first message that does. */
export function namedFlights(arrivals: readonly Arrival[]): Map<string, number> {
  const named = new Map<string, number>();

  for (const { body, seq } of arrivals.toReversed()) {
    for (const flid of instructionsByFlight(body).keys()) named.set(flid, seq);
  }
  return named;
}

export interface LaterSteps {
  steps: World['laterSteps'];
  /** Flights whose steps did not fit. Their messages wait for the next group. */
  postponed: Set<string>;
}

async function withInstructions(tx: Db, trail: readonly TrailEntry[]): Promise<World['laterSteps']> {
  const bySeq = new Map<number, TrailEntry[]>();
  for (const entry of trail) if (!bySeq.get(entry.seq)?.push(entry)) bySeq.set(entry.seq, [entry]);

  const steps = new Map<string, TakenStep[]>();
  for await (const { seq, body } of readAgain(tx, [...bySeq.keys()])) {
    const said = instructionsByFlight(body);

    for (const { flid, changes } of bySeq.get(seq) ?? []) {
      const instructions = said.get(flid);
      if (!instructions) throw new Error(`message ${seq} no longer reads as it did when it changed flight ${flid}`);

      const step: TakenStep = { seq, changes, instructions, fromSnapshot: false };
      if (!steps.get(flid)?.push(step)) steps.set(flid, [step]);
    }
  }
  return steps;
}

/** Empty unless one of the messages runs late. A barrier is one message, so none of its flights is postponed. */
export async function loadLaterSteps(
  tx: Db,
  arrivals: readonly Arrival[],
  { lastTrailSeq, isBarrier }: { lastTrailSeq: number; isBarrier: boolean },
): Promise<LaterSteps> {
  const postponed = new Set<string>();
  const [first] = arrivals;
  if (!first || first.seq > lastTrailSeq) return { steps: new Map(), postponed };
  if (isSnapshot(first)) return { steps: await withInstructions(tx, await trailAfter(tx, first.seq - 1)), postponed };

  const chosen = new Map<string, number>();
  let total = 0;

  for (const { flid, seq, count } of await countTrailFrom(tx, namedFlights(arrivals))) {
    total += count;
    if (isBarrier || chosen.size === 0 || total <= MAX_LATER_STEPS) chosen.set(flid, seq);
    else postponed.add(flid);
  }
  return { steps: await withInstructions(tx, chosen.size > 0 ? await trailFrom(tx, chosen) : []), postponed };
}

type ReferenceMessage = Pick<Arrival, 'seq'> & ReferenceBody;

/** A later full list settles everything before it, so nothing before that is read or loaded. */
async function loadCategory(tx: Db, code: string, messages: readonly ReferenceMessage[]): Promise<CategoryState> {
  const later = await appliedAfter(tx, referenceLane(code), messages[0]?.seq ?? 0);
  const lastList = later.findLast(({ subtype }) => {
    const kind = kindOf(code, subtype);
    return kind.is === 'reference' && kind.action === 'list';
  });

  const lastListSeq = lastList?.seq ?? 0;
  const placeable = messages.filter(({ seq }) => seq > lastListSeq);
  const laterSeqs = later.map(({ seq }) => seq).filter((seq) => seq > (placeable[0]?.seq ?? Infinity));
  const lastNamedBy = new Map<string, number>();

  for await (const { seq, body } of readAgain(tx, laterSeqs)) {
    if (body.is === 'reference') for (const record of body.records) lastNamedBy.set(record.code, seq);
  }

  const named = placeable.flatMap(({ records }) => records.map((record) => record.code));
  const isWhole = placeable.some(({ action }) => action === 'list');

  return { lastListSeq, lastNamedBy, stored: await loadRecords(tx, code, isWhole ? undefined : named) };
}

export async function loadCategories(tx: Db, arrivals: readonly Arrival[]): Promise<World['categories']> {
  const messages = arrivals.flatMap(({ seq, body }) => (body.is === 'reference' ? { seq, ...body } : []));
  const categories = new Map<string, CategoryState>();

  for (const code of new Set(messages.map(({ category }) => category.code))) {
    const own = messages.filter(({ category }) => category.code === code);
    categories.set(code, await loadCategory(tx, code, own));
  }
  return categories;
}
