/** The kinds of alert, each with what it does and what to do about it. */
import type { Text } from '../texts/words.js';

const HOUR_MS = 3_600_000;

export interface AlertRule {
  title: Text;
  effect: Text;
  remedy: Text;
  /** Displays have stopped or fallen behind, or nobody would hear of it. Any other alert is a warning. */
  isCritical?: true;
  /** While it is open, some display may be wrong even though *as of* keeps up. */
  touchesBoards?: true;
  /** For a cause that nothing may ever put right: how long it stays open. */
  lapsesAfterMs?: number;
  /** One lasting cause is reported over and over, in changing words. So only a new subject is a new cause. */
  isReportedRepeatedly?: true;
}

const STANDS_STILL = 'The boards stand still.';
const MEND_SERVER = 'Run msgexchange doctor, and mend the server. Do not restart the service: it catches up by itself.';
const STAYS_LIVE = 'Finished flights stay among the live ones.';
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
  },
  KAFKA_UNAVAILABLE: {
    title: 'Kafka is unavailable',
    effect: KAFKA_MISSES,
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  HISTORY_UNAVAILABLE: { title: 'Elasticsearch is unavailable', effect: STAYS_LIVE, remedy: MEND_SERVER },
  MQTT_UNAVAILABLE: {
    title: 'The MQTT broker is unavailable',
    effect: 'Screens stand still.',
    remedy: MEND_SERVER,
    isCritical: true,
    touchesBoards: true,
  },
  HISTORY_NOT_CONFIGURED: { title: 'No flight is archived', effect: STAYS_LIVE, remedy: 'Set ELASTICSEARCH_URL.' },
  HISTORY_INDEX_FOREIGN: {
    title: 'The history index belongs to another system',
    effect: STAYS_LIVE,
    remedy: 'Set HISTORY_INDEX to a new name.',
  },
  WEB_MISSING: {
    title: 'No web process is running',
    effect: 'Displays on HTTP stand still.',
    remedy: 'Start one: msgexchange web',
    isCritical: true,
    touchesBoards: true,
  },
  POLLER_MISSING: {
    title: 'No poller is running',
    effect: STANDS_STILL,
    remedy: 'Start one: msgexchange poller',
    isCritical: true,
    touchesBoards: true,
  },
  WORKER_MISSING: {
    title: 'No worker is running',
    effect: STANDS_STILL,
    remedy: 'Start one: msgexchange worker',
    isCritical: true,
    touchesBoards: true,
  },
  DATA_STALE: {
    title: 'The boards may be out of date',
    effect: 'The boards are behind.',
    remedy: 'Another alert, or the top of the console, names the cause.',
    isCritical: true,
    touchesBoards: true,
  },
  BACKLOG: {
    title: 'Messages are waiting too long',
    effect: 'The boards are behind.',
    remedy:
      'If the backlog is falling, wait. If not, see that a worker runs and read its log, or give up the message that is stuck.',
    isCritical: true,
    touchesBoards: true,
  },
  AODB_SILENT: {
    title: 'The AODB is silent',
    effect: 'The boards may lack what it has not sent.',
    remedy: "Call the adapter's operator. Afterwards, ask for the schedule.",
    isCritical: true,
    touchesBoards: true,
  },
  DEAD_LETTERS: {
    title: 'Dead letters need attention',
    effect: 'A change was not applied.',
    remedy: 'Read its reason, and correct the flight or have the AODB do so. Then dismiss it.',
    touchesBoards: true,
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
  REPEATABLE_JOB_STOPPED: {
    title: 'A repeatable job has stopped',
    effect: 'The job that is named is not being done.',
    remedy: 'See that a worker runs, and read its log.',
  },
  MAILBOX_ID_REUSED: {
    title: 'The mailbox has unmarked rows with ids that we have met before',
    effect: 'Those rows are not applied. If it may be a reset, as of and archiving wait too.',
    remedy:
      "Read the detail, and ask the adapter's operator what happened. After a real reset, run: msgexchange resume",
    touchesBoards: true,
    isReportedRepeatedly: true,
  },
  OTHER_READER: {
    title: 'Another system is marking rows in the mailbox',
    effect: 'While we are live, that system misses messages. Before that, we publish nothing.',
    remedy: 'Find what else reads the mailbox, and stop it.',
    lapsesAfterMs: HOUR_MS / 6,
    isReportedRepeatedly: true,
  },
  OTHER_WRITER: {
    title: 'Another system has written into our flights in Redis',
    effect: 'Displays that read Redis may have shown its values, until we put ours back.',
    remedy: 'Find what else writes to flightInfo, and stop it.',
    lapsesAfterMs: HOUR_MS / 6,
    isReportedRepeatedly: true,
  },
  PAUSED: {
    title: 'The reading of the mailbox is paused',
    effect: STANDS_STILL,
    remedy: 'Once nothing else reads the mailbox, run: msgexchange unpause',
    isCritical: true,
    touchesBoards: true,
  },
  NO_SNAPSHOT: {
    title: 'No schedule snapshot has been applied yet',
    effect: 'Flights may be missing.',
    remedy: 'Ask for the schedule.',
    touchesBoards: true,
  },
  SNAPSHOT_INCOMPLETE: {
    title: 'A snapshot had fewer flights than it announced',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
  },
  SNAPSHOT_DUPLICATE_FLID: {
    title: 'A snapshot named one flight twice',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
  },
  SNAPSHOT_INVALID: {
    title: 'A snapshot could not be read',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
  },
  EMPTY_SNAPSHOT: {
    title: 'A snapshot had no flights',
    effect: OLD_SCHEDULE,
    remedy: ASK_FOR_SCHEDULE,
    touchesBoards: true,
  },
  SNAPSHOT_HELD: {
    title: 'A snapshot lacked many upcoming flights, and has not removed them',
    effect: 'Those flights are still shown.',
    remedy: "The AODB's answer may settle it. If not, ask its operator, and confirm or discard on Held.",
    touchesBoards: true,
  },
  SCHEDULE_RUNNING_OUT: {
    title: 'The schedule is running out',
    effect: 'The boards will soon be empty.',
    remedy: 'Ask for the schedule, and set SCHEDULE_SYNC_AT.',
  },
  MASS_REMOVAL: {
    title: 'A snapshot removed more than half of the upcoming flights',
    effect: 'Those flights have left the boards.',
    remedy: 'If that is wrong, ask for the schedule, which brings them back.',
    touchesBoards: true,
    lapsesAfterMs: 6 * HOUR_MS,
  },
  UNREADABLE_VALUE: {
    title: 'A schedule record had an unreadable value',
    effect: 'One field keeps its old value.',
    remedy: 'Correct the flight, and have the AODB correct its record.',
    touchesBoards: true,
    isReportedRepeatedly: true,
  },
  UNKNOWN_FLIGHT: {
    title: 'A change named a flight that we have never seen',
    effect: 'A change was skipped, and that flight may be missing.',
    remedy: 'Ask for the schedule.',
    touchesBoards: true,
    lapsesAfterMs: 24 * HOUR_MS,
    isReportedRepeatedly: true,
  },
  NEW_TAG: {
    title: 'The AODB sent a tag that we have never seen',
    effect: 'That part of the message is not used.',
    remedy: SEE_UNMAPPED,
    lapsesAfterMs: 24 * HOUR_MS,
  },
  NEW_TYPE: {
    title: 'The AODB sent a type of message that we have never seen',
    effect: 'That part of the message is not used.',
    remedy: SEE_UNMAPPED,
    lapsesAfterMs: 24 * HOUR_MS,
  },
  REFERENCE_INVALID: {
    title: 'A full reference list could not be read',
    effect: 'The old list stands.',
    remedy: "Tell the AODB's operator, then ask for that list.",
  },
  EMPTY_REFERENCE_LIST: {
    title: 'A full reference list had no records',
    effect: 'The old list stands.',
    remedy: "Tell the AODB's operator, then ask for that list.",
  },
  REQUEST_FAILED: {
    title: 'The AODB refused a request, or answered it wrongly',
    effect: 'Nothing was refreshed.',
    remedy: 'Read the detail, and ask again.',
  },
  REQUEST_TIMED_OUT: {
    title: 'The AODB did not answer a request',
    effect: 'Nothing was refreshed.',
    remedy: 'Read the detail, and ask again.',
  },
  REQUEST_UNCERTAIN: {
    title: 'A request may or may not have reached the mailbox',
    effect: 'The AODB may not have been asked.',
    remedy: 'Wait for the answer or the timeout.',
  },
  REQUEST_NOT_WRITTEN: {
    title: 'A request cannot be written to the mailbox',
    effect: 'The request stays queued.',
    remedy: 'msgexchange doctor shows the missing grant or column.',
    isReportedRepeatedly: true,
  },
  UNMATCHED_ERROR: {
    title: 'The AODB reported an error that matches no request',
    effect: 'None on the boards.',
    remedy: "Show it to the AODB's operator.",
    lapsesAfterMs: 24 * HOUR_MS,
  },
  SCREENS_OFFLINE: {
    title: 'Screens are offline',
    effect: 'Those screens are dark, or show old flights.',
    remedy: 'Check the power and the network there, or retire them.',
    touchesBoards: true,
  },
  SCREEN_STALE: {
    title: 'Screens may show old flights',
    effect: 'Those screens have not confirmed their flights.',
    remedy: 'Read their errors on Screens, and restart them.',
    touchesBoards: true,
  },
  SCREEN_LIMIT_REACHED: {
    title: 'No more unknown screens can register',
    effect: 'A new screen cannot register.',
    remedy: 'Assign or retire the unassigned ones.',
  },
  ARCHIVE_FAILING: {
    title: 'A flight cannot be written to the history',
    effect: STAYS_LIVE,
    remedy: "The detail has Elasticsearch's reason: often a full disk or a changed mapping.",
    isReportedRepeatedly: true,
  },
  ALERTS_UNDELIVERED: {
    title: 'Alerts are not reaching the webhook',
    effect: 'Nobody may have been told of other alerts.',
    remedy: 'Read the detail, mend the webhook or its settings, and run: msgexchange doctor --test-alert',
    isCritical: true,
  },
} satisfies Record<string, AlertRule>;

export type AlertKind = keyof typeof RULES;

export const ALERTS: Readonly<Record<AlertKind, AlertRule>> = RULES;

export const ALERT_KINDS = Object.keys(RULES) as AlertKind[];
