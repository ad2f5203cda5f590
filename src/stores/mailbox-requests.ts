/** The mailbox's other table, `COUTMSGS`, which holds the requests to the AODB. */

import type { PastRequest } from '../rules/request.js';
import type { OutboundRequest } from '../sis/write.js';
import type { Mailbox } from './mailbox.js';

/** The columns that we insert. */
export const OUT_COLUMNS = 'COUTMSGS_CLOB_MSG, COUTMSGS_DATE_INSERTED, ROUTINGID';

export async function lastRequestId(mailbox: Mailbox): Promise<number> {
  const [row] = await mailbox.select<{ id: number | null }>(`SELECT MAX(COUTMSGS_ID) AS id FROM ${mailbox.outTable}`);

  return row?.id ?? 0;
}

/** Throws `UncertainWrite` when the row may have been written. Any other error means that it was not. */
export async function sendRequest(mailbox: Mailbox, { xml, routingId }: OutboundRequest): Promise<void> {
  await mailbox.run(`INSERT INTO ${mailbox.outTable} (${OUT_COLUMNS}) VALUES (?, NOW(), ?)`, [xml, routingId]);
}

/** Whoever made them, newest first. With `between`, only those made between these two times. */
export function latestRequests(
  mailbox: Mailbox,
  { limit = 100, between }: { limit?: number; between?: [from: number, to: number] } = {},
): Promise<PastRequest[]> {
  const when = between
    ? 'WHERE COUTMSGS_DATE_INSERTED BETWEEN FROM_UNIXTIME(? / 1000) AND FROM_UNIXTIME(? / 1000)'
    : '';

  return mailbox.select(
    `SELECT ROUTINGID AS routingId, CAST(LEFT(COUTMSGS_CLOB_MSG, 2000) AS CHAR) AS xml,
            UNIX_TIMESTAMP(COUTMSGS_DATE_INSERTED) * 1000 AS insertedAt
     FROM ${mailbox.outTable} ${when} ORDER BY COUTMSGS_ID DESC LIMIT ?`,
    ...(between ?? []),
    limit,
  );
}

export function requestsAfter(mailbox: Mailbox, id: number): Promise<{ id: number; xml: string | null }[]> {
  return mailbox.select(
    `SELECT COUTMSGS_ID AS id, CAST(COUTMSGS_CLOB_MSG AS CHAR) AS xml FROM ${mailbox.outTable}
     WHERE COUTMSGS_ID > ? AND ROUTINGID LIKE 'OSH5%' ORDER BY COUTMSGS_ID LIMIT 1000`,
    id,
  );
}
