/** What the rules read, and what they ask to have written. */

import type { ReferenceFields } from '../sis/reference.js';
import type { UnmappedField } from '../sis/unmapped.js';
import type { Words } from '../texts/words.js';
import type { AlertKind } from './alerts.js';
import type { Hold } from './apply-snapshot.js';
import type { Changes } from './flight.js';
import type { EventDraft } from './log-items.js';
import type { Outcome } from './message.js';
import type { Profile } from './profile.js';
import type { AodbRequest } from './request.js';
import type { TakenStep } from './step.js';
import type { WorkingFlights } from './working-flights.js';

/** One reason for an alert. All the causes of one kind make one alert, which is open while any of them stands. */
interface AlertCause {
  kind: AlertKind;
  /** The flight, category or request concerned; empty when there is only ever one. */
  subject: string;
  detail: Words;
  /** The same work cleared it again. It is kept, so that it is still announced. */
  cleared: boolean;
}

/** The causes that some work raised and cleared. */
export class AlertChanges {
  readonly #raised = new Map<string, AlertCause>();
  readonly cleared: Pick<AlertCause, 'kind' | 'subject'>[] = [];
  readonly clearedKinds = new Set<AlertKind>();

  raise(kind: AlertKind, subject: string, detail: Words): this {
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

  raised(): AlertCause[] {
    return [...this.#raised.values()];
  }
}

export type ReferenceRecords = Map<string, ReferenceFields>;

/** One category's records, or at least those that the group's messages name. */
export interface CategoryState {
  stored: ReferenceRecords;
  /** For late messages: the last full list that has run since. */
  lastListSeq: number;
  /** For late messages: by code, the last message that has named the record since. */
  lastNamedBy: Map<string, number>;
}

/** A working copy of the state that a group of messages concerns. The rules bring it up to date as they go. */
export interface GroupState {
  now: number;
  provisionalFlights: boolean;
  holdPercent: number;
  profile: Profile;
  /** Loaded only for a snapshot. */
  hold: Hold | undefined;
  working: WorkingFlights;
  /** By flight, in id order: steps that have already run, with higher ids than one of the group's messages. */
  laterSteps: Map<string, TakenStep[]>;
  lastSnapshotSeq: number;
  /** The last snapshot that was not held. */
  lastUnheldSnapshotSeq: number;
  /** Messages up to here may have been pruned from the ledger. */
  prunedSeq: number;
  /** The first start began here. */
  startSeq: number;
  categories: Map<string, CategoryState>;
  requests: AodbRequest[];
}

/** That a message named a flight, and what it changed. */
export interface TrailEntry {
  seq: number;
  flid: string;
  changes: Changes | null;
  /** The version in which the changes were published. */
  version: number | null;
  /** A held snapshot lacked the flight. */
  spared?: boolean;
}

export interface SnapshotSummary {
  seq: number;
  flights: number;
  created: number;
  changed: number;
  removed: number;
  /** If it was held: the only flights that it removes. */
  removesOnly: string[] | null;
  /** While its hold is open: the snapshot with which the hold began. */
  holdSince: number | null;
  isPartial: boolean;
}

interface LogLine {
  mailboxId: number;
  flid?: string;
  text: string;
}

export class Effects {
  readonly outcomes = new Map<number, Outcome>();
  /** Messages that had changed nothing, and did so when they ran again behind a late one. */
  readonly nowApplied = new Set<number>();
  /** Corrections that had applied, and no longer did when they ran again behind a late row. */
  readonly nowSkipped = new Map<number, Outcome>();
  readonly trail = new Map<string, TrailEntry>();
  readonly events: EventDraft[] = [];
  readonly snapshots: SnapshotSummary[] = [];
  /** By category and code. Null deletes the record. */
  readonly reference = new Map<string, Map<string, ReferenceFields | null>>();
  readonly requests = new Map<number, AodbRequest>();
  readonly unmapped: (UnmappedField & { seq: number })[] = [];
  readonly alerts = new AlertChanges();
  readonly logLines: LogLine[] = [];
  asksForSchedule = false;
}
