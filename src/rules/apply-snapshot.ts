/** Snapshots → new versions, removals or a hold on them, and the log. */
import type { ScheduleRecord } from '../sis/instructions.js';
import type { FlightChange } from './board.js';
import type { Effects, SnapshotSummary, World } from './effects.js';
import { scheduleEvent } from './events.js';
import { type FlightState, isLive } from './flight.js';
import { type Held, type Hold, judgeRemovals } from './hold.js';
import { type JudgedSnapshot, snapshotStep } from './later-steps.js';
import { type Arrival, appliedIf, BEHIND_SNAPSHOT, type Outcome, skipped } from './outcome.js';
import { type FlightWorld, isVisible, Pass } from './pass.js';
import type { AodbRequest } from './request.js';

function liveBefore(pass: Pass, { board }: World): Map<string, FlightState> {
  const live = new Map<string, FlightState>();

  for (const { flid } of board.flights()) {
    const state = pass.stateBefore(flid);
    if (state && isLive(state)) live.set(flid, state);
  }
  return live;
}

function countsOf(changes: readonly FlightChange[]): Pick<SnapshotSummary, 'created' | 'changed' | 'removed'> {
  const created = changes.filter(({ before, after }) => !isLive(before) && isLive(after)).length;
  const removed = changes.filter(({ before, after }) => isLive(before) && !isLive(after)).length;

  return { created, removed, changed: changes.length - created - removed };
}

/** A hold asks for the schedule only when it begins, so an AODB that always answers short is not asked for ever. */
function reportHold({ mailboxId }: Arrival, { lacking, upcoming }: Held, { hold }: World, effects: Effects): void {
  effects.causes.raise('SNAPSHOT_HELD', '', `message ${mailboxId} lacks ${lacking} of ${upcoming} upcoming flights`);
  effects.asksForSchedule = !hold;
}

/** `request` is the one that the snapshot answers. */
export function applySnapshot(
  arrival: Arrival,
  list: readonly ScheduleRecord[],
  request: AodbRequest | undefined,
  world: World,
  effects: Effects,
): Outcome {
  const { seq, mailboxId, receivedAt, enteredAt } = arrival;
  const { board, hold, holdPercent } = world;
  const { causes } = effects;
  const isLatest = seq > world.lastSnapshotSeq;

  if (list.length === 0) {
    if (!isLatest) return BEHIND_SNAPSHOT;

    causes.raise('EMPTY_SNAPSHOT', '', `message ${mailboxId}`);
    return skipped('EMPTY_SNAPSHOT', 'the snapshot has no flights, and would have removed them all');
  }
  if (isLatest) {
    causes.clearAll('SNAPSHOT_INCOMPLETE', 'SNAPSHOT_DUPLICATE_FLID', 'SNAPSHOT_INVALID', 'EMPTY_SNAPSHOT');
    causes.clearAll('MASS_REMOVAL', 'SNAPSHOT_HELD', 'UNREADABLE_VALUE', 'UNKNOWN_FLIGHT');
  }

  const pass = new Pass(arrival, world, effects);
  const records = new Map(list.map((record) => [record.flid, record]));
  const live = liveBefore(pass, world);
  const askedAbout = isLatest && hold && (request?.sending?.afterSeq ?? -1) >= hold.sinceSeq ? hold.flids : undefined;
  const held = judgeRemovals(
    { records, live, askedAbout, arrivedAt: receivedAt ?? enteredAt },
    holdPercent,
    board.zone,
  );
  const snapshot: JudgedSnapshot = { seq, records, removesOnly: held?.removesOnly ?? null };

  for (const flid of new Set([...records.keys(), ...board.flights().map((flight) => flight.flid)])) {
    pass.step(flid, snapshotStep(snapshot, flid));
  }
  const changes = pass.publish();
  const counts = countsOf(changes);

  effects.snapshots.push({
    seq,
    flights: list.length,
    ...counts,
    removesOnly: held ? [...held.removesOnly] : null,
    holdSince: held && isLatest ? (hold?.sinceSeq ?? seq) : null,
  });
  if (counts.removed > live.size / 2) {
    causes.raise('MASS_REMOVAL', '', `message ${mailboxId} removed ${counts.removed} of ${live.size} flights`);
  }
  if (!isLatest && !changes.some(isVisible)) return BEHIND_SNAPSHOT;

  if (held && isLatest) reportHold(arrival, held, world, effects);
  effects.events.push(scheduleEvent(arrival));
  world.lastSnapshotSeq = Math.max(seq, world.lastSnapshotSeq);

  return appliedIf(changes.length > 0);
}

/** The removals take the snapshot's own place in id order, as if they had never been held. */
export function confirmRemovals(snapshot: Arrival, { seq, flids }: Hold, world: FlightWorld, effects: Effects): void {
  const pass = new Pass(snapshot, world, effects);

  for (const flid of flids) pass.step(flid, { seq, fromSnapshot: true, instructions: [] });
  pass.publish();

  effects.events.push(scheduleEvent(snapshot));
  effects.revived.add(seq);
}
