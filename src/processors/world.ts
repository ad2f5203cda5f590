/** Reads ledger entries, and gathers the state that they concern. */
import { instructionsByFlight } from '../rules/apply-flights.js';
import { isAnswer } from '../rules/apply-replies.js';
import { Board } from '../rules/board.js';
import type { CategoryState, World } from '../rules/effects.js';
import { flightLane, referenceLane } from '../rules/lanes.js';
import type { Arrival } from '../rules/outcome.js';
import type { TakenStep } from '../rules/step.js';
import { masterNamedBy } from '../sis/instructions.js';
import { Invalid } from '../sis/invalid.js';
import { invalidMessage, type ReferenceBody, readMessage } from '../sis/message.js';
import type { Db } from '../stores/postgres/connection.js';
import { allFlids, loadTombstones, mastersOf } from '../stores/postgres/flights.js';
import { appliedAfter, type Entry, entriesOf } from '../stores/postgres/ledger.js';
import { lockFreeLanes } from '../stores/postgres/locks.js';
import { loadRecords } from '../stores/postgres/reference.js';
import { lockOpenRequests } from '../stores/postgres/requests.js';
import { type Landmarks, loadLandmarks, trailAfter } from '../stores/postgres/trail.js';
import type { Services } from './services.js';

/** With a `failure`, the text is not read: reading it may be what fails. */
export async function readEntry(entry: Entry, failure?: string): Promise<Arrival> {
  const { seq, mailboxId, receivedAt, type, subtype, raw, bytes, truncated } = entry;
  const unread = failure ?? (truncated ? `the message has ${bytes} bytes, more than MAX_MESSAGE_BYTES` : undefined);
  const message = unread
    ? invalidMessage(type, subtype, new Invalid('TOO_LARGE', unread))
    : await readMessage(raw.toString());

  return { seq, mailboxId, receivedAt, failure, ...message };
}

async function readAgain(tx: Db, seqs: Iterable<number>): Promise<Arrival[]> {
  const arrivals: Arrival[] = [];
  for (const entry of await entriesOf(tx, [...seqs])) arrivals.push(await readEntry(entry));

  return arrivals;
}

const isSnapshot = ({ body }: Arrival): boolean => body.is === 'snapshot';

/** Each flight that the messages name, with the first message that does. */
function namedFlights(arrivals: readonly Arrival[]): Map<string, number> {
  const named = new Map<string, number>();

  for (const { body, seq } of arrivals.toReversed()) {
    for (const flid of instructionsByFlight(body).keys()) named.set(flid, seq);
  }
  return named;
}

/** Empty unless one of the messages runs late. */
async function loadLaterSteps(
  tx: Db,
  arrivals: readonly Arrival[],
  landmarks: Landmarks,
): Promise<World['laterSteps']> {
  const steps = new Map<string, TakenStep[]>();
  const placeable = arrivals.filter(({ seq }) => seq > Math.max(landmarks.lastSnapshotSeq, landmarks.prunedSeq));
  const first = placeable[0]?.seq ?? Infinity;
  if (first > landmarks.lastTrailSeq) return steps;

  const named = placeable.some(isSnapshot) ? undefined : namedFlights(placeable);
  const found = await trailAfter(tx, first - 1, named?.keys());
  const trail = found.filter(({ seq, flid }) => seq >= (named?.get(flid) ?? first));

  const later = await readAgain(tx, new Set(trail.map(({ seq }) => seq)));
  const said = new Map(later.map(({ seq, body }) => [seq, instructionsByFlight(body)]));

  for (const { seq, flid, changes } of trail) {
    const instructions = said.get(seq)?.get(flid);
    if (!instructions) throw new Error(`message ${seq} no longer reads as it did when it changed flight ${flid}`);

    const step: TakenStep = { seq, changes, instructions, fromSnapshot: false };
    if (!steps.get(flid)?.push(step)) steps.set(flid, [step]);
  }
  return steps;
}

/** For each named flight: itself, and every flight that is, was or may become its master. */
async function reachOf(
  tx: Db,
  arrivals: readonly Arrival[],
  later: World['laterSteps'],
): Promise<Map<string, Set<string>>> {
  const reach = new Map([...namedFlights(arrivals).keys()].map((flid) => [flid, new Set([flid])]));
  const add = (flid: string, master: unknown): void => {
    if (typeof master === 'string') reach.get(flid)?.add(master);
  };

  for (const { body } of arrivals) {
    if (body.is === 'changes') for (const each of body.instructions) add(each.flid, masterNamedBy(each));
  }
  for (const [flid, steps] of later) {
    for (const each of steps.flatMap((step) => step.instructions)) add(flid, masterNamedBy(each));
    for (const step of steps) add(flid, step.changes?.MAID?.[0]);
  }
  if (reach.size > 0) for (const [flid, master] of await mastersOf(tx, reach.keys())) add(flid, master);

  return reach;
}

/**
 * A codeshare changes only under its master's lock. Where another worker has that, its messages wait for the next turn.
 */
async function withMastersLocked(
  tx: Db,
  arrivals: readonly Arrival[],
  reach: Map<string, Set<string>>,
): Promise<Arrival[]> {
  const mastersFor = (flid: string): string[] =>
    [...(reach.get(flid) ?? [])].filter((each) => each !== flid).map(flightLane);
  const locked = await lockFreeLanes(tx, [...reach.keys()].flatMap(mastersFor));
  const isFree = (flid: string): boolean => mastersFor(flid).every((lane) => locked.has(lane));

  return arrivals.filter(({ body }) => body.is !== 'changes' || body.instructions.every(({ flid }) => isFree(flid)));
}

async function loadCategories(tx: Db, arrivals: readonly Arrival[]): Promise<World['categories']> {
  const categories = new Map<string, CategoryState>();
  const bodiesOf = (all: readonly Arrival[], code: string): ReferenceBody[] =>
    all.flatMap(({ body }) => (body.is === 'reference' && body.category.code === code ? body : []));

  for (const { body, seq } of arrivals) {
    if (body.is !== 'reference' || categories.has(body.category.code)) continue;

    const { code } = body.category;
    const later = await readAgain(tx, await appliedAfter(tx, referenceLane(code), seq));
    const bodies = bodiesOf([...arrivals, ...later], code);
    const named = bodies.flatMap(({ records }) => records.map((record) => record.code));
    const isWhole = bodies.some(({ action }) => action === 'list');

    categories.set(code, { later, stored: await loadRecords(tx, code, isWhole ? undefined : named) });
  }
  return categories;
}

export interface Gathered {
  /** The messages that can run now. */
  arrivals: readonly Arrival[];
  world: World;
}

/** The caller holds the messages' lanes, or the whole gate for a barrier. */
export async function gatherWorld(
  { settings, zone, flightCache }: Services,
  tx: Db,
  candidates: readonly Arrival[],
  { isBarrier, now }: { isBarrier: boolean; now: number },
): Promise<Gathered> {
  const landmarks = await loadLandmarks(tx);
  const laterSteps = await loadLaterSteps(tx, candidates, landmarks);
  const reach = await reachOf(tx, candidates, laterSteps);
  const arrivals = isBarrier ? candidates : await withMastersLocked(tx, candidates, reach);

  const flids = arrivals.some(isSnapshot)
    ? await allFlids(tx)
    : new Set([...reach.values()].flatMap((each) => [...each]));
  const board = new Board(await flightCache.loadFamilies(tx, flids), await loadTombstones(tx, [...reach.keys()]), zone);
  const hasReplies = arrivals.some((arrival) => isAnswer(arrival) || arrival.body.is === 'error');

  const world: World = {
    ...landmarks,
    now,
    provisionalFlights: settings.PROVISIONAL_FLIGHTS,
    board,
    laterSteps,
    categories: await loadCategories(tx, arrivals),
    requests: hasReplies ? await lockOpenRequests(tx) : [],
  };
  return { arrivals, world };
}
