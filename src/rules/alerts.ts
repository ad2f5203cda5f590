const HOUR_MS = 3_600_000;

interface AlertRule {
  title: string;
  /** For a cause that nothing may ever put right: how long it stays open. */
  lapsesAfterMs?: number;
}

export const ALERTS = {
  MAILBOX_UNAVAILABLE: { title: 'The mailbox is unavailable' },
  DATABASE_UNAVAILABLE: { title: 'PostgreSQL is unavailable' },
  REDIS_UNAVAILABLE: { title: 'Redis is unavailable' },
  KAFKA_UNAVAILABLE: { title: 'Kafka is unavailable' },
  HISTORY_UNAVAILABLE: { title: 'Elasticsearch is unavailable' },
  MQTT_UNAVAILABLE: { title: 'The MQTT broker is unavailable' },
  HISTORY_NOT_CONFIGURED: { title: 'No flight is archived' },
  HISTORY_INDEX_FOREIGN: { title: 'The history index belongs to another system' },

  WEB_MISSING: { title: 'No web process is running' },
  POLLER_MISSING: { title: 'No poller is running' },
  WORKER_MISSING: { title: 'No worker is running' },

  DATA_STALE: { title: 'The boards may be out of date' },
  BACKLOG: { title: 'Messages are waiting too long' },
  AODB_SILENT: { title: 'The AODB is silent' },
  DEAD_LETTERS: { title: 'Dead letters need attention' },
  WRITE_BACK_STUCK: { title: 'Finished messages are not marked in the mailbox' },
  EVENTS_STUCK: { title: 'Changes are not reaching the msg topic' },
  SCHD_STUCK: { title: 'Changes are not reaching the schd topic' },
  OUTPUT_STUCK: { title: 'Changes are not reaching an output' },
  REPEATABLE_JOB_STOPPED: { title: 'A repeatable job has stopped' },
  MAILBOX_ID_REUSED: { title: 'The mailbox may have been reset' },
  OTHER_READER: { title: 'Another system is marking rows in the mailbox', lapsesAfterMs: HOUR_MS / 6 },
  PAUSED: { title: 'The reading of the mailbox is paused' },

  NO_SNAPSHOT: { title: 'No schedule snapshot has been applied yet' },
  SNAPSHOT_INCOMPLETE: { title: 'A snapshot had fewer flights than it announced' },
  SNAPSHOT_DUPLICATE_FLID: { title: 'A snapshot named one flight twice' },
  SNAPSHOT_INVALID: { title: 'A snapshot could not be read' },
  EMPTY_SNAPSHOT: { title: 'A snapshot had no flights' },
  SNAPSHOT_HELD: { title: 'A snapshot lacked many upcoming flights, and has not removed them' },
  SCHEDULE_RUNNING_OUT: { title: 'The schedule is running out' },
  MASS_REMOVAL: { title: 'A snapshot removed more than half of all flights', lapsesAfterMs: 6 * HOUR_MS },
  UNREADABLE_VALUE: { title: 'A schedule record had an unreadable value' },
  UNKNOWN_FLIGHT: { title: 'A change named a flight that we have never seen', lapsesAfterMs: 24 * HOUR_MS },
  NEW_TAG: { title: 'The AODB sent a tag that we have never seen', lapsesAfterMs: 24 * HOUR_MS },
  NEW_TYPE: { title: 'The AODB sent a type of message that we have never seen', lapsesAfterMs: 24 * HOUR_MS },

  REFERENCE_INVALID: { title: 'A full reference list could not be read' },
  EMPTY_REFERENCE_LIST: { title: 'A full reference list had no records' },

  REQUEST_FAILED: { title: 'The AODB refused a request, or answered it wrongly' },
  REQUEST_TIMED_OUT: { title: 'The AODB did not answer a request' },
  REQUEST_UNCERTAIN: { title: 'A request may or may not have reached the mailbox' },
  REQUEST_NOT_WRITTEN: { title: 'A request cannot be written to the mailbox' },
  UNMATCHED_ERROR: { title: 'The AODB reported an error that matches no request', lapsesAfterMs: 24 * HOUR_MS },

  SCREENS_OFFLINE: { title: 'Screens are offline' },
  SCREEN_STALE: { title: 'Screens may show old flights' },
  SCREEN_LIMIT_REACHED: { title: 'No more unknown screens can register' },

  ARCHIVE_FAILING: { title: 'A flight cannot be written to the history' },
} as const satisfies Record<string, AlertRule>;

export type AlertKind = keyof typeof ALERTS;

/** One reason for an alert. All the causes of one kind make one alert, which is open while any of them stands. */
export interface AlertCause {
  kind: AlertKind;
  /** The flight, category or request concerned; empty when there is only ever one. */
  subject: string;
  detail: string;
}

type CauseKey = Omit<AlertCause, 'detail'>;

/**
 * The causes that some work raised and cleared. One that it raised and then cleared is kept, so that it is still
 * announced.
 */
export class AlertChanges {
  readonly #raised = new Map<string, AlertCause & { cleared: boolean }>();
  readonly cleared: CauseKey[] = [];
  readonly clearedKinds = new Set<AlertKind>();

  raise(kind: AlertKind, subject: string, detail: string): this {
    this.#raised.set(`${kind} ${subject}`, { kind, subject, detail, cleared: false });
    return this;
  }

  clear(kind: AlertKind, subject: string): this {
    const own = this.#raised.get(`${kind} ${subject}`);
    if (own) own.cleared = true;

    this.cleared.push({ kind, subject });
    return this;
  }

  clearAll(...kinds: AlertKind[]): this {
    for (const kind of kinds) this.clearedKinds.add(kind);
    for (const cause of this.#raised.values()) cause.cleared ||= kinds.includes(cause.kind);
    return this;
  }

  raised(): (AlertCause & { cleared: boolean })[] {
    return [...this.#raised.values()];
  }
}
