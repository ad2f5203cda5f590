/** The record of what operators did. */
import { type Label, type Words, words } from '../../texts/words.js';
import type { Db } from './connection.js';
import { operatorAction } from './schema/operations.js';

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

export const COMMAND_LINE: Words = words('command line');

export async function recordAction(db: Db, who: Words, action: string, what: Words): Promise<void> {
  const actor = who.cut(80);

  await db
    .insert(operatorAction)
    .values({ actor: actor.english, actorWords: actor.stored, action, detail: what.english, detailWords: what.stored });
}
