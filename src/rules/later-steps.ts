/** A flight's steps since some message. The trail lacks the snapshots that left it as it was, so they are added. */

import type { ScheduleRecord } from '../sis/instructions.js';
import { bySeq } from './message.js';
import type { Step, TakenStep } from './step.js';

/** A snapshot, once it has been decided whether its removals are held. */
export interface JudgedSnapshot {
  seq: number;
  /** By flight. It may leave out the flights that the group does not concern. */
  records: ReadonlyMap<string, ScheduleRecord>;
  /** Null if it removes every flight that it lacks. */
  removesOnly: ReadonlySet<string> | null;
}

export function snapshotStep({ seq, records, removesOnly }: JudgedSnapshot, flid: string): Step {
  const record = records.get(flid);
  const spares = !record && removesOnly !== null && !removesOnly.has(flid);

  return { seq, fromSnapshot: true, instructions: record ? [record] : [], spares };
}

/** A flight's steps in id order. The trail lacks the snapshots that did not change it, so they are added here. */
export function withSnapshots(
  flid: string,
  trail: readonly TakenStep[],
  snapshots: readonly JudgedSnapshot[],
): TakenStep[] {
  const steps = new Map(trail.map((step) => [step.seq, step]));

  for (const snapshot of snapshots) {
    steps.set(snapshot.seq, { ...snapshotStep(snapshot, flid), changes: steps.get(snapshot.seq)?.changes ?? null });
  }
  return [...steps.values()].sort(bySeq);
}
