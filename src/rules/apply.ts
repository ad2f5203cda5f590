/** The entry to the rules: messages and the state that they concern → outcomes, new state and events. */
import type { InvalidCode } from '../sis/invalid.js';
import { kindOf } from '../sis/kinds.js';
import type { AlertKind } from './alerts.js';
import { applyChanges, applyLateTogether, lateByFlight } from './apply-flights.js';
import { applyReference } from './apply-reference.js';
import { applyError, isAnswer, requestAnsweredBy, settleAnswer } from './apply-replies.js';
import { applySnapshot } from './apply-snapshot.js';
import { Effects, type World } from './effects.js';
import { type Arrival, BEHIND_SNAPSHOT, type Outcome, skipped } from './outcome.js';

/** Each event holds its whole flight, with all its codeshares. Past this many characters, a group stops early. */
const MAX_EVENT_TEXT = 4_000_000;

const SNAPSHOT_ALERTS: Partial<Record<InvalidCode, AlertKind>> = {
  INCOMPLETE_LIST: 'SNAPSHOT_INCOMPLETE',
  DUPLICATE_KEY: 'SNAPSHOT_DUPLICATE_FLID',
};

function dead(arrival: Arrival, code: InvalidCode, detail: string, world: World, effects: Effects): Outcome {
  const kind = kindOf(arrival.type, arrival.subtype);
  const cause = `message ${arrival.mailboxId}: ${detail}`;

  if (isAnswer(arrival)) settleAnswer(arrival, detail, world, effects);
  if (kind.is === 'reference' && kind.action === 'list')
    effects.causes.raise('REFERENCE_INVALID', kind.category.code, cause);
  if (kind.is === 'snapshot' && arrival.seq > world.lastSnapshotSeq) {
    effects.causes.raise(SNAPSHOT_ALERTS[code] ?? 'SNAPSHOT_INVALID', '', cause);
  }
  return { state: 'dead', code, detail };
}

/** Why a message that runs late can no longer take its place. */
function superseded(
  { seq, body, isReplay, isLogged }: Arrival,
  world: Pick<World, 'lastPassedSeq' | 'prunedSeq'>,
): Outcome | undefined {
  // Placing an old snapshot stops all flights while their histories run again, and a complete one has replaced it.
  if (body.is === 'snapshot' && (isLogged || (isReplay && seq < world.lastPassedSeq))) return BEHIND_SNAPSHOT;

  return seq < world.prunedSeq ? skipped('SUPERSEDED', 'the messages that followed it have been pruned') : undefined;
}

/** False for a message that will be refused whatever the flights and the reference data hold. */
export function mayApply(arrival: Arrival, world: Pick<World, 'lastPassedSeq' | 'prunedSeq' | 'requests'>): boolean {
  const hasContent = ['changes', 'snapshot', 'reference'].includes(arrival.body.is);
  const isWanted = !isAnswer(arrival) || requestAnsweredBy(arrival, world.requests)?.state === 'sent';

  return hasContent && isWanted && !superseded(arrival, world);
}

function applyMessage(arrival: Arrival, world: World, effects: Effects): Outcome {
  const { body } = arrival;

  if (body.is === 'invalid') return dead(arrival, body.code, body.detail, world, effects);
  if (body.is === 'unsupported') return skipped('UNSUPPORTED', `${arrival.type}/${arrival.subtype} is not supported`);
  if (body.is === 'error') return applyError(arrival, body, world, effects);

  const request = isAnswer(arrival) ? requestAnsweredBy(arrival, world.requests) : undefined;
  const refusal =
    (isAnswer(arrival) ? settleAnswer(arrival, undefined, world, effects) : undefined) ?? superseded(arrival, world);
  if (refusal) return refusal;

  switch (body.is) {
    case 'changes':
      return applyChanges(arrival, world, effects);
    case 'snapshot':
      return applySnapshot(arrival, body.records, request, world, effects);
    case 'reference':
      return applyReference(arrival, body, world, effects);
  }
}

/** Applies the messages in the order given. Those that it leaves without an outcome stay pending. */
export function applyMessages(arrivals: readonly Arrival[], world: World): Effects {
  const effects = new Effects();
  let eventText = 0;

  const late = lateByFlight(
    arrivals.filter((arrival) => mayApply(arrival, world)),
    world,
  );

  for (const arrival of arrivals) {
    if (eventText > MAX_EVENT_TEXT) break;
    if (effects.outcomes.has(arrival.seq)) continue;

    const eventsBefore = effects.events.length;
    const together = late.get(arrival);

    if (together) applyLateTogether(together, world, effects);
    else effects.outcomes.set(arrival.seq, applyMessage(arrival, world, effects));

    for (const { document } of effects.events.slice(eventsBefore)) eventText += document?.length ?? 0;
  }

  for (const { seq, unmapped } of arrivals) {
    if (effects.outcomes.has(seq)) for (const field of unmapped) effects.unmapped.push({ seq, ...field });
  }
  return effects;
}
