/** The record of what operators did. */
import { excerpt } from '../../sis/invalid.js';
import type { Words } from '../../texts/words.js';
import type { Db } from './connection.js';
import { operatorAction } from './schema/operations.js';

/** Features add their own. */
export const EXCHANGE_ACTIONS: readonly string[] = [
  'replay',
  'dismiss',
  'request',
  'confirm',
  'discard',
  'send',
  'rebuild',
  'archive',
  'resume',
];

export async function recordAction(db: Db, actor: string, action: string, detail: Words): Promise<void> {
  await db.insert(operatorAction).values({ actor: excerpt(actor), action, detail: excerpt(detail, detail.length) });
}
