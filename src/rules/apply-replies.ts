/** What an answer or an `EROR` does to our requests. */

import { type ErrorBody, kindOf } from '../sis/message.js';
import { verbatim, words } from '../texts/words.js';
import type { Effects, GroupState } from './effects.js';
import { type Message, type Outcome, skipped } from './message.js';
import {
  type AodbRequest,
  advance,
  answeredBy,
  awaiting,
  type RequestEvent,
  refusedBy,
  requestSubjectOf,
  requestWords,
} from './request.js';

/** A schedule or a reference list that someone asked for. */
export function isAnswer({ type, subtype }: Pick<Message, 'type' | 'subtype'>): boolean {
  return subtype === 'RESP' && ['snapshot', 'reference'].includes(kindOf(type, subtype).is);
}

/** An answer or an `EROR`. */
export const isReply = (message: Pick<Message, 'type' | 'subtype'>): boolean =>
  isAnswer(message) || message.type === 'EROR';

export function requestAnsweredBy(message: Message, requests: readonly AodbRequest[]): AodbRequest | undefined {
  if (!isAnswer(message) || message.askedBy === 'other') return undefined;

  return answeredBy(awaiting(requests, message.seq, message.receivedAt), message.type);
}

function end(request: AodbRequest, event: RequestEvent, group: GroupState, effects: Effects): void {
  const after = advance(request, event);
  const topic = requestSubjectOf(request);

  group.requests = group.requests.map((each) => (each === request ? after : each));
  effects.requests.set(after.id, after);
  effects.alerts.clear('REQUEST_UNCERTAIN', topic);

  if (event.is === 'failed') {
    effects.alerts.raise('REQUEST_FAILED', topic, words('{0}: {1}', requestWords(request), event.detail));
  } else {
    effects.alerts.clear('REQUEST_FAILED', topic).clear('REQUEST_TIMED_OUT', topic);
  }
}

/** An invalid answer fails its request. */
export function endAnswered(request: AodbRequest, { seq, body }: Message, group: GroupState, effects: Effects): void {
  if (body.is === 'invalid') {
    end(request, { is: 'failed', seq, detail: words('invalid answer: {0}', body.detail) }, group, effects);
  } else {
    end(request, { is: 'answered', seq }, group, effects);
  }
}

/** Skips an answer that nobody is waiting for. One with `askedBy` counts without an open request of ours. */
export function unwantedAnswer(message: Message, requests: readonly AodbRequest[]): Outcome | undefined {
  const request = requestAnsweredBy(message, requests);

  if (request?.state === 'superseded') {
    return skipped('SUPERSEDED', words('it answers request {0}, which a newer request has replaced', request.id));
  }
  if (request || message.askedBy || !isAnswer(message)) return undefined;

  return skipped('NO_OPEN_REQUEST', words('no request for {0} was open when this answer arrived', message.type));
}

export function applyError(message: Message, error: ErrorBody, group: GroupState, effects: Effects): Outcome {
  const { seq, receivedAt, mailboxId } = message;
  const request = refusedBy(awaiting(group.requests, seq, receivedAt), error);

  if (!request) {
    if (!message.askedBy && !message.isReplay)
      effects.alerts.raise('UNMATCHED_ERROR', '', words('message {0}: {1}', mailboxId, error.text));
    return skipped('NO_OPEN_REQUEST', words('the error matches no open request'));
  }

  end(request, { is: 'failed', seq, detail: verbatim(`EROR ${error.text}`.trim()) }, group, effects);
  return { state: 'applied' };
}
