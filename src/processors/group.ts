/** One group of messages in one transaction: lock, read, apply, save. */
import { applyMessages } from '../rules/apply.js';
import type { Board } from '../rules/board.js';
import type { Effects } from '../rules/effects.js';
import { fitGroup, MAX_FAILURES_ALONE, type Turn } from '../rules/lanes.js';
import type { Arrival } from '../rules/outcome.js';
import {
  type Attempt,
  attemptRemoval,
  attemptsOn,
  noteAttempt,
  questionAttempts,
} from '../stores/postgres/attempts.js';
import { saveCauses, unmappedWrite } from '../stores/postgres/causes.js';
import { type Db, pagesOf, together } from '../stores/postgres/connection.js';
import { counterWrite, delayCounts, tally, throughputWrite } from '../stores/postgres/counters.js';
import { openCommit } from '../stores/postgres/due.js';
import { eventWrite } from '../stores/postgres/events.js';
import { saveFlights } from '../stores/postgres/flights.js';
import { type Entry, markRevived, outcomeWrite, stillPending } from '../stores/postgres/ledger.js';
import { lockFreeLanes, passGate } from '../stores/postgres/locks.js';
import { saveRecords } from '../stores/postgres/reference.js';
import { saveRequest } from '../stores/postgres/requests.js';
import { snapshotWrite, trailWrite } from '../stores/postgres/trail.js';
import type { Services } from './services.js';
import { gatherWorld, readEntry } from './world.js';

const TIME_TO_WITHDRAW_MS = 5000;

export interface Committed {
  commitId: number;
  entries: Entry[];
  effects: Effects;
  board: Board;
}

function countFailures(attempts: readonly Attempt[]): Map<number, number> {
  const failures = new Map<number, number>();
  for (const seq of attempts.flatMap(({ seqs }) => seqs)) failures.set(seq, (failures.get(seq) ?? 0) + 1);

  return failures;
}

/** The failures of a message that had no other to share the blame, once there are enough to give up on it. */
function damning(seq: number | undefined, attempts: readonly Attempt[]): Attempt[] {
  const alone = attempts.filter(({ seqs }) => seqs.length === 1 && seqs[0] === seq);

  return alone.length < MAX_FAILURES_ALONE ? [] : alone;
}

function finalFailure(seq: number, attempts: readonly Attempt[]): string | undefined {
  const alone = damning(seq, attempts);
  const last = alone.at(-1);

  return last && `it failed ${alone.length} times by itself; the last time, ${last.error ?? 'the worker died'}`;
}

/** An attempt with no error is a crash only if its worker, given time with a healthy database, does not withdraw it. */
async function isInDoubt(tx: Db, attempts: readonly Attempt[], now: number): Promise<boolean> {
  const doubtful = attempts.filter(
    ({ error, questionedAt }) => !error && now - (questionedAt?.getTime() ?? now) < TIME_TO_WITHDRAW_MS,
  );
  const unquestioned = doubtful.filter(({ questionedAt }) => !questionedAt).map(({ id }) => id);

  if (unquestioned.length > 0) await questionAttempts(tx, unquestioned);
  return doubtful.length > 0;
}

/** Locks what is free of the turn, and returns the entries that are still pending and fit into one group. */
async function claim(tx: Db, turn: Turn, now: number): Promise<{ entries: Entry[]; attempts: Attempt[] }> {
  const lanes = await lockFreeLanes(
    tx,
    turn.messages.flatMap(({ lane }) => lane ?? []),
  );
  const locked = turn.messages.filter(({ lane }) => lane === null || lanes.has(lane));
  if (locked.length === 0) return { entries: [], attempts: [] };

  const attempts = await attemptsOn(
    tx,
    locked.map(({ seq }) => seq),
  );
  const group = fitGroup(locked, countFailures(attempts));
  if (await isInDoubt(tx, damning(group[0]?.seq, attempts), now)) return { entries: [], attempts };

  return {
    entries: await stillPending(
      tx,
      group.map(({ seq }) => seq),
    ),
    attempts,
  };
}

async function save(
  tx: Db,
  { entries, effects, board }: Omit<Committed, 'commitId'>,
  now: number,
  attemptId: string,
): Promise<number> {
  const changes = board.changed();
  const commitId = await openCommit(
    tx,
    changes.map(({ after }) => after.flid),
  );

  await saveFlights(tx, changes);
  await saveRecords(tx, effects.reference);
  for (const request of effects.requests.values()) await saveRequest(tx, request);
  await saveCauses(tx, effects.causes);
  await markRevived(tx, effects.revived);
  for (const page of pagesOf([...effects.trail.values()])) await tx.execute(trailWrite(page));

  await together(tx, [
    outcomeWrite(effects.outcomes, commitId),
    eventWrite(effects.events, commitId),
    snapshotWrite(effects.snapshots),
    attemptRemoval(attemptId),
  ]);

  // Every worker updates these same rows, so they come last and stay locked only for the commit.
  const delays = entries.map(({ waitingSince }) => Math.max(0, now - waitingSince) / 1000);
  const states = [...effects.outcomes.values()].map(({ state }) => state);
  await together(tx, [
    counterWrite([...tally('messages', states), ...delayCounts('processing_delay', delays)]),
    throughputWrite(delays),
    unmappedWrite(effects.unmapped),
  ]);
  return commitId;
}

/** Undefined when other workers had taken or finished all of the turn. */
export function commitGroup(services: Services, turn: Turn, attemptId: string): Promise<Committed | undefined> {
  const { postgres } = services;

  return postgres.transaction(async (tx) => {
    const now = await passGate(tx, turn.isBarrier);
    const started = performance.now();
    const { entries, attempts } = await claim(tx, turn, now);
    if (entries.length === 0) return undefined;

    await noteAttempt(
      postgres.db,
      attemptId,
      entries.map(({ seq }) => seq),
    );
    const candidates: Arrival[] = [];
    for (const entry of entries) candidates.push(await readEntry(entry, finalFailure(entry.seq, attempts)));

    const { arrivals, world } = await gatherWorld(services, tx, candidates, { isBarrier: turn.isBarrier, now });
    if (arrivals.length === 0) {
      await tx.execute(attemptRemoval(attemptId));
      return undefined;
    }

    const effects = applyMessages(arrivals, world);
    const done = { entries: entries.filter(({ seq }) => effects.outcomes.has(seq)), effects, board: world.board };

    return { ...done, commitId: await save(tx, done, now + performance.now() - started, attemptId) };
  });
}
