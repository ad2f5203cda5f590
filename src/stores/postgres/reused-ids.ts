/**
 * The row for which `MAILBOX_ID_REUSED` is raised. It is kept as the subject of the alert's cause: its id, with a prefix
 * if it is only an old row without its mark.
 */
import { sql } from 'drizzle-orm';
import { type Db, rowsOf } from './connection.js';

const OLD = 'old row ';

export interface ReusedRow {
  mailboxId: number;
  isReset: boolean;
}

export const subjectOf = ({ mailboxId, isReset }: ReusedRow): string => `${isReset ? '' : OLD}${mailboxId}`;

async function openSubjects(db: Db): Promise<string[]> {
  const causes = await rowsOf<{ subject: string }>(
    db,
    sql`select subject from alert_cause where kind = 'MAILBOX_ID_REUSED' and not cleared`,
  );
  return causes.map(({ subject }) => subject);
}

export async function loadReusedRow(db: Db): Promise<ReusedRow | undefined> {
  return (await openSubjects(db))
    .map((subject) => ({ mailboxId: Number(subject.replace(OLD, '')), isReset: !subject.startsWith(OLD) }))
    .find(({ mailboxId }) => Number.isInteger(mailboxId));
}

/** While it is, the mailbox may hold messages that we have not applied, so as of stands still and nothing is archived. */
export async function isResetSuspected(db: Db): Promise<boolean> {
  return (await openSubjects(db)).some((subject) => !subject.startsWith(OLD));
}
