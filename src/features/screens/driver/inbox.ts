/** The bounded queue between the transport and the storing of what screens send. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type DropReason,
  MAX_REPORT_BYTES,
  type RawReport,
  type Report,
  type ReportKind,
  reportOf,
} from '../rules/protocol.js';

const CAPACITY = 20_000;

/** For each screen and kind, so that one screen's flood shuts out neither other screens nor its own will. */
const CAPACITY_OF_ONE = 200;

const BATCH_SIZE = 2000;

/** At most this many reports are read in each slice of time. A flood then waits in the broker, and flights go on. */
const PACE = { reports: 200, sliceMs: 20 };

const sourceOf = ({ deviceNo, kind }: RawReport): string => `${deviceNo}/${kind}`;

export class Inbox {
  #queue: RawReport[] = [];
  readonly #queuedOf = new Map<string, number>();
  #counts = new Map<string, number>();
  #slice = { endsAt: 0, reports: 0 };

  get isEmpty(): boolean {
    return this.#queue.length === 0;
  }

  /** If it returns a promise, the caller must wait for that before it adds another. */
  add(report: RawReport): Promise<void> | undefined {
    const queued = this.#queuedOf.get(sourceOf(report)) ?? 0;

    if (report.payload.length > MAX_REPORT_BYTES) this.count('oversized');
    else if (this.#queue.length >= CAPACITY || queued >= CAPACITY_OF_ONE) this.count('queue_full');
    else {
      // The payload is a view of the connection's much larger buffer.
      this.#queue.push({ ...report, payload: Buffer.from(report.payload) });
      this.#queuedOf.set(sourceOf(report), queued + 1);
    }
    return this.#pause();
  }

  /** Hands the oldest valid reports to `store`. They stay in the queue unless it succeeds. */
  async take(store: (reports: Report[]) => Promise<void>): Promise<void> {
    const batch = this.#queue.slice(0, BATCH_SIZE);
    const reports = batch.map(reportOf).filter((report) => report !== undefined);
    await store(reports);

    this.#queue = this.#queue.slice(batch.length);
    this.count('invalid', batch.length - reports.length);

    for (const source of batch.map(sourceOf)) {
      const left = (this.#queuedOf.get(source) ?? 1) - 1;
      if (left > 0) this.#queuedOf.set(source, left);
      else this.#queuedOf.delete(source);
    }
  }

  count(label: ReportKind | DropReason, count = 1): void {
    if (count > 0) this.#counts.set(label, (this.#counts.get(label) ?? 0) + count);
  }

  takeCounts(): Map<string, number> {
    const counts = this.#counts;
    this.#counts = new Map();

    return counts;
  }

  #pause(): Promise<void> | undefined {
    const now = performance.now();
    if (now >= this.#slice.endsAt) this.#slice = { endsAt: now + PACE.sliceMs, reports: 0 };

    this.#slice.reports += 1;
    return this.#slice.reports < PACE.reports ? undefined : sleep(this.#slice.endsAt - now);
  }
}
