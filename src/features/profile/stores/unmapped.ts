/** What messages have said that we had no place for. */
import { desc, eq, getTableColumns } from 'drizzle-orm';
import type { Db } from '../../../stores/postgres/connection.js';
import { unmappedField } from '../../../stores/postgres/schema/operations.js';
import { procState } from '../../../stores/postgres/schema/pipeline.js';
import { restored, type Words } from '../../../texts/words.js';

type UnmappedRow = Omit<typeof unmappedField.$inferSelect, 'sample' | 'sampleWords'> & {
  sample: Words;
  mailboxId: number | null;
};

export async function unmappedFields(db: Db, limit: number): Promise<UnmappedRow[]> {
  const rows = await db
    .select({ ...getTableColumns(unmappedField), mailboxId: procState.mailboxId })
    .from(unmappedField)
    .leftJoin(procState, eq(procState.seq, unmappedField.lastSeq))
    .orderBy(desc(unmappedField.lastSeenAt))
    .limit(limit);

  return rows.map(({ sampleWords, ...row }) => ({ ...row, sample: restored(row.sample, sampleWords) }));
}
