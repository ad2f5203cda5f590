/**
 * Ways to learn whether the mailbox has our columns and grants. EXPLAIN checks a statement's rights without running it.
 */

import { WordedError, type Words, words } from '../texts/words.js';
import { IN_COLUMNS, type Mailbox } from './mailbox.js';
import { OUT_COLUMNS } from './mailbox-requests.js';

/** One of `doctor`'s checks. */
export interface Examination {
  name: Words;
  fix: Words;
  /** Says what it found, and throws when that is a problem. */
  look(): Promise<Words>;
}

/** A shadow only reads. */
export function mailboxExaminations(mailbox: Mailbox, isShadow: boolean): Examination[] {
  const { inTable, outTable } = mailbox;

  const works = (statement: string): Promise<Words> => mailbox.select(statement).then(() => words('in place'));

  const columns = (table: string, setting: string, names: string): Examination => ({
    name: words('mailbox columns of {0}', table),
    fix: words(
      'Check {0}, ask for GRANT SELECT ON {1}, and compare the table with sql/sandbox-mailbox.sql.',
      setting,
      table,
    ),
    look: () => works(`SELECT ${names} FROM ${table} LIMIT 0`),
  });

  const grant = (right: string, table: string, statement: string): Examination => ({
    name: words('mailbox {0} on {1}', right.split(' ')[0] ?? '', table),
    fix: words("Ask the mailbox's owner for: GRANT {0} ON {1}", right, table),
    look: () => works(`EXPLAIN ${statement} WHERE 1 = 0`),
  });

  const reading: Examination[] = [
    columns(inTable, 'MAILBOX_IN_TABLE', `CMINMSGS_ID, ${IN_COLUMNS}, CMINMSGS_DATE_PROCESSED`),
    columns(outTable, 'MAILBOX_OUT_TABLE', `COUTMSGS_ID, ${OUT_COLUMNS}`),
    {
      name: words('mailbox index of {0}', inTable),
      fix: words("Ask the mailbox's owner for an index that starts with CMINMSGS_ID."),
      async look() {
        if (!(await mailbox.idIndex())) throw new WordedError(words('without one, every poll reads the whole table'));
        return words('in place');
      },
    },
  ];
  const writing: Examination[] = [
    grant('UPDATE (CMINMSGS_DATE_PROCESSED)', inTable, `UPDATE ${inTable} SET CMINMSGS_DATE_PROCESSED = NOW()`),
    grant('INSERT', inTable, `INSERT INTO ${inTable} (${IN_COLUMNS}) SELECT '', NOW() FROM DUAL`),
    grant('INSERT', outTable, `INSERT INTO ${outTable} (${OUT_COLUMNS}) SELECT '', NOW(), '' FROM DUAL`),
  ];
  return isShadow ? reading : [...reading, ...writing];
}
