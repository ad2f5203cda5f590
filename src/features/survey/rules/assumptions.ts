/** A verdict on each assumption that traffic can test. The evidence names rows by id, and quotes no message. */
import { durationText } from '../../../rules/status.js';
import type { Evidence, Sign } from './evidence.js';
import type { RequestKind } from './past-requests.js';
import type { Findings } from './survey.js';
import type { Counted } from './tally.js';

/** In a shorter stretch of the schedule, a reused `FLID` could not be told from a flight that was moved. */
const DAYS_TO_SHOW_REUSE = 31;

/** The share of messages that must agree on the difference between the two clocks. */
const AGREEING_SHARE = 0.8;
const WIDEST_ZONE_GAP_HOURS = 26;

export interface Verdict {
  name: string;
  verdict: 'confirmed' | 'contradicted' | 'open';
  evidence: string;
}

export interface Facts extends Findings {
  evidence: Evidence;
  requestTimeoutMs: number;
}

type Judgement = [verdict: Verdict['verdict'], evidence: string];

const judged = (isContradicted: boolean, isConfirmed: boolean, evidence: string): Judgement => [
  isContradicted ? 'contradicted' : isConfirmed ? 'confirmed' : 'open',
  evidence,
];

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

function cited({ count, ids }: { count: number; ids: number[] }): string {
  return count === 0 ? 'none' : `${count} (see row ${ids.slice(0, 3).join(', ')})`;
}

function together(counted: readonly Pick<Counted, 'count' | 'examples'>[]): { count: number; ids: number[] } {
  const ids = counted.flatMap(({ examples }) => examples.map(({ mailboxId }) => mailboxId));

  return { count: sum(counted.map(({ count }) => count)), ids: [...new Set(ids)] };
}

const deadOf = ({ reasons }: Facts, code: string): ReturnType<typeof together> =>
  together(reasons.filter((reason) => reason.state === 'dead' && reason.code === code));

function snapshotsAreWhole({ evidence }: Facts): Judgement {
  const [all, oneDay, held] = [evidence.of('snapshot'), evidence.of('one-day snapshot'), evidence.of('held snapshot')];
  const days = `Snapshots: ${all.count}. Of one day only: ${oneDay.count}. Most days in one: ${evidence.mostDaysInSnapshot}.`;
  const text = `${days} Held for lacking upcoming flights: ${cited(held)}.`;

  return judged(held.count > 0, all.count > 1 && all.count > oneDay.count, text);
}

function neverSeen(sign: Sign, evidence: Evidence, isTelling: boolean, context: string): Judgement {
  const found = evidence.of(sign);

  return judged(found.count > 0, isTelling, `${context}: ${cited(found)}.`);
}

function statusSaysNothing({ evidence }: Facts): Judgement {
  const statuses = evidence.statuses.list();
  const hasOtherWord = statuses.some(({ name }) => !/^(VALID|\(null\)|)$/i.test(name));
  const values = statuses
    .map(
      ({ name, count }) => `${/^(\w{1,20}|\(null\))$/.test(name) ? name : name ? '(other text)' : '(empty)'} ${count}`,
    )
    .join(', ');

  return judged(statuses.length > 1 && hasOtherWord, statuses.length === 1, `Its values: ${values || 'none'}.`);
}

function timesAreLocal({ evidence: { clockOffsets } }: Facts): Judgement {
  const [{ name, count } = { name: '', count: 0 }] = clockOffsets.list();
  const isClear = count > clockOffsets.total() * AGREEING_SHARE && Math.abs(Number(name)) <= WIDEST_ZONE_GAP_HOURS;
  if (!isClear) return ['open', 'DTTM keeps no steady distance from CMINMSGS_DATE_RECEIVED.'];

  const advice = name === '0' ? '' : " Check AIRPORT_TZ, and the mailbox server's time zone.";
  return judged(
    name !== '0',
    true,
    `In ${count} messages, DTTM is ${name} h ahead of CMINMSGS_DATE_RECEIVED.${advice}`,
  );
}

function requestsNeedNoDates({ requests }: Facts): Judgement {
  const forSchedule = requests.filter(({ routingId }) => routingId.endsWith('RQFD'));
  const total = (hasDates: boolean, figure: 'count' | 'answered' | 'refused'): number =>
    sum(forSchedule.filter(({ hasDateRange }) => hasDateRange === hasDates).map((kind: RequestKind) => kind[figure]));

  const described = (hasDates: boolean): string =>
    `${total(hasDates, 'count')}, of which ${total(hasDates, 'answered')} were answered and ${total(hasDates, 'refused')} refused`;
  const isAnswered = total(false, 'answered') > 0;

  return judged(
    !isAnswered && total(false, 'refused') > 0,
    isAnswered,
    `With dates: ${described(true)}. Without: ${described(false)}.`,
  );
}

function answersComeInTime({ requests, requestTimeoutMs }: Facts): Judgement {
  const replies = sum(requests.map(({ answered, refused }) => answered + refused));
  const longestMs = Math.max(0, ...requests.map(({ longestWaitMs }) => longestWaitMs));
  const text =
    replies > 0
      ? `The slowest of ${replies} took ${durationText(longestMs).english}.`
      : 'No reply could be paired with a request.';

  return judged(longestMs > requestTimeoutMs, replies > 0, text);
}

const ASSUMPTIONS: Record<string, (facts: Facts) => Judgement> = {
  'A snapshot holds the whole schedule': snapshotsAreWhole,

  'An FLID is never used again': ({ evidence }) =>
    neverSeen(
      'reused FLID',
      evidence,
      evidence.scheduledDays > DAYS_TO_SHOW_REUSE,
      `Days of schedule seen: ${evidence.scheduledDays + 1}. FLIDs used again`,
    ),

  'Ids follow the time of arrival': ({ evidence }) =>
    neverSeen(
      'out of order',
      evidence,
      evidence.of('timed row').count > 1,
      'Rows that arrived over a minute before the one below them',
    ),

  'CMINMSGS_STATUS can be ignored': statusSaysNothing,

  'Every row gets marked, even a bad one': ({ evidence, marked, outcomes }) => {
    const holes = evidence.of('unmarked among marked');
    return judged(
      false,
      marked > 0 && outcomes.dead > 0 && holes.count === 0,
      `Unmarked rows below a marked one: ${cited(holes)}.`,
    );
  },

  "Times are in the airport's zone": timesAreLocal,

  'Values have the forms that we read': ({ unreadableValues, messages }) =>
    judged(unreadableValues.length > 0, messages > 0, `Unreadable: ${cited(together(unreadableValues))}.`),

  'A full list has as many records as its RECS': (facts) => {
    const short = deadOf(facts, 'INCOMPLETE_LIST');
    return judged(short.count > 0, facts.evidence.of('snapshot').count > 0, `Lists with fewer: ${cited(short)}.`);
  },

  'Schedule records do not carry CTOT or PSHT': ({ evidence }) => {
    const changes = evidence.of('change of CTOT or PSHT').count;
    const isTelling = changes > 0 && evidence.of('snapshot').count > 1;

    return neverSeen('record with CTOT or PSHT', evidence, isTelling, `${changes} changes carry them. Records that do`);
  },

  'No other kind of SCHD changes flights': ({ unknownTypes, messages }) => {
    const others = together(unknownTypes.filter(({ path }) => path.startsWith('META/TYPE=SCHD/')));
    return judged(others.count > 0, messages > 0, `Other kinds, such as SCHD/DEL: ${cited(others)}.`);
  },

  'Messages are within our limits': (facts) => {
    const large = deadOf(facts, 'TOO_LARGE');
    return judged(
      large.count > 0,
      facts.messages > 0,
      `The largest has ${facts.sizes.largest} bytes. Too large: ${cited(large)}.`,
    );
  },

  'A request for the schedule needs no dates': requestsNeedNoDates,
  'Answers come within REQUEST_TIMEOUT_MS': answersComeInTime,
};

export function verdictsOn(facts: Facts): Verdict[] {
  return Object.entries(ASSUMPTIONS).map(([name, judge]) => {
    const [verdict, evidence] = judge(facts);
    return { name, verdict, evidence };
  });
}
