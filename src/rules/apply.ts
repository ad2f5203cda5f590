/** The entry to the rules: messages and the state that they concern → outcomes, new state and events. */
import { kindOf } from '../sis/kinds.js';
import type { AlertKind } from './alerts.js';
import { applyChanges, applySnapshot } from './apply-flights.js';
import { applyReference } from './apply-reference.js';
import { applyError, isAnswer, settleAnswer } from './apply-replies.js';
import { Effects, type World } from './effects.js';
import { type Arrival, type DeadCode, type Outcome, skipped } from './outcome.js';

const SNAPSHOT_ALERTS: Partial<Record<DeadCode, AlertKind>> = {
  INCOMPLETE_LIST: 'SNAPSHOT_INCOMPLETE',
  DUPLICATE_KEY: 'SNAPSHOT_DUPLICATE_FLID',
};

function dead(arrival: Arrival, code: DeadCode, detail: string, world: World, effects: Effects): Outcome {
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
function superseded({ seq, body }: Arrival, world: World): Outcome | undefined {
  if (body.is !== 'reference' && seq < world.lastSnapshotSeq) {
    return skipped('SUPERSEDED', 'a later snapshot has been applied');
  }
  return seq < world.prunedSeq ? skipped('SUPERSEDED', 'the messages that followed it have been pruned') : undefined;
}

function applyMessage(arrival: Arrival, world: World, effects: Effects): Outcome {
  const { body, failure } = arrival;

  if (failure) return dead(arrival, 'PROCESSING_FAILED', failure, world, effects);
  if (body.is === 'invalid') return dead(arrival, body.code, body.detail, world, effects);
  if (body.is === 'unsupported') return skipped('UNSUPPORTED', `${arrival.type}/${arrival.subtype} is not supported`);
  if (body.is === 'error') return applyError(arrival, body, world, effects);

  const refusal =
    (isAnswer(arrival) ? settleAnswer(arrival, undefined, world, effects) : undefined) ?? superseded(arrival, world);
  if (refusal) return refusal;

  switch (body.is) {
    case 'changes':
      return applyChanges(arrival, world, effects);
    case 'snapshot':
      return applySnapshot(arrival, body.records, world, effects);
    case 'reference':
      return applyReference(arrival, body, world, effects);
  }
}

/** Applies the messages one by one, in the order given. */
export function applyMessages(arrivals: readonly Arrival[], world: World): Effects {
  const effects = new Effects();

  for (const arrival of arrivals) {
    effects.outcomes.set(arrival.seq, applyMessage(arrival, world, effects));
    for (const field of arrival.unmapped) effects.unmapped.push({ seq: arrival.seq, ...field });
  }
  return effects;
}
