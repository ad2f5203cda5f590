/** What we would have made of a mailbox's messages, added up one by one. */

import { isReply } from '../../../rules/apply-replies.js';
import type { Message, Outcome } from '../../../rules/message.js';
import type { PastRequest } from '../../../rules/request.js';
import type { SisMessage } from '../../../sis/message.js';
import { restored } from '../../../texts/words.js';
import { Dialect } from './dialect.js';
import { DryRun, type RuleSettings } from './dry-run.js';
import { Evidence } from './evidence.js';
import { PastRequests, type RequestKind } from './past-requests.js';
import { PeakFinder, type Seen, Tally } from './tally.js';

export const OUTCOMES = ['applied', 'unchanged', 'skipped', 'dead'] as const;

const PERIODS = { second: 1000, minute: 60_000, hour: 3_600_000 };

type Period = keyof typeof PERIODS;
type Refused = 'skipped' | 'dead';
type Outcomes = Record<Outcome['state'], number>;

interface SurveyedRow {
  mailboxId: number;
  bytes: number;
  receivedAt: number | null;
  markedAt: number | null;
}

export type Finding = { path: string } & Seen;

export interface Findings {
  messages: number;
  marked: number;
  firstId: number | null;
  lastId: number | null;
  firstReceivedAt: string | null;
  lastReceivedAt: string | null;
  outcomes: Outcomes;
  kinds: ({ kind: string } & Outcomes)[];
  /** Why messages were skipped or dead. */
  reasons: ({ state: Refused; code: string } & Seen)[];
  unknownTags: Finding[];
  unknownTypes: Finding[];
  unreadableValues: Finding[];
  /** In bytes. */
  sizes: { mean: number; largest: number; largestId: number | null };
  peaks: { per: Period; count: number; at: string | null }[];
  requests: RequestKind[];
}

const findingsOf = (tally: Tally): Finding[] =>
  tally.list().map(({ name, count, examples }) => ({ path: name, count, examples }));

export class Survey {
  readonly evidence: Evidence;
  readonly dialect: Dialect = new Dialect();

  readonly #run: DryRun;
  readonly #requests: PastRequests;
  readonly #kinds = { applied: new Tally(), unchanged: new Tally(), skipped: new Tally(), dead: new Tally() };
  readonly #reasons = { skipped: new Tally(), dead: new Tally() };
  readonly #unmapped = { tag: new Tally(), type: new Tally(), value: new Tally() };
  readonly #peaks = Object.entries(PERIODS).map(([per, periodMs]) => ({
    per: per as Period,
    finder: new PeakFinder(periodMs),
  }));
  readonly #totals = { messages: 0, marked: 0, bytes: 0 };
  #rows: Record<'first' | 'last' | 'largest', SurveyedRow> | undefined;

  constructor(
    private readonly settings: RuleSettings,
    requests: readonly PastRequest[],
  ) {
    this.evidence = new Evidence(settings.zone);
    this.#run = new DryRun(settings);
    this.#requests = new PastRequests(requests);
  }

  /** Rows come in order. Every answer is taken as someone else's, as a shadow would. */
  add(row: SurveyedRow, sis: SisMessage): void {
    const { mailboxId, receivedAt, markedAt } = row;
    const askedBy = isReply(sis) ? 'other' : null;
    const place = { seq: mailboxId, mailboxId, receivedAt, waitingSince: markedAt ?? 0 };
    const message: Message = { ...sis, ...place, askedBy, isReplay: false, isAppliedSnapshot: false };
    const effects = this.#run.apply(message);

    for (const outcome of effects.outcomes.values()) this.#addOutcome(message, outcome);
    for (const { kind, path, sample, sampleWords, count } of sis.unmapped) {
      this.#unmapped[kind].add(path, { mailboxId, text: sampleWords ? restored(sample, sampleWords) : sample }, count);
    }

    this.#addRow(row);
    this.#requests.add(message);
    this.dialect.add(message);
    this.evidence.add(message, markedAt !== null, effects);
  }

  #addOutcome({ type, subtype, mailboxId }: Message, outcome: Outcome): void {
    this.#kinds[outcome.state].add(type ? `${type}/${subtype}` : '(unreadable)');
    if (outcome.state !== 'skipped' && outcome.state !== 'dead') return;

    const example = { mailboxId, text: outcome.detail };
    this.#reasons[outcome.state].add(outcome.code, example);

    // The reason for an invalid value begins with its path.
    if (outcome.code === 'INVALID_VALUE') this.#unmapped.value.add(outcome.detail.english.split(' ')[0] ?? '', example);
  }

  #addRow({ mailboxId, bytes, receivedAt, markedAt }: SurveyedRow): void {
    const row = { mailboxId, bytes, receivedAt, markedAt };
    const { first = row, largest = row } = this.#rows ?? {};
    this.#rows = { first, last: row, largest: bytes > largest.bytes ? row : largest };

    this.#totals.messages += 1;
    this.#totals.marked += Number(markedAt !== null);
    this.#totals.bytes += bytes;
    if (receivedAt !== null) for (const { finder } of this.#peaks) finder.add(receivedAt);
  }

  #outcomes(countOf: (kinds: Tally) => number): Outcomes {
    return Object.fromEntries(OUTCOMES.map((state) => [state, countOf(this.#kinds[state])])) as Outcomes;
  }

  findings(): Findings {
    const { messages, marked, bytes } = this.#totals;
    const { first, last, largest } = this.#rows ?? {};
    const kindNames = new Set(OUTCOMES.flatMap((state) => this.#kinds[state].list().map(({ name }) => name)));
    const timeOf = (instant: number | null = null): string | null =>
      instant === null ? null : this.settings.zone.isoOfInstant(instant);

    return {
      messages,
      marked,
      firstId: first?.mailboxId ?? null,
      lastId: last?.mailboxId ?? null,
      firstReceivedAt: timeOf(first?.receivedAt),
      lastReceivedAt: timeOf(last?.receivedAt),
      outcomes: this.#outcomes((kinds) => kinds.total()),
      kinds: [...kindNames].sort().map((kind) => ({ kind, ...this.#outcomes((kinds) => kinds.get(kind).count) })),
      reasons: Object.entries(this.#reasons).flatMap(([state, tally]) =>
        tally.list().map(({ name, ...counted }) => ({ state: state as Refused, code: name, ...counted })),
      ),
      unknownTags: findingsOf(this.#unmapped.tag),
      unknownTypes: findingsOf(this.#unmapped.type),
      unreadableValues: findingsOf(this.#unmapped.value),
      sizes: {
        mean: Math.round(bytes / (messages || 1)),
        largest: largest?.bytes ?? 0,
        largestId: largest?.mailboxId ?? null,
      },
      peaks: this.#peaks.map(({ per, finder: { peak } }) => ({ per, count: peak.count, at: timeOf(peak.at) })),
      requests: this.#requests.kinds(),
    };
  }
}
