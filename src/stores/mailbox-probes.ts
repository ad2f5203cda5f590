/**
 * Ways to learn whether the mailbox has our columns and grants. EXPLAIN checks a statement's rights without running it.
 */

import { IN_COLUMNS, type Mailbox } from './mailbox.js';
import { OUT_COLUMNS } from './mailbox-requests.js';

export interface MailboxProbe {
  name: string;
  fix: string;
  run: () => Promise<unknown>;
}

/** A shadow only reads. */
export function mailboxProbes(mailbox: Mailbox, isShadow: boolean): MailboxProbe[] {
  const { inTable, outTable } = mailbox;

  const columns = (table: string, setting: string, names: string): MailboxProbe => ({
    name: `mailbox columns of ${table}`,
    fix: `Check ${setting}, ask for GRANT SELECT ON ${table}, and compare the table with sql/sandbox-mailbox.sql.`,
    run: () => mailbox.select(`SELECT ${names} FROM ${table} LIMIT 0`),
  });

  const grant = (right: string, table: string, statement: string): MailboxProbe => ({
    name: `mailbox ${right.split(' ')[0]} on ${table}`,
    fix: `Ask the mailbox's owner for: GRANT ${right} ON ${table}`,
    run: () => mailbox.select(`EXPLAIN ${statement} WHERE 1 = 0`),
  });

  const reading: MailboxProbe[] = [
    columns(inTable, 'MAILBOX_IN_TABLE', `CMINMSGS_ID, ${IN_COLUMNS}, CMINMSGS_DATE_PROCESSED`),
    columns(outTable, 'MAILBOX_OUT_TABLE', `COUTMSGS_ID, ${OUT_COLUMNS}`),
    {
      name: `mailbox index of ${inTable}`,
      fix: "Ask the mailbox's owner for an index that starts with CMINMSGS_ID.",
      async run() {
        if (!(await mailbox.idIndex())) throw new Error('without one, every poll reads the whole table');
      },
    },
  ];
  const writing: MailboxProbe[] = [
    grant('UPDATE (CMINMSGS_DATE_PROCESSED)', inTable, `UPDATE ${inTable} SET CMINMSGS_DATE_PROCESSED = NOW()`),
    grant('INSERT', inTable, `INSERT INTO ${inTable} (${IN_COLUMNS}) SELECT '', NOW() FROM DUAL`),
    grant('INSERT', outTable, `INSERT INTO ${outTable} (${OUT_COLUMNS}) SELECT '', NOW(), '' FROM DUAL`),
  ];
  return isShadow ? reading : [...reading, ...writing];
}
