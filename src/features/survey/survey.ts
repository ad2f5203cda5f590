/** Reads a mailbox's history through the reader and the rules. It only selects, and needs no other server. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Settings } from '../../config.js';
import { readRow } from '../../intake/entries.js';
import { AirportZone } from '../../sis/zone.js';
import { describe, Outage } from '../../stores/failure.js';
import type { IdRange, Mailbox } from '../../stores/mailbox.js';
import { firstIdSince, hasStatusColumn, pastRequests, statusesIn } from './mailbox-history.js';
import { type Verdict, verdictsOn } from './rules/assumptions.js';
import { type Findings, Survey } from './rules/survey.js';

const PAGE_ROWS = 500;

export const SURVEY_SETTINGS = [
  'AIRPORT_TZ',
  'MAX_MESSAGE_BYTES',
  'PROVISIONAL_FLIGHTS',
  'SNAPSHOT_HOLD_PERCENT',
  'REQUEST_TIMEOUT_MS',
] as const;

type SurveySettings = Pick<Settings, (typeof SURVEY_SETTINGS)[number]>;

export interface SurveyOptions {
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
  cutShort: string | null;
  assumptions: Verdict[];
}

/** It ends where the mailbox ends now, so traffic cannot keep it going. */
async function rangeOf(mailbox: Mailbox, { fromId, since }: SurveyOptions): Promise<IdRange> {
  const ids = (await mailbox.idsAbove(fromId - 1)) ?? { first: 1, last: 0 };

  return since === undefined ? ids : { first: await firstIdSince(mailbox, ids, since), last: ids.last };
}

async function readInto(
  survey: Survey,
  mailbox: Mailbox,
  ids: IdRange,
  maxBytes: number,
  options: SurveyOptions,
): Promise<void> {
  const { rate, signal, onProgress } = options;
  const hasStatus = await hasStatusColumn(mailbox);
  let count = 0;

  for (let first = ids.first; first <= ids.last && !signal.aborted; ) {
    const startedAt = performance.now();
    const rows = await mailbox.read({ first, last: ids.last }, 0, Math.min(PAGE_ROWS, rate || PAGE_ROWS));
    const last = rows.at(-1)?.mailboxId ?? ids.last;
    const statuses = hasStatus ? await statusesIn(mailbox, { first, last }) : [];

    for (const row of rows) survey.add(row, await readRow(mailbox, row, maxBytes));
    for (const each of statuses) survey.evidence.statuses.add(each.status ?? '(null)', undefined, each.count);

    first = last + 1;
    count += rows.length;
    onProgress((first - ids.first) / (ids.last + 1 - ids.first), count);

    // Each page is paced by itself, so a slow stretch is not made up for by a burst.
    if (rate > 0) await sleep(Math.max(0, (rows.length / rate) * 1000 - (performance.now() - startedAt)));
  }
}

export async function surveyMailbox(
  mailbox: Mailbox,
  settings: SurveySettings,
  options: SurveyOptions,
): Promise<SurveyReport> {
  const { AIRPORT_TZ, PROVISIONAL_FLIGHTS: provisionalFlights, SNAPSHOT_HOLD_PERCENT: holdPercent } = settings;
  const ids = await rangeOf(mailbox, options);
  const [firstRow] = await mailbox.read(ids, 0, 1);
  const requests = firstRow
    ? await pastRequests(mailbox, (firstRow.receivedAt ?? 0) - settings.REQUEST_TIMEOUT_MS)
    : [];
  const survey = new Survey({ zone: new AirportZone(AIRPORT_TZ), provisionalFlights, holdPercent }, requests);

  // Hours of reading are worth a report, even if the end was not reached.
  const cutShort = await readInto(survey, mailbox, ids, settings.MAX_MESSAGE_BYTES, options).then(
    () => (options.signal.aborted ? 'it was stopped' : null),
    (error: unknown) => (error instanceof Outage ? describe(error) : Promise.reject(error)),
  );

  const findings = survey.findings();
  const assumptions = verdictsOn({
    ...findings,
    evidence: survey.evidence,
    requestTimeoutMs: settings.REQUEST_TIMEOUT_MS,
  });

  return { cutShort, ...findings, assumptions };
}
