/** Reference messages → changed records. */

import { isDeepStrictEqual } from 'node:util';
import type { ReferenceBody } from '../sis/message.js';
import type { ReferenceFields } from '../sis/reference.js';
import { words } from '../texts/words.js';
import type { Effects, GroupState, ReferenceRecords } from './effects.js';
import { appliedIf, type Message, type Outcome, skipped } from './message.js';

type Writes = Map<string, ReferenceFields | null>;

/** By code. Null deletes the record. */
function writesOf({ action, records }: ReferenceBody, stored: ReferenceRecords): Writes {
  const writes: Writes = new Map();

  if (action === 'list') for (const code of stored.keys()) writes.set(code, null);
  for (const { code, fields } of records) writes.set(code, action === 'delete' ? null : fields);
  return writes;
}

export function applyReference(message: Message, body: ReferenceBody, group: GroupState, effects: Effects): Outcome {
  const { mailboxId, seq } = message;
  const { category, action, records, wrongCount } = body;
  const state = group.categories.get(category.code);
  if (!state) throw new Error(`the category ${category.code} was not loaded`);

  if (seq < state.lastListSeq) {
    return skipped('SUPERSEDED', words('a later full list of {0} has been applied', category.code));
  }

  if (action === 'list' && records.length === 0 && !category.status) {
    effects.alerts.raise('EMPTY_REFERENCE_LIST', category.code, words('{0}, message {1}', category.code, mailboxId));
    return skipped('EMPTY_LIST', words('the list has no records, and would have emptied {0}', category.code));
  }
  if (action === 'list') {
    effects.alerts.clear('EMPTY_REFERENCE_LIST', category.code).clear('REFERENCE_INVALID', category.code);
  }
  if (wrongCount) {
    effects.logLines.push({ mailboxId, text: `RECS is ${wrongCount}, but the message holds ${records.length}` });
  }

  // A write replaces a whole record. So a late message undoes nothing: it skips the records that later ones named.
  const changed = [...writesOf(body, state.stored)].filter(
    ([code, fields]) =>
      seq > (state.lastNamedBy.get(code) ?? 0) && !isDeepStrictEqual(state.stored.get(code) ?? null, fields),
  );
  const due: Writes = effects.reference.get(category.code) ?? new Map<string, null>();
  effects.reference.set(category.code, due);

  for (const [code, fields] of changed) {
    due.set(code, fields);
    if (fields) state.stored.set(code, fields);
    else state.stored.delete(code);
  }
  return appliedIf(changed.length > 0);
}
