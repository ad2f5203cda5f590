/** What the rules read, and what they ask to have written. */
import type { ReferenceFields } from '../sis/reference.js';
import type { UnmappedField } from '../sis/unmapped.js';
import { AlertChanges } from './alert-changes.js';
import type { EventDraft } from './events.js';
import type { Changes } from './flight.js';
import type { Hold } from './hold.js';
import type { Outcome } from './outcome.js';
import type { AodbRequest } from './request.js';
import type { TakenStep } from './step.js';
import type { WorkingFlights } from './working-flights.js';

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
  /** Loaded only for a snapshot. */
  hold: Hold | undefined;
  working: WorkingFlights;
  /** By flight, in id order: steps that have already run, with higher ids than one of the group's messages. */
  laterSteps: Map<string, TakenStep[]>;
  lastSnapshotSeq: number;
  /** The last snapshot that was not held. */
  lastPassedSeq: number;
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
  readonly revived = new Set<number>();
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
