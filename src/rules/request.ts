/** The life of a request to the AODB, as a state machine. `docs/requests.md` draws it. */

import { type AirportZone, timeIn } from '../sis/zone.js';
import { type Words, words } from '../texts/words.js';

export const REQUEST_STATES = ['queued', 'sent', 'answered', 'failed', 'timed_out', 'superseded'] as const;

export type RequestState = (typeof REQUEST_STATES)[number];
export type RequestType = 'RQFD' | 'RQRD';

/** What we know of the request's row in the mailbox. */
export type WriteState = 'writing' | 'written' | 'uncertain';

/** Where things stood in the mailbox when a request went out. Times are by the mailbox's clock. */
interface Sending {
  seqn: number;
  xml: string;
  /** Only a message after this one can be the answer. */
  afterSeq: number;
  /** Our row, if it was written, has a higher id than this. */
  afterOutId: number;
  deadline: number;
}

export interface AodbRequest {
  id: number;
  type: RequestType;
  subtype: string;
  state: RequestState;
  /** Only one request of each type may be in flight. A superseded one stays so until its reply or its timeout. */
  inFlight: boolean;
  attempt: number;
  notBefore: number;
  sending: Sending | null;
  write: WriteState | null;
  /** The last message in the mailbox when we saw the deadline pass. */
  deadlineSeq: number | null;
  detail: Words | null;
  endedBySeq: number | null;
}

type Question = Pick<AodbRequest, 'type' | 'subtype'>;

export const SCHEDULE_REQUEST: Question = { type: 'RQFD', subtype: 'NONE' };

export type RequestEvent =
  | { is: 'superseded' }
  | { is: 'sending'; sending: Sending }
  | { is: 'written' | 'uncertain' }
  | { is: 'not-written'; detail: Words }
  | { is: 'overdue'; lastSeq: number }
  | { is: 'answered'; seq: number }
  | { is: 'failed'; seq: number; detail: Words }
  | { is: 'timed-out' };

function ended(request: AodbRequest, state: RequestState, more: Partial<AodbRequest> = {}): AodbRequest {
  return { ...request, ...more, inFlight: false, state: request.state === 'superseded' ? 'superseded' : state };
}

/** The request after an event. An event that does not fit its state leaves it as it is. */
export function advance(request: AodbRequest, event: RequestEvent): AodbRequest {
  if (event.is === 'superseded') {
    return request.state === 'queued' || request.state === 'sent' ? { ...request, state: 'superseded' } : request;
  }
  if (event.is === 'sending') {
    return request.state === 'queued'
      ? { ...request, state: 'sent', inFlight: true, sending: event.sending, write: 'writing', detail: null }
      : request;
  }
  if (!request.inFlight) return request;

  switch (event.is) {
    case 'written':
    case 'uncertain':
      return request.write === 'written' ? request : { ...request, write: event.is };
    case 'not-written':
      return ended(request, 'queued', { sending: null, write: null, deadlineSeq: null, detail: event.detail });
    case 'overdue':
      return request.deadlineSeq === null ? { ...request, deadlineSeq: event.lastSeq } : request;
    case 'answered':
      return ended(request, 'answered', { endedBySeq: event.seq, write: 'written' });
    case 'failed':
      return ended(request, 'failed', { endedBySeq: event.seq, detail: event.detail, write: 'written' });
    case 'timed-out':
      return ended(request, 'timed_out');
  }
}

/** The oldest request that may go out now. While the AODB is silent, retries wait and others pass them. */
export function nextToSend(
  requests: readonly AodbRequest[],
  type: RequestType,
  now: number,
  aodbIsSilent: boolean,
): AodbRequest | undefined {
  const ofType = requests.filter((request) => request.type === type).sort((a, b) => a.id - b.id);
  if (ofType.some((request) => request.inFlight)) return undefined;

  return ofType.find(
    ({ state, notBefore, attempt }) => state === 'queued' && notBefore <= now && !(aodbIsSilent && attempt > 1),
  );
}

/** The requests that a message could be replying to, going by when it reached the mailbox and not when we read it. */
export function awaiting(requests: readonly AodbRequest[], seq: number, receivedAt: number | null): AodbRequest[] {
  return requests.filter(
    ({ inFlight, sending }) =>
      inFlight && sending && seq > sending.afterSeq && (receivedAt === null || receivedAt <= sending.deadline),
  );
}

/** An answer does not say which request it is for, so it is matched by its type. */
export function answeredBy(open: readonly AodbRequest[], messageType: string): AodbRequest | undefined {
  return open.find(({ type, subtype }) => (type === 'RQFD' ? 'SCHD' : subtype) === messageType);
}

/** The request that an `EROR` is about. */
export function refusedBy(
  open: readonly AodbRequest[],
  error: { seqn: string | undefined; type: string | undefined },
): AodbRequest | undefined {
  if (error.seqn !== undefined) return open.find(({ sending }) => sending?.seqn === Number(error.seqn));
  if (error.type !== undefined) return open.find(({ type }) => type === error.type) ?? answeredBy(open, error.type);

  return open.length === 1 ? open[0] : undefined;
}

export const MAX_SEQN = 999_999;

/** Numbers wrap, so one that is further ahead than this counts as behind. */
export const MAX_SEQN_LEAD = 100_000;

/** How many numbers, from `next` on, must be left out in order to pass all that are in use. */
export function seqnsToSkip(next: number, used: readonly number[]): number {
  const leads = used.map((seqn) => (seqn - next + MAX_SEQN) % MAX_SEQN).filter((lead) => lead < MAX_SEQN_LEAD);

  return Math.max(-1, ...leads) + 1;
}

interface RetryPolicy {
  attempts: number;
  backoffMs: number;
}

type Retry = Question & Pick<AodbRequest, 'attempt' | 'notBefore'>;

/** The fresh request that follows one that timed out, while attempts remain. The pause doubles, up to 32 times. */
export function retryOf(request: AodbRequest, policy: RetryPolicy, now: number): Retry | undefined {
  const { type, subtype, state, attempt } = request;
  if (state !== 'timed_out' || attempt >= policy.attempts) return undefined;

  return { type, subtype, attempt: attempt + 1, notBefore: now + policy.backoffMs * 2 ** Math.min(attempt - 1, 5) };
}

/** What was asked for, for the log and as the subject of an alert. */
export const requestSubjectOf = ({ type, subtype }: Question): string => (type === 'RQFD' ? 'schedule' : subtype);

/** `request 7 for schedule` */
export function requestWords({ id, type, subtype }: AodbRequest): Words {
  return words('request {0} for {1}', id, type === 'RQFD' ? words('schedule') : subtype);
}

/** A row of `COUTMSGS`, whoever wrote it. */
export interface PastRequest {
  routingId: string;
  xml: string | null;
  insertedAt: number;
}

const DAY_MS = 86_400_000;

/** The latest moment, up to now, at which the airport's clock reached one of these times of day (`03:30`). */
export function lastOccurrence(timesOfDay: readonly string[], now: number, zone: AirportZone): number {
  const today = zone.localOfInstant(now).slice(0, 10);
  const yesterday = new Date(Date.parse(today) - DAY_MS).toISOString().slice(0, 10);
  const moments = [yesterday, today].flatMap((day) =>
    timesOfDay.map((time) => timeIn(zone.name, `${day}T${time}`).toMillis()),
  );

  return Math.max(...moments.filter((moment) => moment <= now));
}
