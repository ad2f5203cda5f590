/** Tests each assumption that traffic can test. The evidence names rows by id, and quotes no message. */
import { durationText } from '../../../rules/status.js';
import type { Words } from '../../../texts/words.js';
import { type SurveyText, words } from '../texts.js';
import type { Evidence } from './evidence.js';
import type { Findings } from './survey.js';
import { type Seen, sum } from './tally.js';

/** In a shorter stretch of the schedule, a reused `FLID` could not be told from a flight that was moved. */
const DAYS_TO_SHOW_REUSE = 31;

/** The share of messages that must agree on the difference between the two clocks. */
const AGREEING_SHARE = 0.8;
const WIDEST_ZONE_GAP_HOURS = 26;

export interface Facts extends Findings {
  evidence: Evidence;
  requestTimeoutMs: number;
}

interface Answer {
  verdict: 'confirmed' | 'contradicted' | 'open';
  evidence: Words;
}

export type TestedAssumption = { name: SurveyText } & Answer;

function answer(isContradicted: boolean, isConfirmed: boolean, evidence: Words): Answer {
  if (isContradicted) return { verdict: 'contradicted', evidence };

  return { verdict: isConfirmed ? 'confirmed' : 'open', evidence };
}

function cited(seen: readonly Seen[]): Words {
  const count = sum(seen.map(({ count }) => count));
  const ids = new Set(seen.flatMap(({ examples }) => examples.map(({ mailboxId }) => mailboxId)));

  return count === 0 ? words('none') : words('{0} (see row {1})', count, [...ids].slice(0, 3).join(', '));
}

/** One exception contradicts it. Seeing none confirms it, if the traffic was enough to have shown one. */
function unlessSeen(exceptions: readonly Seen[], isEnough: boolean, label: Words): Answer {
  const isSeen = exceptions.some(({ count }) => count > 0);

  return answer(isSeen, isEnough, words('{0}: {1}.', label, cited(exceptions)));
}

const deadOf = (reasons: Facts['reasons'], code: string): Seen[] =>
  reasons.filter((reason) => reason.state === 'dead' && reason.code === code);

/** A status is quoted only if it is a plain word. */
function statusName(status: string): Words | string {
  if (status === '') return words('(empty)');

  return /^(\w{1,20}|\(null\))$/.test(status) ? status : words('(other text)');
}

const ASSUMPTIONS: Partial<Record<SurveyText, (facts: Facts) => Answer>> = {
  'A snapshot holds the whole schedule': ({ evidence: { signs, mostDaysInSnapshot } }) => {
    const all = signs.get('snapshot').count;
    const oneDay = signs.get('one-day snapshot').count;
    const label = words(
      'Snapshots: {0}. Of one day only: {1}. Most days in one: {2}. Held for lacking upcoming flights',
      all,
      oneDay,
      mostDaysInSnapshot,
    );

    return unlessSeen([signs.get('held snapshot')], all > 1 && all > oneDay, label);
  },

  'An FLID is never used again': ({ evidence: { signs, scheduledDays } }) => {
    const label = words('Days of schedule seen: {0}. FLIDs used again', scheduledDays + 1);
    return unlessSeen([signs.get('reused FLID')], scheduledDays > DAYS_TO_SHOW_REUSE, label);
  },

  'Ids follow the time of arrival': ({ evidence: { signs } }) => {
    const label = words('Rows that arrived over a minute before the one below them');
    return unlessSeen([signs.get('out of order')], signs.get('timed row').count > 1, label);
  },

  'CMINMSGS_STATUS can be ignored': ({ evidence }) => {
    const statuses = evidence.statuses.list();
    const hasOtherWord = statuses.some(({ name }) => !/^(VALID|\(null\)|)$/i.test(name));
    const values = statuses.map(({ name, count }) => words('{0} {1}', statusName(name), count));
    const found = words('Its values: {0}.', values.length > 0 ? values : words('none'));

    return answer(statuses.length > 1 && hasOtherWord, statuses.length === 1, found);
  },

  'Every row gets marked, even a bad one': ({ evidence, marked, outcomes }) => {
    const unmarked = evidence.signs.get('unmarked among marked');
    const isConfirmed = marked > 0 && outcomes.dead > 0 && unmarked.count === 0;

    return answer(false, isConfirmed, words('Unmarked rows below a marked one: {0}.', cited([unmarked])));
  },

  "Times are in the airport's zone": ({ evidence: { clockOffsets } }) => {
    const { name: hours = '', count = 0 } = clockOffsets.list()[0] ?? {};
    const isClear = count > clockOffsets.total() * AGREEING_SHARE && Math.abs(Number(hours)) <= WIDEST_ZONE_GAP_HOURS;
    if (!isClear) return answer(false, false, words('DTTM keeps no steady distance from CMINMSGS_DATE_RECEIVED.'));

    const evidence = words('In {0} messages, DTTM is {1} h ahead of CMINMSGS_DATE_RECEIVED.', count, hours);
    if (hours === '0') return answer(false, true, evidence);

    return answer(true, false, words("{0} Check AIRPORT_TZ, and the mailbox server's time zone.", evidence));
  },

  'Values have the forms that we read': ({ unreadableValues, messages }) =>
    unlessSeen(unreadableValues, messages > 0, words('Unreadable')),

  'A full list has as many records as its RECS': ({ reasons, evidence: { signs } }) =>
    unlessSeen(deadOf(reasons, 'INCOMPLETE_LIST'), signs.get('snapshot').count > 0, words('Lists with fewer')),

  'Schedule records do not carry CTOT or PSHT': ({ evidence: { signs } }) => {
    const changes = signs.get('change of CTOT or PSHT').count;
    const label = words('{0} changes carry them. Records that do', changes);

    return unlessSeen([signs.get('record with CTOT or PSHT')], changes > 0 && signs.get('snapshot').count > 1, label);
  },

  'No other kind of SCHD changes flights': ({ evidence: { signs }, messages }) =>
    unlessSeen([signs.get('other kind of SCHD')], messages > 0, words('Other kinds, such as SCHD/DEL')),

  'Messages are within our limits': ({ reasons, messages, sizes }) =>
    unlessSeen(
      deadOf(reasons, 'TOO_LARGE'),
      messages > 0,
      words('The largest has {0} bytes. Too large', sizes.largest),
    ),

  'A request for the schedule needs no dates': ({ requests }) => {
    const forSchedule = requests.filter(({ routingId }) => routingId.endsWith('RQFD'));
    const total = (hasDates: boolean, figure: 'count' | 'answered' | 'refused'): number =>
      sum(forSchedule.filter(({ hasDateRange }) => hasDateRange === hasDates).map((kind) => kind[figure]));
    const described = (hasDates: boolean): Words =>
      words(
        '{0}, of which {1} were answered and {2} refused',
        total(hasDates, 'count'),
        total(hasDates, 'answered'),
        total(hasDates, 'refused'),
      );

    const isAnswered = total(false, 'answered') > 0;
    const evidence = words('With dates: {0}. Without: {1}.', described(true), described(false));
    return answer(!isAnswered && total(false, 'refused') > 0, isAnswered, evidence);
  },

  'Answers come within REQUEST_TIMEOUT_MS': ({ requests, requestTimeoutMs }) => {
    const replies = sum(requests.map(({ answered, refused }) => answered + refused));
    if (replies === 0) return answer(false, false, words('No reply could be paired with a request.'));

    const longestMs = Math.max(...requests.map(({ longestWaitMs }) => longestWaitMs));
    const evidence = words('The slowest of {0} took {1}.', replies, durationText(longestMs));
    return answer(longestMs > requestTimeoutMs, true, evidence);
  },
};

export function testAssumptions(facts: Facts): TestedAssumption[] {
  return Object.entries(ASSUMPTIONS).map(([name, test]) => ({ name: name as SurveyText, ...test(facts) }));
}
