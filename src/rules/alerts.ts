/**
 * What an alert is, and the kinds that the exchange itself raises. A feature declares its own kinds in the same form.
 * The API, the console, notifications and `docs/alerts.md` all take their words from these entries.
 */
import type { Text } from '../texts/words.js';

const HOUR_MS = 3_600_000;

export interface AlertRule {
  title: Text;
  effect: Text;
  remedy: Text;
  /** More for the manual, in Markdown. */
  note?: string;
  /** The console page to look at next, below `/admin`. */
  page?: string;
  /** Displays have stopped or fallen behind, or nobody would hear of it. Any other alert is a warning. */
  isCritical?: true;
  /** While it is open, some display may be wrong even though *as of* keeps up. */
  touchesBoards?: true;
  /** For a cause that nothing may ever put right: how long it stays open. */
  lapsesAfterMs?: number;
  /** One lasting cause is reported over and over, in changing words. So only a new subject is a new cause. */
  isReportedRepeatedly?: true;
}

/** By kind. */
export type AlertCatalogue = Readonly<Record<string, AlertRule>>;

/** An alert can outlast its kind, when a later release or a site's own build has dropped that. */
export function ruleOf(catalogue: AlertCatalogue, kind: string): AlertRule {
  return catalogue[kind] ?? { title: 'Alert', effect: 'None on the boards.', remedy: 'Nothing needs doing.' };
}

/**
 * Why an alert is open: each cause by its name, with the time at which it arose, or 0 where the name is enough. Causes
 * that come by the thousand, such as dead letters, are one entry, with the time of the newest.
 */
export type Causes = Readonly<Record<string, number>>;

/** What calls for an alert. */
export interface AlertFinding {
  detail: string;
  causes: Causes;
}

/** By kind. */
export type AlertFindings = ReadonlyMap<string, AlertFinding>;

export const causesNamed = (names: readonly string[]): Causes => Object.fromEntries(names.map((name) => [name, 0]));

export const STANDS_STILL = 'The boards stand still.';
export const MEND_SERVER =
  'Run msgexchange doctor, and mend the server. Do not restart the service: it catches up by itself.';
export const STAYS_LIVE = 'Finished flights stay among the live ones.';
const OLD_SCHEDULE = 'The old schedule stands.';
const ASK_FOR_SCHEDULE = "Tell the AODB's operator, then ask for the schedule.";
const KAFKA_MISSES = 'Displays on Kafka miss changes.';
const MEND_TOPIC =
  "If Kafka is up, the log names the refused flight. Raise the topic's max.message.bytes, or mend its rights.";
const SEE_UNMAPPED = "Look at Unmapped, and ask the AODB's operator whether it matters.";

const RULES = {
  MAILBOX_UNAVAILABLE: {
    title: 'The mailbox is unavailable',
    effect: 'The boards stand still, unless it only refuses writes.',
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  DATABASE_UNAVAILABLE: {
    title: 'PostgreSQL is unavailable',
    effect: STANDS_STILL,
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  REDIS_UNAVAILABLE: {
    title: 'Redis is unavailable',
    effect: 'The boards stand still, and HTTP gives no flights.',
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
    note: 'An empty Redis is fine.',
  },
  KAFKA_UNAVAILABLE: {
    title: 'Kafka is unavailable',
    effect: KAFKA_MISSES,
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
    note: 'HTTP and Redis stay current.',
  },
  HISTORY_UNAVAILABLE: {
    title: 'Elasticsearch is unavailable',
    effect: STAYS_LIVE,
    remedy: MEND_SERVER,
  },
  HISTORY_INDEX_FOREIGN: {
    title: 'The history index belongs to another system',
    effect: STAYS_LIVE,
    remedy: 'Set HISTORY_INDEX to a new name.',
  },
  BACKLOG: {
    title: 'Messages are waiting too long',
    effect: 'The boards are behind.',
    remedy:
      'If the backlog is falling, wait. If not, see that a worker runs and read its log, or give up the message that is stuck.',
    isCritical: true,
    touchesBoards: true,
    note: 'A message that keeps timing out ends by itself within about 10 minutes, and `dismiss` ends it sooner.',
    page: '/messages?state=pending',
  },
  WRITE_BACK_STUCK: {
    title: 'Finished messages are not marked in the mailbox',
    effect: 'None on the boards.',
    remedy: 'msgexchange doctor shows a missing grant, and the log names a locked row.',
  },
  EVENTS_STUCK: {
    title: 'Changes are not reaching the msg topic',
    effect: KAFKA_MISSES,
    remedy: MEND_TOPIC,
    isCritical: true,
    touchesBoards: true,
  },
  SCHD_STUCK: {
    title: 'Changes are not reaching the schd topic',
    effect: KAFKA_MISSES,
    remedy: MEND_TOPIC,
    isCritical: true,
    touchesBoards: true,
  },
  OUTPUT_STUCK: {
    title: 'Changes are not reaching an output',
    effect: 'The output that is named is behind.',
    remedy: "The poller's log says why.",
    isCritical: true,
    touchesBoards: true,
  },
  MAILBOX_ID_REUSED: {
    title: 'The mailbox has unmarked rows with ids that we have met before',
    effect: 'Those rows are not applied. If it may be a reset, as of and archiving wait too.',
    remedy:
      "Read the detail, and ask the adapter's operator what happened. After a real reset, run: msgexchange resume",
    touchesBoards: true,
    isReportedRepeatedly: true,
    note: 'See [a reset mailbox](operations.md#a-reset-mailbox).',
  },
  OTHER_READER: {
    title: 'Another system is marking rows in the mailbox',
    effect: 'While we are live, that system misses messages. Before that, we publish nothing.',
    remedy: 'Find what else reads the mailbox, and stop it.',
    lapsesAfterMs: HOUR_MS / 6,
    isReportedRepeatedly: true,
    note: 'It may be the legacy system or a staging site. It clears when we go live, or ten minutes after the last such row.',
  },
  OTHER_WRITER: {
    title: 'Another system has written into our flights in Redis',
    effect: 'Displays that read Redis may have shown its values, until we put ours back.',
    remedy: 'Find what else writes to flightInfo, and stop it.',
    lapsesAfterMs: HOUR_MS / 6,
    isReportedRepeatedly: true,
    note: 'We put ours back within a minute. It clears ten minutes after the last such write.',
  },
  SNAPSHOT_INCOMPLETE: {
    title: 'A snapshot had fewer flights than it announced',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=dead&dismissed=false',
  },
  SNAPSHOT_DUPLICATE_FLID: {
    title: 'A snapshot named one flight twice',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=dead&dismissed=false',
  },
  SNAPSHOT_INVALID: {
    title: 'A snapshot could not be read',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=dead&dismissed=false',
  },
  EMPTY_SNAPSHOT: {
    title: 'A snapshot had no flights',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
    note: 'A good snapshot clears it.',
    page: '/messages?state=skipped',
  },
  SNAPSHOT_HELD: {
    title: 'A snapshot lacked many upcoming flights, and has not removed them',
    effect: 'Those flights are still shown.',
    remedy: "The AODB's answer may settle it. If not, ask its operator, and confirm or discard on Held.",
    touchesBoards: true,
    note: 'It also opens when [going live](going-live.md#4-take-over) is held.',
    page: '/held',
  },
  MASS_REMOVAL: {
    title: 'A snapshot removed more than half of the upcoming flights',
    effect: 'Those flights have left the boards.',
    remedy: 'If that is wrong, ask for the schedule, which brings them back.',
    touchesBoards: true,
    lapsesAfterMs: 6 * HOUR_MS,
    note: 'It needs more than 20 flights too. The next snapshot clears it, or six hours.',
    page: '/requests',
  },
  UNREADABLE_VALUE: {
    title: 'A schedule record had an unreadable value',
    effect: 'One field keeps its old value.',
    remedy: 'Correct the flight, and have the AODB correct its record.',
    touchesBoards: true,
    isReportedRepeatedly: true,
    note: "The flight's next clean record clears it.",
    page: '/unmapped',
  },
  UNKNOWN_FLIGHT: {
    title: 'A change named a flight that we have never seen',
    effect: 'A change was skipped, and that flight may be missing.',
    remedy: 'Ask for the schedule.',
    touchesBoards: true,
    lapsesAfterMs: 24 * HOUR_MS,
    isReportedRepeatedly: true,
    note: "The flight's record clears it, or a snapshot, or a day.",
    page: '/messages?state=skipped',
  },
  NEW_TAG: {
    title: 'The AODB sent a tag that we have never seen',
    effect: 'That part of the message is not used.',
    remedy: SEE_UNMAPPED,
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'Each tag raises it once, for a day.',
    page: '/unmapped',
  },
  NEW_TYPE: {
    title: 'The AODB sent a type of message that we have never seen',
    effect: 'That part of the message is not used.',
    remedy: SEE_UNMAPPED,
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'Each type raises it once, for a day.',
    page: '/unmapped',
  },
  REFERENCE_INVALID: {
    title: 'A full reference list could not be read',
    effect: 'The old list stands.',
    remedy: "Tell the AODB's operator, then ask for that list.",
    page: '/messages?state=dead&dismissed=false',
  },
  EMPTY_REFERENCE_LIST: {
    title: 'A full reference list had no records',
    effect: 'The old list stands.',
    remedy: "Tell the AODB's operator, then ask for that list.",
    page: '/messages?state=skipped',
  },
  REQUEST_FAILED: {
    title: 'The AODB refused a request, or answered it wrongly',
    effect: 'Nothing was refreshed.',
    remedy: 'Read the detail, and ask again.',
    note: 'An answer clears it.',
    page: '/requests',
  },
  REQUEST_TIMED_OUT: {
    title: 'The AODB did not answer a request',
    effect: 'Nothing was refreshed.',
    remedy: 'Read the detail, and ask again.',
    note: 'An answer clears it.',
    page: '/requests',
  },
  REQUEST_UNCERTAIN: {
    title: 'A request may or may not have reached the mailbox',
    effect: 'The AODB may not have been asked.',
    remedy: 'Wait for the answer or the timeout.',
    page: '/requests',
  },
  REQUEST_NOT_WRITTEN: {
    title: 'A request cannot be written to the mailbox',
    effect: 'The request stays queued.',
    remedy: 'msgexchange doctor shows the missing grant or column.',
    isReportedRepeatedly: true,
    page: '/requests',
  },
  UNMATCHED_ERROR: {
    title: 'The AODB reported an error that matches no request',
    effect: 'None on the boards.',
    remedy: "Show it to the AODB's operator.",
    lapsesAfterMs: 24 * HOUR_MS,
    note: 'It clears after a day.',
    page: '/messages?state=skipped',
  },
  ARCHIVE_FAILING: {
    title: 'A flight cannot be written to the history',
    effect: STAYS_LIVE,
    remedy: "The detail has Elasticsearch's reason: often a full disk or a changed mapping.",
    isReportedRepeatedly: true,
  },
} satisfies AlertCatalogue;

export type AlertKind = keyof typeof RULES;

export const EXCHANGE_ALERTS: AlertCatalogue = RULES;
