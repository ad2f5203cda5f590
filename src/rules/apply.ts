/** The entry to the rules: messages and the state that they concern → outcomes, new state and events. */

import type { InvalidCode } from '../sis/invalid.js';
import { kindOf } from '../sis/message.js';
import { type Words, words } from '../texts/words.js';
import type { AlertKind } from './alerts.js';
import { applyChanges, applyLateTogether, lateByFlight } from './apply-flights.js';
import { applyReference } from './apply-reference.js';
import { applyError, endAnswered, requestAnsweredBy, unwantedAnswer } from './apply-replies.js';
import { applyPartialSnapshot, applySnapshot } from './apply-snapshot.js';
import { Effects, type GroupState } from './effects.js';
import { BEHIND_SNAPSHOT, type Message, type Outcome, skipped } from './message.js';

/** Each event holds its whole flight, with all its codeshares. Past this many bytes, a group stops early. */
const MAX_EVENT_BYTES = 4_000_000;

const SNAPSHOT_ALERTS: Partial<Record<InvalidCode, AlertKind>> = {
  INCOMPLETE_LIST: 'SNAPSHOT_INCOMPLETE',
  DUPLICATE_KEY: 'SNAPSHOT_DUPLICATE_FLID',
};

function dead(message: Message, code: InvalidCode, detail: Words, group: GroupState, effects: Effects): Outcome {
  const kind = kindOf(message.type, message.subtype);
  const cause = words('message {0}: {1}', message.mailboxId, detail);

  // A replay's first run has raised the alert. If that has closed since, a newer list is in place, perhaps a pruned one.
  if (kind.is === 'reference' && kind.action === 'list' && !message.isReplay) {
    const { code: category } = kind.category;
    const isLatest = message.seq > (group.categories.get(category)?.lastListSeq ?? 0);

    if (isLatest) effects.alerts.raise('REFERENCE_INVALID', category, cause);
  }
  if (kind.is === 'snapshot' && message.askedBy !== 'other' && message.seq > group.lastSnapshotSeq) {
    effects.alerts.raise(SNAPSHOT_ALERTS[code] ?? 'SNAPSHOT_INVALID', '', cause);
  }
  return { state: 'dead', code, detail };
}

type SkipFacts = Pick<GroupState, 'lastUnheldSnapshotSeq' | 'prunedSeq' | 'startSeq' | 'requests'>;

/** Skips a message that runs too late to take its place. */
function tooLate({ seq, body, isReplay, isAppliedSnapshot }: Message, group: SkipFacts): Outcome | undefined {
  // An old snapshot that a complete one has replaced is skipped, since running it again would block all flights.
  if (body.is === 'snapshot' && (isAppliedSnapshot || (isReplay && seq < group.lastUnheldSnapshotSeq)))
    return BEHIND_SNAPSHOT;
  if (seq <= group.prunedSeq) return skipped('SUPERSEDED', words('the messages that followed it have been pruned'));

  return undefined;
}

/** The first start's snapshot covers the flights before it. It does not cover reference data. */
function isBeforeStart({ seq, type, subtype }: Message, { startSeq }: SkipFacts): boolean {
  return seq < startSeq && kindOf(type, subtype).is !== 'reference';
}

/** False for a message that can change no flight and no reference data, so that none need be loaded for it. */
export function mayApply(message: Message, group: SkipFacts): boolean {
  if (!['changes', 'snapshot', 'reference'].includes(message.body.is)) return false;

  return !isBeforeStart(message, group) && !unwantedAnswer(message, group.requests) && !tooLate(message, group);
}

function applyMessage(message: Message, group: GroupState, effects: Effects): Outcome {
  const { type, subtype, body } = message;
  if (isBeforeStart(message, group)) return skipped('SUPERSEDED', words('it is from before the place where we began'));

  // An answer ends its request even if it is then skipped or dead. So look at the open requests first.
  const request = requestAnsweredBy(message, group.requests);
  const skip = unwantedAnswer(message, group.requests) ?? tooLate(message, group);
  if (request) endAnswered(request, message, group, effects);

  if (body.is === 'invalid') return dead(message, body.code, body.detail, group, effects);
  if (body.is === 'unsupported') return skipped('UNSUPPORTED', words('{0}/{1} is not supported', type, subtype));
  if (body.is === 'error') return applyError(message, body, group, effects);
  if (skip) return skip;

  if (body.is === 'changes') return applyChanges(message, group, effects);
  if (body.is === 'reference') return applyReference(message, body, group, effects);
  if (message.askedBy === 'other') return applyPartialSnapshot(message, body.records, group, effects);
  return applySnapshot(message, body.records, request, group, effects);
}

/** Applies the messages in the order given. Those that it leaves without an outcome stay pending. */
export function applyMessages(messages: readonly Message[], group: GroupState): Effects {
  const effects = new Effects();
  let eventBytes = 0;

  const effective = messages.filter((message) => mayApply(message, group));
  const late = lateByFlight(effective, group);

  for (const message of messages) {
    if (eventBytes > MAX_EVENT_BYTES) break;
    if (effects.outcomes.has(message.seq)) continue;

    const eventsBefore = effects.events.length;
    const together = late.get(message);

    if (together) applyLateTogether(together, group, effects);
    else effects.outcomes.set(message.seq, applyMessage(message, group, effects));

    for (const { document } of effects.events.slice(eventsBefore)) eventBytes += document?.length ?? 0;
  }

  for (const { seq, unmapped } of messages) {
    if (effects.outcomes.has(seq)) for (const field of unmapped) effects.unmapped.push({ seq, ...field });
  }
  return effects;
}
