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

export const REUSE_SUBJECTS = sql`select subject from alert_cause where kind = 'MAILBOX_ID_REUSED' and not cleared`;

export async function reuseSubjects(db: Db): Promise<string[]> {
  return (await rowsOf<{ subject: string }>(db, REUSE_SUBJECTS)).map(({ subject }) => subject);
}

export function reusedRowOf(subjects: readonly string[]): ReusedRow | undefined {
  return subjects
    .map((subject) => ({ mailboxId: Number(subject.replace(OLD, '')), isReset: !subject.startsWith(OLD) }))
    .find(({ mailboxId }) => Number.isInteger(mailboxId));
}

/** While there are any, the mailbox may hold messages that we have not applied, so as of stands still and nothing is archived. */
export const hasSignsOfReset = (subjects: readonly string[]): boolean =>
  subjects.some((subject) => !subject.startsWith(OLD));
