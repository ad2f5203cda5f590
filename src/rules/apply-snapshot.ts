/** Snapshots → new versions and removals. If one lacks too many upcoming flights, its removals are held. */
import type { ScheduleRecord } from '../sis/instructions.js';
import { type Content, textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import { words } from '../texts/words.js';
import { type FlightContext, isVisible, MessageRun } from './apply-flights.js';
import type { Effects, GroupState, SnapshotSummary } from './effects.js';
import { type FlightState, isLive, isPublished } from './flight.js';
import { scheduleEvent } from './log-items.js';
import { appliedIf, BEHIND_SNAPSHOT, type Message, type Outcome, skipped } from './message.js';
import type { AodbRequest } from './request.js';
import { type AppliedSnapshot, snapshotStep } from './step.js';
import type { FlightChange } from './working-flights.js';

/** A snapshot may always lack this many upcoming flights. */
const FEW_FLIGHTS = 20;
const UPCOMING_SINCE_MS = 12 * 3_600_000;

/** Removals that are waiting for the AODB's answer, or for an operator. */
export interface Hold {
  /** The latest snapshot, whose removals these are. */
  seq: number;
  /** The first of the snapshots that have been held in a row. */
  sinceSeq: number;
  /** The live flights that it lacked, and that no schedule record has named since. */
  flids: ReadonlySet<string>;
}

interface SnapshotFacts {
  records: ReadonlyMap<string, ScheduleRecord>;
  /** The live flights just before the snapshot's place in id order. */
  live: ReadonlyMap<string, FlightState>;
  arrivedAt: number;
  /** The held flights, if the snapshot answers a request that was made during the hold. */
  askedAbout: ReadonlySet<string> | undefined;
}

/** What a snapshot lacks. */
interface Shortfall {
  /** What it removes even if it is held: flights that it lacks for the second time, on days that it does cover. */
  lackedTwice: Set<string>;
  /** How many of the other upcoming flights it lacks, and how many there are. */
  lacking: number;
  upcoming: number;
}

export function lacksTooMany(lacking: number, total: number, holdPercent: number): boolean {
  return lacking > FEW_FLIGHTS && lacking * 100 > total * holdPercent;
}

export function isUpcoming({ ACTT, CNCL }: Record<string, unknown>, scheduledAt: number, now: number): boolean {
  return !ACTT && !CNCL && scheduledAt > now - UPCOMING_SINCE_MS;
}

function shortfallOf({ records, live, arrivedAt, askedAbout }: SnapshotFacts, zone: AirportZone): Shortfall {
  const scheduledAt = (tags: object): number => zone.instantOfSisTime(textOf(tags as Content, 'SODT') ?? '');
  const listed = askedAbout ? [...records.values()].map(({ tags }) => scheduledAt(tags)).sort((a, b) => a - b) : [];
  const earliest = listed[0] ?? Infinity;
  const latest = listed.at(-1) ?? -Infinity;

  const shortfall: Shortfall = { lackedTwice: new Set(), lacking: 0, upcoming: 0 };

  for (const [flid, flight] of live) {
    const time = scheduledAt(flight.content);
    const isLacking = !records.has(flid);

    if (isLacking && askedAbout?.has(flid) && time >= earliest && time <= latest) {
      shortfall.lackedTwice.add(flid);
    } else if (isPublished(flight) && isUpcoming(flight.content, time, arrivedAt)) {
      shortfall.upcoming += 1;
      if (isLacking) shortfall.lacking += 1;
    }
  }
  return shortfall;
}

const MASS_REMOVAL_PERCENT = 50;

/** The flights that were live just before the snapshot's place in id order. */
function liveBefore(run: MessageRun, { working }: GroupState): Map<string, FlightState> {
  const live = new Map<string, FlightState>();

  for (const { flid } of working.all()) {
    const state = run.stateBefore(flid);
    if (state && isLive(state)) live.set(flid, state);
  }
  return live;
}

function countsOf(changes: readonly FlightChange[]): Pick<SnapshotSummary, 'created' | 'changed' | 'removed'> {
  const created = changes.filter(({ before, after }) => !isLive(before) && isLive(after)).length;
  const removed = changes.filter(({ before, after }) => isLive(before) && !isLive(after)).length;

  return { created, removed, changed: changes.length - created - removed };
}

/** `request` is the one that the snapshot answers. */
export function applySnapshot(
  message: Message,
  records: ReadonlyMap<string, ScheduleRecord>,
  request: AodbRequest | undefined,
  group: GroupState,
  effects: Effects,
): Outcome {
  const { seq, mailboxId, receivedAt, waitingSince } = message;
  const { working, hold, holdPercent } = group;
  const { alerts } = effects;
  const isLatest = seq > group.lastSnapshotSeq;

  if (records.size === 0) {
    if (!isLatest) return BEHIND_SNAPSHOT;

    alerts.raise('EMPTY_SNAPSHOT', '', words('message {0}', mailboxId));
    return skipped('EMPTY_SNAPSHOT', words('the snapshot has no flights, and would have removed them all'));
  }
  if (isLatest) {
    alerts.clearAll('SNAPSHOT_INCOMPLETE', 'SNAPSHOT_DUPLICATE_FLID', 'SNAPSHOT_INVALID', 'EMPTY_SNAPSHOT');
    alerts.clearAll('MASS_REMOVAL', 'UNREADABLE_VALUE', 'UNKNOWN_FLIGHT').clear('SNAPSHOT_HELD', '');
  }

  const run = new MessageRun(message, group, effects);
  const live = liveBefore(run, group);
  const wasAskedDuringHold = hold && request?.sending && request.sending.afterSeq >= hold.sinceSeq;
  const askedAbout = isLatest && wasAskedDuringHold ? hold.flids : undefined;
  const arrivedAt = receivedAt ?? waitingSince;
  const { lackedTwice, lacking, upcoming } = shortfallOf({ records, live, askedAbout, arrivedAt }, working.zone);
  const isHeld = lacksTooMany(lacking, upcoming, holdPercent);
  const snapshot: AppliedSnapshot = { seq, records, removesOnly: isHeld ? lackedTwice : null };

  for (const flid of new Set([...records.keys(), ...working.all().map((flight) => flight.flid)])) {
    run.step(flid, snapshotStep(snapshot, flid));
  }
  const changes = run.makeVersions();

  effects.snapshots.push({
    seq,
    flights: records.size,
    ...countsOf(changes),
    removesOnly: isHeld ? [...lackedTwice] : null,
    holdSince: isHeld && isLatest ? (hold?.sinceSeq ?? seq) : null,
    isPartial: false,
  });
  if (isLatest && !isHeld && lacksTooMany(lacking, upcoming, MASS_REMOVAL_PERCENT)) {
    alerts.raise('MASS_REMOVAL', '', words('message {0} removed {1} of {2} flights', mailboxId, lacking, upcoming));
  }
  if (!isLatest && !changes.some(isVisible)) return BEHIND_SNAPSHOT;

  if (isHeld && isLatest) {
    const detail = words('message {0} lacks {1} of {2} upcoming flights', mailboxId, lacking, upcoming);
    alerts.raise('SNAPSHOT_HELD', '', detail);

    // Only when the hold begins, so that an AODB that always answers short is not asked for ever.
    effects.asksForSchedule = !hold;
  }
  effects.events.push(scheduleEvent(message));
  group.lastSnapshotSeq = Math.max(seq, group.lastSnapshotSeq);

  return appliedIf(changes.length > 0);
}

/** An answer to someone else's request may cover only some days. It updates the flights that it lists, and removes none. */
export function applyPartialSnapshot(
  message: Message,
  records: ReadonlyMap<string, ScheduleRecord>,
  group: GroupState,
  effects: Effects,
): Outcome {
  const { seq } = message;
  const run = new MessageRun(message, group, effects);

  for (const [flid, record] of records) run.step(flid, { seq, fromSnapshot: true, instructions: [record] });
  const changes = run.makeVersions();

  const summary = { seq, flights: records.size, removesOnly: [], holdSince: null, isPartial: true };
  effects.snapshots.push({ ...summary, ...countsOf(changes) });
  effects.events.push(scheduleEvent(message));

  return appliedIf(changes.length > 0);
}

/** The removals take the snapshot's own place in id order, as if they had never been held. */
export function confirmRemovals(snapshot: Message, { seq, flids }: Hold, group: FlightContext, effects: Effects): void {
  const run = new MessageRun(snapshot, group, effects);

  for (const flid of flids) run.step(flid, { seq, fromSnapshot: true, instructions: [] });
  run.makeVersions();

  effects.events.push(scheduleEvent(snapshot));
  effects.nowApplied.add(seq);
}
