/** The record of what operators did. */
import { desc } from 'drizzle-orm';
import { excerpt } from '../../sis/invalid.js';
import type { Db } from './connection.js';
import { operatorAction } from './schema/operations.js';

export type ActionRow = typeof operatorAction.$inferSelect;

export async function recordAction(db: Db, actor: string, action: string, detail: string): Promise<void> {
  await db.insert(operatorAction).values({ actor: excerpt(actor), action, detail: excerpt(detail, 500) });
}

export function recentActions(db: Db): Promise<ActionRow[]> {
  return db.select().from(operatorAction).orderBy(desc(operatorAction.id)).limit(200);
}
