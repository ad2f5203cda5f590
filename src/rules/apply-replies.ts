/** What an answer or an `EROR` does to our requests. */
import { kindOf } from '../sis/kinds.js';
import type { ErrorBody } from '../sis/message.js';
import type { Effects, World } from './effects.js';
import { type Arrival, type Outcome, skipped } from './outcome.js';
import { type AodbRequest, advance, answeredBy, awaiting, type RequestEvent, refusedBy, topicOf } from './request.js';

export function isAnswer({ type, subtype }: Pick<Arrival, 'type' | 'subtype'>): boolean {
  const { is } = kindOf(type, subtype);

  return subtype === 'RESP' && (is === 'snapshot' || is === 'reference');
}

export function requestAnsweredBy(
  { seq, receivedAt, type }: Arrival,
  requests: readonly AodbRequest[],
): AodbRequest | undefined {
  return answeredBy(awaiting(requests, seq, receivedAt), type);
}

function end(request: AodbRequest, event: RequestEvent, world: World, effects: Effects): void {
  const after = advance(request, event);
  const topic = topicOf(request);

  world.requests = world.requests.map((each) => (each === request ? after : each));
  effects.requests.set(after.id, after);
  effects.causes.clear('REQUEST_UNCERTAIN', topic);

  if (event.is === 'failed') {
    effects.causes.raise('REQUEST_FAILED', topic, `request ${request.id} for ${topic}: ${event.detail}`);
  } else {
    effects.causes.clear('REQUEST_FAILED', topic).clear('REQUEST_TIMED_OUT', topic);
  }
}

/** Ends the request that a `RESP` answers. Returns an outcome when its content must not be applied. */
export function settleAnswer(
  arrival: Arrival,
  fault: string | undefined,
  world: World,
  effects: Effects,
): Outcome | undefined {
  const { seq, type } = arrival;
  const request = requestAnsweredBy(arrival, world.requests);
  if (!request) return skipped('NO_OPEN_REQUEST', `no request for ${type} was open when this answer arrived`);

  end(
    request,
    fault ? { is: 'failed', seq, detail: `invalid answer: ${fault}` } : { is: 'answered', seq },
    world,
    effects,
  );

  return request.state === 'superseded'
    ? skipped('SUPERSEDED', `it answers request ${request.id}, which a newer request has replaced`)
    : undefined;
}

export function applyError(arrival: Arrival, error: ErrorBody, world: World, effects: Effects): Outcome {
  const { seq, receivedAt, mailboxId } = arrival;
  const request = refusedBy(awaiting(world.requests, seq, receivedAt), error);

  if (!request) {
    effects.causes.raise('UNMATCHED_ERROR', '', `message ${mailboxId}: ${error.text}`);
    return skipped('NO_OPEN_REQUEST', 'the error matches no open request');
  }

  end(request, { is: 'failed', seq, detail: `EROR ${error.text}`.trim() }, world, effects);
  return { state: 'applied' };
}
