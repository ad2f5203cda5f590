/**
 * Ways to learn whether the mailbox has our columns and grants. EXPLAIN checks a statement's rights without running it.
 */
import type { Mailbox } from './mailbox.js';

export interface MailboxProbe {
  name: string;
  fix: string;
  run: () => Promise<unknown>;
}

export function mailboxProbes(mailbox: Mailbox): MailboxProbe[] {
  const { inTable, outTable } = mailbox;
  const probe = (name: string, fix: string, statement: string): MailboxProbe => ({
    name: `mailbox ${name}`,
    fix,
    run: () => mailbox.select(statement),
  });

  const columns = (table: string, setting: string, names: string): MailboxProbe =>
    probe(
      `columns of ${table}`,
      `Check ${setting}, ask for GRANT SELECT ON ${table}, and compare the table with sql/sandbox-mailbox.sql.`,
      `SELECT ${names} FROM ${table} LIMIT 0`,
    );

  const grant = (right: string, table: string, statement: string): MailboxProbe =>
    probe(
      `${right.split(' ')[0]} on ${table}`,
      `Ask the mailbox's owner for: GRANT ${right} ON ${table}`,
      `EXPLAIN ${statement}`,
    );

  return [
    columns(
      inTable,
      'MAILBOX_IN_TABLE',
      'CMINMSGS_ID, CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED, CMINMSGS_DATE_PROCESSED',
    ),
    columns(outTable, 'MAILBOX_OUT_TABLE', 'COUTMSGS_ID, COUTMSGS_CLOB_MSG, COUTMSGS_DATE_INSERTED, ROUTINGID'),
    {
      name: `mailbox index of ${inTable}`,
      fix: "Ask the mailbox's owner for an index that starts with CMINMSGS_ID.",
      async run() {
        if (!(await mailbox.idIndex())) throw new Error('without one, every poll reads the whole table');
      },
    },
    grant(
      'UPDATE (CMINMSGS_DATE_PROCESSED)',
      inTable,
      `UPDATE ${inTable} SET CMINMSGS_DATE_PROCESSED = NOW() WHERE 1 = 0`,
    ),
    grant(
      'INSERT',
      inTable,
      `INSERT INTO ${inTable} (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) SELECT '', NOW() FROM DUAL WHERE 1 = 0`,
    ),
    grant(
      'INSERT',
      outTable,
      `INSERT INTO ${outTable} (COUTMSGS_CLOB_MSG, COUTMSGS_DATE_INSERTED, ROUTINGID)
       SELECT '', NOW(), '' FROM DUAL WHERE 1 = 0`,
    ),
  ];
}
