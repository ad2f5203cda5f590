/** One group of messages in one transaction: lock, read, apply, save. */
import { applyMessages } from '../rules/apply.js';
import { countFailures, fatalAttempts, fatalReason, timeLimitAfter } from '../rules/attempts.js';
import type { Board } from '../rules/board.js';
import type { Effects } from '../rules/effects.js';
import { fitGroup, type Turn, type Waiting } from '../rules/lanes.js';
import type { Arrival } from '../rules/outcome.js';
import {
  type Attempt,
  attemptName,
  attemptRemoval,
  attemptsOn,
  noteAttempt,
  questionAttempts,
} from '../stores/postgres/attempts.js';
import { noveltyWrite, unmappedWrite } from '../stores/postgres/causes.js';
import { type Db, together } from '../stores/postgres/connection.js';
import { counterWrite, delayCounts, tally, throughputWrite } from '../stores/postgres/counters.js';
import { eventWrite } from '../stores/postgres/events.js';
import { type Entry, outcomeWrite, stillPending } from '../stores/postgres/ledger.js';
import { lockFreeLanes, passGate } from '../stores/postgres/locks.js';
import { snapshotWrite } from '../stores/postgres/snapshots.js';
import type { Work } from '../stores/postgres/transaction.js';
import { readEntry } from './read-entry.js';
import { saveChanges } from './save-changes.js';
import type { Services } from './services.js';
import { gatherWorld } from './world.js';

const TIME_TO_WITHDRAW_MS = 5000;

export interface Committed {
  commitId: number;
  entries: Entry[];
  effects: Effects;
  board: Board;
}

const seqsOf = (messages: readonly { seq: number }[]): number[] => messages.map(({ seq }) => seq);

/** An attempt with no error is a crash only if its worker, given time with a healthy database, does not withdraw it. */
async function isInDoubt(tx: Db, attempts: readonly Attempt[], now: number): Promise<boolean> {
  const doubtful = attempts.filter(
    ({ error, questionedAt }) => !error && Math.abs(now - (questionedAt?.getTime() ?? now)) < TIME_TO_WITHDRAW_MS,
  );
  const unquestioned = doubtful.filter(({ questionedAt }) => !questionedAt).map(({ id }) => id);

  if (unquestioned.length > 0) await questionAttempts(tx, unquestioned);
  return doubtful.length > 0;
}

/** Locks what is free of the turn. Returns the messages that fit into one group, and their failed attempts. */
async function claim(tx: Db, turn: Turn): Promise<{ group: Waiting[]; attempts: Attempt[] }> {
  const lanes = await lockFreeLanes(
    tx,
    turn.messages.flatMap(({ lane }) => lane ?? []),
  );
  const locked = turn.messages.filter(({ lane }) => lane === null || lanes.has(lane));
  if (locked.length === 0) return { group: [], attempts: [] };

  const attempts = await attemptsOn(tx, seqsOf(locked));
  const group = fitGroup(locked, countFailures(attempts));
  const members = new Set(seqsOf(group));

  return { group, attempts: attempts.filter(({ seqs }) => seqs.some((seq) => members.has(seq))) };
}

async function save(
  tx: Db,
  { entries, effects, board }: Omit<Committed, 'commitId'>,
  now: number,
  attemptId: string,
): Promise<number> {
  const commitId = await saveChanges(tx, board, effects, entries[0]?.seq);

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
    noveltyWrite(effects.unmapped),
    unmappedWrite(effects.unmapped),
  ]);
  return commitId;
}

export interface Batch {
  entries: Entry[];
  /** Why a message is given up instead of run. */
  failureOf(entry: Entry): string | undefined;
  isBarrier: boolean;
  attemptId: string;
  /** The database's time. */
  clock(): number;
}

/** Reads, applies and saves. Undefined when none of the messages can run now. The caller holds their locks. */
export async function runBatch(services: Services, tx: Db, batch: Batch): Promise<Committed | undefined> {
  const { entries, isBarrier, attemptId } = batch;
  const now = batch.clock();
  const candidates: Arrival[] = [];
  for (const entry of entries) candidates.push(await readEntry(entry, batch.failureOf(entry)));

  const { arrivals, world } = await gatherWorld(services, tx, candidates, { isBarrier, now: Math.round(now) });
  if (arrivals.length === 0) {
    await tx.execute(attemptRemoval(attemptId));
    return undefined;
  }

  const effects = applyMessages(arrivals, world);
  const done = { entries: entries.filter(({ seq }) => effects.outcomes.has(seq)), effects, board: world.board };

  return { ...done, commitId: await save(tx, done, batch.clock(), attemptId) };
}

/**
 * Undefined when other workers had taken or finished all of the turn. A group that has timed out before may be slow
 * again, so it is handed back as a turn of its own, which will lock no other lanes.
 */
export function commitGroup(services: Services, turn: Turn, attemptId: string): Promise<Committed | Turn | undefined> {
  const { postgres, settings } = services;
  const longestMs = settings.MESSAGE_TIME_LIMIT_MS;

  const work: Work<Committed | Turn | undefined> = async (tx, extendLimit) => {
    const now = await passGate(tx, turn.isBarrier);
    const started = performance.now();
    const { group, attempts } = await claim(tx, turn);
    if (group.length === 0 || (await isInDoubt(tx, fatalAttempts(group[0]?.seq, attempts, longestMs), now)))
      return undefined;

    const wasSlow = attempts.some(({ timedOutMs }) => timedOutMs !== null);
    if (wasSlow && group.length < turn.messages.length) return { ...turn, messages: group };

    await extendLimit(timeLimitAfter(attempts, longestMs));
    await noteAttempt(postgres.db, attemptId, seqsOf(group));

    return runBatch(services, tx, {
      entries: await stillPending(tx, seqsOf(group)),
      failureOf: ({ seq, dismissed }) =>
        dismissed ? 'an operator gave it up' : fatalReason(fatalAttempts(seq, attempts, longestMs)),
      isBarrier: turn.isBarrier,
      attemptId,
      clock: () => now + performance.now() - started,
    });
  };

  return postgres.transaction(work, { limitMs: timeLimitAfter([], longestMs), name: attemptName(attemptId) });
}
