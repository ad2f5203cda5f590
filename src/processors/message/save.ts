/** Writes what the rules changed. */
import { randomUUID } from 'node:crypto';
import type { Effects } from '../../rules/effects.js';
import { type Commit, endedMessage, eventOf } from '../../rules/log-items.js';
import type { LedgerEntry } from '../../rules/message.js';
import type { Profile } from '../../rules/profile.js';
import { SCHEDULE_REQUEST } from '../../rules/request.js';
import type { WorkingFlights } from '../../rules/working-flights.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { type Db, inOneStatement, pagesOf } from '../../stores/postgres/connection.js';
import { flightWrites } from '../../stores/postgres/flights.js';
import { markNowApplied, markNowSkipped } from '../../stores/postgres/ledger.js';
import { saveRecords } from '../../stores/postgres/reference.js';
import { addRequest, saveRequest } from '../../stores/postgres/requests.js';
import { trailWrite } from '../../stores/postgres/trail.js';

export async function saveChanges(tx: Db, working: WorkingFlights, effects: Effects, profile: Profile): Promise<void> {
  await saveRecords(tx, effects.reference);
  for (const request of effects.requests.values()) await saveRequest(tx, request);
  if (effects.asksForSchedule) await addRequest(tx, SCHEDULE_REQUEST);
  await saveAlertChanges(tx, effects.alerts);
  await markNowApplied(tx, effects.nowApplied);
  await markNowSkipped(tx, effects.nowSkipped);

  const flightPages = pagesOf(working.changed());
  const trailPages = pagesOf([...effects.trail.values()]);

  while (flightPages.length > 0 || trailPages.length > 0) {
    const [flights, trail] = [flightPages.shift(), trailPages.shift()];

    await inOneStatement(tx, [...(flights ? flightWrites(flights, profile.number) : []), trail && trailWrite(trail)]);
  }
}

/** What goes into the change log. */
export function commitOf(working: WorkingFlights, effects: Effects, ended: readonly LedgerEntry[] = []): Commit {
  return {
    flights: working.changed().map(({ after }) => working.latest(after.flid)),
    events: effects.events.map((draft) => eventOf(draft, randomUUID())),
    messages: ended.filter(({ wasMarked }) => !wasMarked).map(endedMessage),
  };
}

/** The swap will show every flight, and whoever marked a row has announced it. So only unmarked rows leave anything. */
export function catchUpCommitOf(effects: Effects, ended: readonly LedgerEntry[]): Commit {
  const unmarked = ended.filter(({ wasMarked }) => !wasMarked);
  const seqs = new Set<number | null>(unmarked.map(({ seq }) => seq));
  const drafts = effects.events.filter(({ seq }) => seqs.has(seq));

  return {
    flights: [],
    events: drafts.map((draft) => eventOf(draft, randomUUID())),
    messages: unmarked.map(endedMessage),
  };
}
