/** The record of who changed what. Each action is a row, and a log line that a restore cannot take back. */
import { sql } from 'drizzle-orm';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import type { Label, Words } from '../../texts/words.js';
import { type Db, pagesOf } from './connection.js';
import { operatorAction } from './schema/operations.js';
import { onceCommitted } from './transaction.js';

/** Features add their own. */
export const EXCHANGE_ACTIONS: Readonly<Record<string, Label>> = {
  replay: { en: 'replay', zh: '重放' },
  dismiss: { en: 'dismiss', zh: '忽略' },
  request: { en: 'request', zh: '请求' },
  confirm: { en: 'confirm', zh: '确认删除' },
  discard: { en: 'discard', zh: '放弃删除' },
  send: { en: 'send', zh: '发送报文' },
  rebuild: { en: 'rebuild', zh: '重建' },
  archive: { en: 'archive', zh: '归档' },
  resume: { en: 'resume', zh: '重置后恢复读取' },
};

/** A post works without PostgreSQL, so it waits no longer than this for anything to be noted there. */
export const NOTE_PATIENCE_MS = 1000;

export interface Actor {
  /** Of the account, the token or the system user. Actions are filtered by it. */
  name: string;
  /** Who, and from where. */
  words: Words;
  /** Of the process that acts for them. */
  log: Logger;
  /** A command's log is a terminal, so the service logs its actions again. */
  isCommand?: true;
}

/** For what the service does by itself. */
export const ownActor = (log: Logger, who: Words): Actor => ({ name: who.english, words: who, log });

export interface Action {
  actor: Actor;
  action: string;
  what: Words;
}

type Row = typeof operatorAction.$inferInsert;

function rowOf({ actor, action, what }: Action): Row {
  return {
    actorName: actor.name,
    actor: actor.words.english,
    actorWords: actor.words.stored,
    action,
    detail: what.english,
    detailWords: what.stored,
    awaitsLog: actor.isCommand,
  };
}

/** `LOG_LEVEL` does not silence these lines. */
function writeLine(log: Logger, { actorName: who, actor, action, detail }: Row, more: object = {}): void {
  log.child({}, { level: 'info' }).info({ who, actor, action, detail, ...more }, 'action');
}

export function logAction(done: Action): void {
  writeLine(done.actor.log, rowOf(done));
}

export async function insertActions(db: Db, actions: readonly Action[]): Promise<void> {
  for (const page of pagesOf(actions)) await db.insert(operatorAction).values(page.map(rowOf));
}

/** For a change in PostgreSQL. It is recorded in the change's own transaction, and logged unless that is rolled back. */
export async function recordAction(tx: Db, actor: Actor, action: string, what: Words): Promise<void> {
  const row = rowOf({ actor, action, what });

  await tx.insert(operatorAction).values(row);
  onceCommitted(tx, (isConfirmed) => writeLine(actor.log, row, isConfirmed ? {} : { unconfirmed: true }));
}

/** Logs what is done already, and waits briefly for its row. It never fails: without PostgreSQL, the line has to do. */
export async function logWhileInserting(done: Action, inserting: Promise<void>): Promise<void> {
  const { actor, action } = done;
  const reported = inserting.catch((error: unknown) => {
    actor.log.warn({ error, action }, 'an action is in the log, and may be missing from Actions');
  });

  logAction(done);

  // A command ends its process next, and would take the row with it.
  await (actor.isCommand ? reported : pTimeout(reported, { milliseconds: NOTE_PATIENCE_MS, message: false }));
}

/** For a change that is not in PostgreSQL, or has no one transaction. */
export function noteAction(db: Db, actor: Actor, action: string, what: Words): Promise<void> {
  const done = { actor, action, what };

  return logWhileInserting(done, insertActions(db, [done]));
}

/** Puts what commands have done into the service's log. The lines come first, so a failure repeats some and loses none. */
export async function logCommandActions(db: Db, log: Logger): Promise<void> {
  const { id, awaitsLog } = operatorAction;
  const rows = await db.select().from(operatorAction).where(sql`${awaitsLog}`).orderBy(id).limit(1000);
  if (rows.length === 0) return;

  for (const row of rows) writeLine(log, row, { at: row.at });
  await db
    .update(operatorAction)
    .set({ awaitsLog: false })
    .where(sql`${id} in ${rows.map((row) => row.id)}`);
}
