import type { Effects } from '../../rules/effects.js';
import { SCHEDULE_REQUEST } from '../../rules/request.js';
import type { WorkingFlights } from '../../rules/working-flights.js';
import { saveAlertChanges } from '../../stores/postgres/alert-changes.js';
import { type Db, pagesOf } from '../../stores/postgres/connection.js';
import { openCommit } from '../../stores/postgres/due.js';
import { saveFlights } from '../../stores/postgres/flights.js';
import { markRevived } from '../../stores/postgres/ledger.js';
import { saveRecords } from '../../stores/postgres/reference.js';
import { addRequest, saveRequest } from '../../stores/postgres/requests.js';
import { trailWrite } from '../../stores/postgres/trail.js';

/** Writes the state that the rules changed, and returns the commit id under which the caller adds the events. */
export async function saveChanges(
  tx: Db,
  working: WorkingFlights,
  effects: Effects,
  firstSeq?: number,
): Promise<number> {
  const changes = working.changed();
  const commitId = await openCommit(
    tx,
    changes.map(({ after }) => after.flid),
    firstSeq,
  );

  await saveFlights(tx, changes);
  await saveRecords(tx, effects.reference);
  for (const request of effects.requests.values()) await saveRequest(tx, request);
  if (effects.asksForSchedule) await addRequest(tx, SCHEDULE_REQUEST);
  await saveAlertChanges(tx, effects.alerts);
  await markRevived(tx, effects.revived);
  for (const page of pagesOf([...effects.trail.values()])) await tx.execute(trailWrite(page));

  return commitId;
}
