/** Counts that stay small however much traffic they see. */

const MAX_NAMES = 500;
const MAX_EXAMPLES = 3;
const OTHERS = '(others)';

export interface Example {
  mailboxId: number;
  /** From the message itself. */
  text?: string;
}

export interface Counted {
  name: string;
  count: number;
  examples: Example[];
}

export class Tally {
  readonly #byName = new Map<string, Counted>();

  add(name: string, example?: Example, count = 1): void {
    const key = this.#byName.size < MAX_NAMES || this.#byName.has(name) ? name : OTHERS;

    // Texts are copied, because a piece of a message keeps the whole message in memory.
    const counted = this.#byName.get(key) ?? { name: structuredClone(key), count: 0, examples: [] };
    if (example && counted.examples.length < MAX_EXAMPLES) counted.examples.push(structuredClone(example));

    counted.count += count;
    this.#byName.set(counted.name, counted);
  }

  get(name: string): Counted {
    return this.#byName.get(name) ?? { name, count: 0, examples: [] };
  }

  /** The most frequent first. */
  list(): Counted[] {
    return [...this.#byName.values()].sort((a, b) => b.count - a.count);
  }

  total(): number {
    return this.list().reduce((sum, { count }) => sum + count, 0);
  }
}

export interface Peak {
  count: number;
  /** When that period began. */
  at: number | null;
}

/** The busiest period of one length, among times that come roughly in order. */
export class PeakFinder {
  peak: Peak = { count: 0, at: null };
  #current: Peak = { count: 0, at: null };

  constructor(private readonly periodMs: number) {}

  add(time: number): void {
    const at = time - (time % this.periodMs);
    if (at !== this.#current.at) this.#current = { count: 0, at };

    this.#current.count += 1;
    if (this.#current.count > this.peak.count) this.peak = this.#current;
  }
}
