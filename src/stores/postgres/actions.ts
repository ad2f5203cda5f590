/** The record of what operators did. */
import { and, desc, eq, gte, lte, type SQL, sql } from 'drizzle-orm';
import type { Action } from '../../rules/actions.js';
import { excerpt } from '../../sis/invalid.js';
import type { Words } from '../../texts/words.js';
import type { Db } from './connection.js';
import { operatorAction } from './schema/operations.js';

export type ActionRow = typeof operatorAction.$inferSelect;

export async function recordAction(db: Db, actor: string, action: Action, detail: Words): Promise<void> {
  await db.insert(operatorAction).values({ actor: excerpt(actor), action, detail: excerpt(detail, detail.length) });
}

export interface ActionFilter {
  action?: Action;
  /** In who did it, or in its detail. A number matches only whole, so that an id finds itself alone. */
  text?: string;
  from?: Date;
  to?: Date;
}

function mentioning(typed: string): SQL {
  const [all, text] = [sql`(${operatorAction.actor} || ' ' || ${operatorAction.detail})`, typed.normalize('NFKC')];

  return /^\d+$/.test(text)
    ? sql`${operatorAction.detail} ~ ${`\\m${text}\\M`}`
    : sql`strpos(lower(normalize(${all}, nfkc)), lower(${text})) > 0`;
}

/** Newest first. */
export function searchActions(db: Db, { action, text, from, to }: ActionFilter, limit: number): Promise<ActionRow[]> {
  const conditions = and(
    action && eq(operatorAction.action, action),
    text ? mentioning(text) : undefined,
    from && gte(operatorAction.at, from),
    to && lte(operatorAction.at, to),
  );
  return db.select().from(operatorAction).where(conditions).orderBy(desc(operatorAction.id)).limit(limit);
}
