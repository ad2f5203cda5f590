/** Queries that only a survey needs. */

import type { PastRequest } from '../../rules/request.js';
import type { IdRange, Mailbox } from '../../stores/mailbox.js';
import { latestRequests } from '../../stores/mailbox-requests.js';

const MAX_REQUESTS = 5000;

/** The arrival time has no index, so this halves the ids. A row without a time counts as recent. */
export async function firstIdSince(mailbox: Mailbox, ids: IdRange, since: number): Promise<number> {
  let [low, high] = [ids.first, ids.last + 1];

  while (low < high) {
    const middle = low + Math.floor((high - low) / 2);
    const [row] = await mailbox.select<{ id: number; isEarlier: number | null }>(
      `SELECT CMINMSGS_ID AS id, NULLIF(UNIX_TIMESTAMP(CMINMSGS_DATE_RECEIVED), 0) * 1000 < ? AS isEarlier
       FROM ${mailbox.inTable} WHERE CMINMSGS_ID >= ? ORDER BY 1 LIMIT 1`,
      since,
      middle,
    );

    if (row?.isEarlier) low = row.id + 1;
    else high = middle;
  }
  return low;
}

export async function hasStatusColumn(mailbox: Mailbox): Promise<boolean> {
  return (await mailbox.select(`SHOW COLUMNS FROM ${mailbox.inTable} LIKE 'CMINMSGS_STATUS'`)).length > 0;
}

export function statusesIn(
  mailbox: Mailbox,
  { first, last }: IdRange,
): Promise<{ status: string | null; count: number }[]> {
  return mailbox.select(
    `SELECT CAST(CMINMSGS_STATUS AS CHAR) AS status, COUNT(*) AS count FROM ${mailbox.inTable}
     WHERE CMINMSGS_ID BETWEEN ? AND ? GROUP BY 1`,
    first,
    last,
  );
}

/** The latest ones, newest first, as far back as `since`. */
export async function pastRequests(mailbox: Mailbox, since: number): Promise<PastRequest[]> {
  const requests = await latestRequests(mailbox, { limit: MAX_REQUESTS });

  return requests.filter(({ insertedAt }) => insertedAt >= since);
}
