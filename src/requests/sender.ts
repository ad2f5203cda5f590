/**
 * Writes queued requests to `COUTMSGS`. Our intent is committed before the INSERT, and an INSERT that may have run is
 * never repeated, so no failure or kill can write a request twice.
 */
import { mailboxEnd } from '../processors/progress.js';
import { AlertChanges } from '../rules/effects.js';
import {
  type AodbRequest,
  lastOccurrence,
  nextToSend,
  type RequestEvent,
  type RequestType,
  requestSubjectOf,
  requestWords,
  SCHEDULE_REQUEST,
  seqnsToSkip,
} from '../rules/request.js';
import type { Services } from '../runtime/services.js';
import { seqnIn, writeRequest } from '../sis/write.js';
import { wordsOf } from '../stores/failure.js';
import { UncertainWrite } from '../stores/mailbox-pool.js';
import { lastRequestId, latestRequests, requestsAfter, sendRequest } from '../stores/mailbox-requests.js';
import { ownActor, recordAction } from '../stores/postgres/actions.js';
import { saveAlertChanges } from '../stores/postgres/alert-changes.js';
import { databaseNow } from '../stores/postgres/connection.js';
import { claimOccurrence } from '../stores/postgres/leases.js';
import { loadMailboxCursor } from '../stores/postgres/mailbox-cursor.js';
import { addRequest, advanceRequest, lockOpenRequests, nextSeqn, openRequests } from '../stores/postgres/requests.js';
import { verbatim, words } from '../texts/words.js';

type Needs = Pick<Services, 'settings' | 'log' | 'zone' | 'mailbox' | 'postgres'>;

const TYPES: readonly RequestType[] = ['RQFD', 'RQRD'];

export class RequestSender {
  hasOpenRequests = false;

  constructor(private readonly services: Needs) {}

  async runOnce(): Promise<void> {
    const { postgres, settings } = this.services;
    const open = await openRequests(postgres.db);
    this.hasOpenRequests = open.length > 0;

    for (const request of open) if (request.inFlight && request.write !== 'written') await this.#lookFor(request);

    if (!open.some(({ state }) => state === 'queued')) return;

    const now = await databaseNow(postgres.db);
    const hasRetries = open.some(({ state, attempt }) => state === 'queued' && attempt > 1);
    const lastRowAt = hasRetries ? (await loadMailboxCursor(postgres.db)).lastRowAt.getTime() : now;
    const isSilent = Math.abs(now - lastRowAt) > settings.AODB_SILENCE_MS;

    for (const type of TYPES) {
      const next = nextToSend(open, type, now, isSilent);
      if (next) await this.#send(next, isSilent);
    }
  }

  async #send(request: AodbRequest, isSilent: boolean): Promise<void> {
    const { mailbox, postgres, settings, zone, log } = this.services;
    const { id, type, subtype } = request;

    const afterOutId = await lastRequestId(mailbox);
    const { now, lastSeq } = await mailboxEnd(this.services);
    const seqn = await this.#unusedSeqn();
    const outbound = writeRequest(type, subtype, seqn, zone.localOfInstant(now));
    const deadline = now + settings.REQUEST_TIMEOUT_MS;
    const sending = { seqn, xml: outbound.xml, afterSeq: lastSeq, afterOutId, deadline };

    const isOurs = await postgres.transaction(async (tx) => {
      const isStillNext = nextToSend(await lockOpenRequests(tx), type, await databaseNow(tx), isSilent)?.id === id;
      return isStillNext && advanceRequest(tx, id, { is: 'sending', sending });
    });
    if (!isOurs) return;

    try {
      await sendRequest(mailbox, outbound);
    } catch (error) {
      if (error instanceof UncertainWrite) await this.#record(request, { is: 'uncertain' });
      else await this.#record(request, { is: 'not-written', detail: wordsOf(error) });
      throw error;
    }
    await this.#record(request, { is: 'written' });
    log.info({ request: id, topic: requestSubjectOf(request), seqn }, 'request sent');
  }

  /** The mailbox may hold numbers that we do not know of: our own from before a restore, or the legacy system's. */
  async #unusedSeqn(): Promise<number> {
    const { mailbox, postgres } = this.services;
    const used = (await latestRequests(mailbox)).flatMap(({ xml }) => seqnIn(xml) ?? []);
    const next = await nextSeqn(postgres.db);
    const skipped = seqnsToSkip(next, used);

    return skipped > 0 ? nextSeqn(postgres.db, skipped - 1) : next;
  }

  /** Not finding the row settles nothing, since the adapter may have taken it. The request then counts as sent. */
  async #lookFor(request: AodbRequest): Promise<void> {
    if (request.write === 'writing') await this.#record(request, { is: 'uncertain' });

    const rows = await requestsAfter(this.services.mailbox, request.sending?.afterOutId ?? 0);
    if (rows.some(({ xml }) => xml === request.sending?.xml)) await this.#record(request, { is: 'written' });
  }

  async #record(request: AodbRequest, event: RequestEvent): Promise<void> {
    const topic = requestSubjectOf(request);
    const about = requestWords(request);
    const alerts = new AlertChanges().clear('REQUEST_UNCERTAIN', topic).clear('REQUEST_NOT_WRITTEN', request.type);

    if (event.is === 'not-written')
      alerts.raise('REQUEST_NOT_WRITTEN', request.type, words('{0}: {1}', about, event.detail));
    if (event.is === 'uncertain') {
      alerts.raise('REQUEST_UNCERTAIN', topic, words('{0} will not be written again', about));
      this.services.log.warn({ request: request.id, topic }, 'a request may or may not have been written');
    }

    await this.services.postgres.transaction(async (tx) => {
      if (await advanceRequest(tx, request.id, event)) await saveAlertChanges(tx, alerts);
    });
  }
}

/** Asks for the schedule at the times in `SCHEDULE_SYNC_AT`. Times that pass while we are down make one request. */
export function dailyRequestOf(
  { postgres, zone, log }: Pick<Services, 'log' | 'zone' | 'postgres'>,
  timesOfDay: readonly string[],
): (now: number) => Promise<void> {
  let handled: number | undefined;

  return async (now) => {
    const dueAt = lastOccurrence(timesOfDay, now, zone);
    if (dueAt === handled) return;

    await postgres.transaction(async (tx) => {
      if (!(await claimOccurrence(tx, 'schedule-sync', dueAt))) return;

      await addRequest(tx, SCHEDULE_REQUEST);
      await recordAction(tx, ownActor(log, verbatim('SCHEDULE_SYNC_AT')), 'request', words('schedule'));
    });
    handled = dueAt;
  };
}
