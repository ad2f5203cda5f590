/** One group of messages in one transaction: lock, read, apply, save. */

import { applyMessages } from '../../rules/apply.js';
import type { Effects } from '../../rules/effects.js';
import {
  countFailures,
  fatalAttempts,
  fatalReason,
  fitGroup,
  type PendingEntry,
  type PlannedGroup,
  timeLimitAfter,
} from '../../rules/lanes.js';
import type { LedgerEntry, Message } from '../../rules/message.js';
import type { Profile } from '../../rules/profile.js';
import type { WorkingFlights } from '../../rules/working-flights.js';
import type { Services } from '../../runtime/services.js';
import { newPathAlertWrite, unmappedWrite } from '../../stores/postgres/alert-changes.js';
import {
  type Attempt,
  attemptName,
  attemptRemoval,
  attemptsOn,
  markFirstSeen,
  noteAttempt,
} from '../../stores/postgres/attempts.js';
import { appendToLog } from '../../stores/postgres/change-log.js';
import { type Db, inOneStatement } from '../../stores/postgres/connection.js';
import { counterWrite, delayCounts, tally, throughputWrite } from '../../stores/postgres/counters.js';
import { outcomeWrite, stillPending } from '../../stores/postgres/ledger.js';
import { lockGroup } from '../../stores/postgres/locks.js';
import { snapshotWrite } from '../../stores/postgres/snapshots.js';
import { type LedgerBounds, loadLedgerBounds } from '../../stores/postgres/trail.js';
import type { Work } from '../../stores/postgres/transaction.js';
import { type Words, words } from '../../texts/words.js';
import { loadGroupState } from './group-state.js';
import { readEntry } from './read.js';
import { catchUpCommitOf, commitOf, saveChanges } from './save.js';

type Needs = Pick<Services, 'settings' | 'zone' | 'postgres' | 'flightCache' | 'profileCache'>;

const TIME_TO_DELETE_MS = 5000;

export interface Committed {
  entries: LedgerEntry[];
  effects: Effects;
  working: WorkingFlights;
  profile: Profile;
}

const seqsOf = (messages: readonly { seq: number }[]): number[] => messages.map(({ seq }) => seq);

/**
 * An attempt with no error was cut short by a crash or by an outage. After an outage its worker deletes it. So it counts
 * as a crash only once it has stayed for 5 s from when another worker first saw it.
 */
async function mayYetBeDeleted(tx: Db, attempts: readonly Attempt[], now: number): Promise<boolean> {
  const fresh = attempts.filter(
    ({ error, firstSeenAt }) => !error && Math.abs(now - (firstSeenAt?.getTime() ?? now)) < TIME_TO_DELETE_MS,
  );
  const unseen = fresh.filter(({ firstSeenAt }) => !firstSeenAt).map(({ id }) => id);

  if (unseen.length > 0) await markFirstSeen(tx, unseen);
  return fresh.length > 0;
}

interface Claim {
  /** The database's time. */
  now: number;
  /** The messages whose lanes we hold, as far as they fit into one group. */
  group: PendingEntry[];
  /** Their failed attempts. */
  attempts: Attempt[];
  bounds: LedgerBounds;
}

/** Locks what is free of the planned group. Undefined if nothing is. */
async function claim(tx: Db, planned: PlannedGroup): Promise<Claim | undefined> {
  const wanted = planned.messages.flatMap(({ lane }) => lane ?? []);
  const { now, locked } = await lockGroup(tx, planned.isBarrier, wanted);
  const ours = planned.messages.filter(({ lane }) => lane === null || locked.has(lane));
  if (ours.length === 0) return undefined;

  // A statement sees only what was committed when it began, so this cannot share one with the locks.
  const { hasAttempts, ...bounds } = await loadLedgerBounds(tx, seqsOf(ours));
  const attempts = hasAttempts ? await attemptsOn(tx, seqsOf(ours)) : [];
  const group = fitGroup(ours, countFailures(attempts));
  const members = new Set(seqsOf(group));

  return { now, group, bounds, attempts: attempts.filter(({ seqs }) => seqs.some((seq) => members.has(seq))) };
}

async function save(
  tx: Db,
  { entries, effects, working, profile }: Committed,
  now: number,
  attemptId: string,
): Promise<void> {
  await saveChanges(tx, working, effects, profile);

  // These rows are locked as late as possible. Every worker updates the same counters, and an operator who gives up a
  // slow message needs its row in the ledger.
  const delays = entries.map(({ waitingSince }) => Math.max(0, now - waitingSince) / 1000);
  const states = [...effects.outcomes.values()].map(({ state }) => state);
  await inOneStatement(tx, [
    counterWrite([...tally('messages', states), ...delayCounts('processing_delay', delays)]),
    throughputWrite(delays),
    newPathAlertWrite(effects.unmapped),
    unmappedWrite(effects.unmapped),
    outcomeWrite(effects.outcomes, profile.number),
    snapshotWrite(effects.snapshots),
    attemptRemoval(attemptId),
  ]);
}

export interface Group {
  entries: LedgerEntry[];
  /** Why a message is given up instead of run. */
  failureOf(entry: LedgerEntry): Words | undefined;
  isBarrier: boolean;
  bounds: LedgerBounds;
  attemptId: string;
  /** The database's time. */
  clock(): number;
}

/** Reads, applies and saves. Undefined when none of the messages can run now. The caller holds their locks. */
export async function applyGroup(services: Needs, tx: Db, group: Group): Promise<Committed | undefined> {
  const { entries, isBarrier, bounds, attemptId } = group;
  const now = group.clock();
  const profile = await services.profileCache.load(tx, bounds.profileId);
  const candidates: Message[] = [];
  for (const entry of entries) candidates.push(await readEntry(entry, profile.tags, group.failureOf(entry)));

  const { messages, state } = await loadGroupState(services, tx, candidates, {
    isBarrier,
    bounds,
    now: Math.round(now),
    profile,
  });
  const { isCatchingUp } = bounds;
  if (messages.length === 0) {
    await tx.execute(attemptRemoval(attemptId));
    return undefined;
  }

  const effects = applyMessages(messages, state);
  const ended = entries.filter(({ seq }) => effects.outcomes.has(seq));
  const done = { entries: ended, effects, working: state.working, profile };

  const commit = isCatchingUp ? catchUpCommitOf(effects, ended) : commitOf(state.working, effects, ended);
  if (services.settings.SHADOW) effects.asksForSchedule = false;

  await save(tx, done, group.clock(), attemptId);
  if (!isCatchingUp || commit.messages.length > 0) await appendToLog(tx, commit, ended[0]?.seq ?? null);

  return done;
}

export type GroupResult =
  | { is: 'committed'; committed: Committed }
  /** These messages have timed out before and may be slow again, so they should run without locking other lanes. */
  | { is: 'to run apart'; planned: PlannedGroup }
  /** Nothing was committed, most often because other workers had taken or finished all of it. */
  | { is: 'nothing' };

export function commitGroup(services: Needs, planned: PlannedGroup, attemptId: string): Promise<GroupResult> {
  const { postgres, settings } = services;
  const longestMs = settings.MESSAGE_TIME_LIMIT_MS;

  const work: Work<GroupResult> = async (tx, extendLimit) => {
    const claimed = await claim(tx, planned);
    if (!claimed) return { is: 'nothing' };

    const started = performance.now();
    const { now, group, attempts, bounds } = claimed;
    if (await mayYetBeDeleted(tx, fatalAttempts(group[0]?.seq, attempts, longestMs), now)) return { is: 'nothing' };

    const wasSlow = attempts.some(({ timedOutMs }) => timedOutMs !== null);
    if (wasSlow && group.length < planned.messages.length) {
      return { is: 'to run apart', planned: { ...planned, messages: group } };
    }

    await extendLimit(timeLimitAfter(attempts, longestMs));
    await noteAttempt(postgres.db, attemptId, seqsOf(group));

    const committed = await applyGroup(services, tx, {
      entries: await stillPending(tx, seqsOf(group)),
      failureOf: ({ seq, dismissed }) =>
        dismissed ? words('an operator gave it up') : fatalReason(fatalAttempts(seq, attempts, longestMs)),
      isBarrier: planned.isBarrier,
      bounds,
      attemptId,
      clock: () => now + performance.now() - started,
    });
    return committed ? { is: 'committed', committed } : { is: 'nothing' };
  };

  return postgres.transaction(work, { limitMs: timeLimitAfter([], longestMs), name: attemptName(attemptId) });
}
