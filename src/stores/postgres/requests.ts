/** `REQ_TRACK`. Every change happens under one lock, taken by `lockOpenRequests`. */

import { desc, eq, getTableColumns, sql } from 'drizzle-orm';
import type { SnapshotSummary } from '../../rules/effects.js';
import { type AodbRequest, advance, MAX_SEQN, type RequestEvent } from '../../rules/request.js';
import { restored } from '../../texts/words.js';
import { type Db, LOCKS, rowOf } from './connection.js';
import type { LedgerRow } from './message-search.js';
import { reqTrack } from './schema/aodb.js';

/** What the message that ended a request did. */
interface Answer extends Pick<LedgerRow, 'seq' | 'state' | 'detail' | 'detailWords'> {
  id: number;
  snapshot: (Pick<SnapshotSummary, 'flights' | 'created' | 'changed' | 'removed'> & { wasHeld: boolean }) | null;
}

export type RequestRow = typeof reqTrack.$inferSelect & { answer: Answer | null };

const WITH_ANSWER = {
  ...getTableColumns(reqTrack),
  answer: sql<Answer | null>`(
    select json_build_object('id', mailbox_id, 'seq', p.seq, 'state', p.state, 'detail', p.detail,
                             'detailWords', p.detail_words, 'snapshot', (
      select json_build_object('flights', flights, 'created', created, 'changed', changed, 'removed', removed,
                               'wasHeld', removes_only is not null)
      from schd_snap_log l where l.seq = p.seq))
    from proc_state p where p.seq = req_track.ended_by_seq)`,
};

export type NewRequest = Pick<AodbRequest, 'type' | 'subtype'> & Partial<Pick<AodbRequest, 'attempt' | 'notBefore'>>;

function fromRow({ notBefore, createdAt, updatedAt, ...columns }: typeof reqTrack.$inferSelect): AodbRequest {
  const { seqn, xml, afterSeq, afterOutId, deadline, detail, detailWords, ...row } = columns;
  const isOut = seqn !== null && xml !== null && afterSeq !== null && afterOutId !== null && deadline !== null;
  const sending = isOut ? { seqn, xml, afterSeq, afterOutId, deadline: deadline.getTime() } : null;

  return { ...row, detail: restored(detail, detailWords), sending, notBefore: notBefore.getTime() };
}

export async function openRequests(db: Db): Promise<AodbRequest[]> {
  const rows = await db.select().from(reqTrack).where(sql`${reqTrack.inFlight} or ${reqTrack.state} = 'queued'`);

  return rows.map(fromRow);
}

export async function lockOpenRequests(tx: Db): Promise<AodbRequest[]> {
  await tx.execute(sql`select pg_advisory_xact_lock(${LOCKS.requests}, 0)`);

  return openRequests(tx);
}

export async function saveRequest(tx: Db, { id, sending, notBefore, detail, ...request }: AodbRequest): Promise<void> {
  const unsent = { seqn: null, xml: null, afterSeq: null, afterOutId: null, deadline: null };
  const sent = sending && { ...sending, deadline: new Date(sending.deadline) };

  await tx
    .update(reqTrack)
    .set({
      ...request,
      detail: detail?.english ?? null,
      detailWords: detail?.stored ?? null,
      ...(sent ?? unsent),
      updatedAt: sql`now()`,
    })
    .where(eq(reqTrack.id, id));
}

/** Returns the request as the event left it, or undefined if the event did not fit. */
export async function advanceRequest(tx: Db, id: number, event: RequestEvent): Promise<AodbRequest | undefined> {
  const before = (await lockOpenRequests(tx)).find((request) => request.id === id);
  const after = before && advance(before, event);
  if (!after || after === before) return undefined;

  await saveRequest(tx, after);
  return after;
}

/** Registers a request, superseding older ones for the same thing. */
export async function addRequest(tx: Db, { notBefore, ...request }: NewRequest): Promise<number> {
  for (const older of await lockOpenRequests(tx)) {
    const isSame = older.type === request.type && older.subtype === request.subtype;
    if (isSame) await saveRequest(tx, advance(older, { is: 'superseded' }));
  }

  const [added] = await tx
    .insert(reqTrack)
    .values({ ...request, notBefore: new Date(notBefore ?? 0) })
    .returning({ id: reqTrack.id });

  return added?.id ?? 0;
}

/** Leaves out `skipped` numbers first. */
export async function nextSeqn(db: Db, skipped = 0): Promise<number> {
  const { seqn } = await rowOf<{ seqn: number }>(
    db,
    sql`select setval('request_seqn', (nextval('request_seqn') + ${skipped} - 1) % ${MAX_SEQN} + 1) as seqn`,
  );
  return seqn;
}

export async function findRequest(db: Db, id: number): Promise<RequestRow | undefined> {
  return (await db.select(WITH_ANSWER).from(reqTrack).where(eq(reqTrack.id, id)))[0];
}

export function recentRequests(db: Db, limit: number): Promise<RequestRow[]> {
  return db.select(WITH_ANSWER).from(reqTrack).orderBy(desc(reqTrack.id)).limit(limit);
}

/** The retry that followed a request's timeout. */
export async function findRetry(db: Db, { id, type, subtype, attempt }: RequestRow): Promise<RequestRow | undefined> {
  const follows = sql`${reqTrack.id} > ${id} and ${reqTrack.type} = ${type} and ${reqTrack.subtype} = ${subtype}`;
  const [next] = await db.select(WITH_ANSWER).from(reqTrack).where(follows).orderBy(reqTrack.id).limit(1);

  return next?.attempt === attempt + 1 ? next : undefined;
}
