/** What an answer or an `EROR` does to our requests. */

import { kindOf } from '../sis/kinds.js';
import type { ErrorBody } from '../sis/message.js';
import { verbatim, type Words } from '../texts/words.js';
import type { Effects, GroupState } from './effects.js';
import { type Message } from './message.js';
import { type Outcome, skipped } from './outcome.js';
import {
  type AodbRequest,
  advance,
  answeredBy,
  awaiting,
  type RequestEvent,
  refusedBy,
  topicOf,
  topicWords,
} from './request.js';
import { words } from './texts.js';

export function isAnswer({ type, subtype }: Pick<Message, 'type' | 'subtype'>): boolean {
  const { is } = kindOf(type, subtype);

  return subtype === 'RESP' && (is === 'snapshot' || is === 'reference');
}

export const isReply = (message: Pick<Message, 'type' | 'subtype'>): boolean =>
  isAnswer(message) || message.type === 'EROR';

export function requestAnsweredBy(
  { seq, receivedAt, type, askedBy }: Message,
  requests: readonly AodbRequest[],
): AodbRequest | undefined {
  return askedBy === 'other' ? undefined : answeredBy(awaiting(requests, seq, receivedAt), type);
}

function end(request: AodbRequest, event: RequestEvent, group: GroupState, effects: Effects): void {
  const after = advance(request, event);
  const topic = topicOf(request);

  group.requests = group.requests.map((each) => (each === request ? after : each));
  effects.requests.set(after.id, after);
  effects.alerts.clear('REQUEST_UNCERTAIN', topic);

  if (event.is === 'failed') {
    effects.alerts.raise(
      'REQUEST_FAILED',
      topic,
      words('request {0} for {1}: {2}', request.id, topicWords(request), event.detail),
    );
  } else {
    effects.alerts.clear('REQUEST_FAILED', topic).clear('REQUEST_TIMED_OUT', topic);
  }
}

/** Ends the request that a `RESP` answers. Returns an outcome when its content must not be applied. */
export function settleAnswer(
  message: Message,
  fault: Words | undefined,
  group: GroupState,
  effects: Effects,
): Outcome | undefined {
  const { seq, type } = message;
  const request = requestAnsweredBy(message, group.requests);
  if (!request && message.askedBy) return undefined;
  if (!request) return skipped('NO_OPEN_REQUEST', words('no request for {0} was open when this answer arrived', type));

  if (fault) end(request, { is: 'failed', seq, detail: words('invalid answer: {0}', fault) }, group, effects);
  else end(request, { is: 'answered', seq }, group, effects);

  return request.state === 'superseded'
    ? skipped('SUPERSEDED', words('it answers request {0}, which a newer request has replaced', request.id))
    : undefined;
}

export function applyError(message: Message, error: ErrorBody, group: GroupState, effects: Effects): Outcome {
  const { seq, receivedAt, mailboxId } = message;
  const request = refusedBy(awaiting(group.requests, seq, receivedAt), error);

  if (!request) {
    if (!message.askedBy) effects.alerts.raise('UNMATCHED_ERROR', '', words('message {0}: {1}', mailboxId, error.text));
    return skipped('NO_OPEN_REQUEST', words('the error matches no open request'));
  }

  end(request, { is: 'failed', seq, detail: verbatim(`EROR ${error.text}`.trim()) }, group, effects);
  return { state: 'applied' };
}
