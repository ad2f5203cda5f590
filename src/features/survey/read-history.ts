/** Reads a mailbox's history through the reader and the rules. It only selects, and needs no other server. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../config.js';
import { readRow } from '../../intake/entries.js';
import type { Profile } from '../../rules/profile.js';
import { AirportZone } from '../../sis/zone.js';
import { Outage, wordsOf } from '../../stores/failure.js';
import type { IdRange, Mailbox } from '../../stores/mailbox.js';
import { latestRequests } from '../../stores/mailbox-requests.js';
import type { Words } from '../../texts/words.js';
import type { Traffic } from '../profile/rules/draft.js';
import { type TestedAssumption, testAssumptions } from './rules/assumptions.js';
import { type Findings, Survey } from './rules/survey.js';
import { Tally } from './rules/tally.js';
import { words } from './texts.js';

const PAGE_ROWS = 500;
const MAX_REQUESTS = 5000;

export const SURVEY_SETTINGS = [
  'AIRPORT_TZ',
  'MAX_MESSAGE_BYTES',
  'PROVISIONAL_FLIGHTS',
  'SNAPSHOT_HOLD_PERCENT',
  'REQUEST_TIMEOUT_MS',
] as const;

interface SurveyOptions extends Pick<Settings, (typeof SURVEY_SETTINGS)[number]> {
  profile: Profile;
  fromId: number;
  since: number | undefined;
  /** Rows a second. 0 is as fast as possible. */
  rate: number;
  signal: AbortSignal;
  /** `share` is from 0 to 1. */
  onProgress: (share: number, rows: number) => void;
}

export interface SurveyReport extends Findings {
  /** Why it did not reach the end. */
  cutShort: Words | null;
  assumptions: TestedAssumption[];
}

/** The arrival time has no index, so this halves the ids. A row without a time counts as recent. */
async function firstIdSince(mailbox: Mailbox, ids: IdRange, since: number): Promise<number> {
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

async function countStatuses(statuses: Tally, mailbox: Mailbox, { first, last }: IdRange): Promise<void> {
  const rows = await mailbox.select<{ status: string | null; count: number }>(
    `SELECT CAST(CMINMSGS_STATUS AS CHAR) AS status, COUNT(*) AS count FROM ${mailbox.inTable}
     WHERE CMINMSGS_ID BETWEEN ? AND ? GROUP BY 1`,
    first,
    last,
  );
  for (const { status, count } of rows) statuses.add(status ?? '(null)', undefined, count);
}

async function readInto(survey: Survey, mailbox: Mailbox, ids: IdRange, options: SurveyOptions): Promise<void> {
  const { profile, rate, signal, onProgress } = options;
  const hasStatus = (await mailbox.select(`SHOW COLUMNS FROM ${mailbox.inTable} LIKE 'CMINMSGS_STATUS'`)).length > 0;
  let count = 0;

  for (let first = ids.first; first <= ids.last && !signal.aborted; ) {
    const startedAt = performance.now();
    const rows = await mailbox.read({ first, last: ids.last }, 0, Math.min(PAGE_ROWS, rate || PAGE_ROWS));
    const last = rows.at(-1)?.mailboxId ?? ids.last;

    if (hasStatus) await countStatuses(survey.evidence.statuses, mailbox, { first, last });
    for (const row of rows) survey.add(row, await readRow(mailbox, row, options.MAX_MESSAGE_BYTES, profile.tags));

    first = last + 1;
    count += rows.length;
    onProgress((first - ids.first) / (ids.last + 1 - ids.first), count);

    // Each page is paced by itself, so a slow stretch is not made up for by a burst.
    if (rate > 0) await sleep(Math.max(0, (rows.length / rate) * 1000 - (performance.now() - startedAt)));
  }
}

export async function surveyMailbox(
  mailbox: Mailbox,
  options: SurveyOptions,
): Promise<{ found: SurveyReport; traffic: Traffic }> {
  const { PROVISIONAL_FLIGHTS: provisionalFlights, SNAPSHOT_HOLD_PERCENT: holdPercent } = options;
  const { AIRPORT_TZ, REQUEST_TIMEOUT_MS: requestTimeoutMs, profile, fromId, since } = options;

  // It ends where the mailbox ends now, so traffic cannot keep it going.
  const ids = (await mailbox.idsAbove(fromId - 1)) ?? { first: 1, last: 0 };
  if (since !== undefined) ids.first = await firstIdSince(mailbox, ids, since);

  // The first rows may answer a request that was sent just before them.
  const [firstRow] = await mailbox.read(ids, 0, 1);
  const latest = firstRow ? await latestRequests(mailbox, { limit: MAX_REQUESTS }) : [];
  const requests = latest.filter(({ insertedAt }) => insertedAt >= (firstRow?.receivedAt ?? 0) - requestTimeoutMs);
  const survey = new Survey({ zone: new AirportZone(AIRPORT_TZ), provisionalFlights, holdPercent, profile }, requests);

  // Hours of reading are worth a report, even if the end was not reached.
  const cutShort = await readInto(survey, mailbox, ids, options).then(
    () => (options.signal.aborted ? words('it was stopped') : null),
    (error: unknown) => (error instanceof Outage ? wordsOf(error) : Promise.reject(error)),
  );

  const findings = survey.findings();
  const assumptions = testAssumptions({ ...findings, evidence: survey.evidence, requestTimeoutMs });
  const traffic = { ...survey.dialect.seen(), unknownTypes: findings.unknownTypes };

  return { found: { cutShort, ...findings, assumptions }, traffic };
}
