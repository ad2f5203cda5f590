/** Counts that stay small however much traffic they see. */
import type { Words } from '../../../texts/words.js';

export const MAX_NAMES = 500;
const MAX_EXAMPLES = 3;
const OTHERS = '(others)';

export interface Example {
  mailboxId: number;
  /** From the message itself. */
  text?: Words | string;
}

export interface Seen {
  count: number;
  examples: Example[];
}

type Counted = Seen & { name: string };

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

function copyOf({ mailboxId, text }: Example): Example {
  return {
    mailboxId,
    text: typeof text === 'object' ? text.map((each) => structuredClone(each)) : structuredClone(text),
  };
}

export class Tally<Name extends string = string> {
  readonly #byName = new Map<string, Counted>();

  add(name: Name, example?: Example, count = 1): void {
    const key = this.#byName.size < MAX_NAMES || this.#byName.has(name) ? name : OTHERS;

    // Texts are copied, because a piece of a message keeps the whole message in memory.
    const counted = this.#byName.get(key) ?? { name: structuredClone(key), count: 0, examples: [] };
    if (example && counted.examples.length < MAX_EXAMPLES) counted.examples.push(copyOf(example));

    counted.count += count;
    this.#byName.set(counted.name, counted);
  }

  get(name: Name): Counted {
    return this.#byName.get(name) ?? { name, count: 0, examples: [] };
  }

  /** The most frequent first. */
  list(): Counted[] {
    return [...this.#byName.values()].sort((a, b) => b.count - a.count);
  }

  total(): number {
    return sum(this.list().map(({ count }) => count));
  }
}

/** The busiest period of one length, among times that come roughly in order. `at` is when a period began. */
export class PeakFinder {
  peak: { count: number; at: number | null } = { count: 0, at: null };
  #current = this.peak;

  constructor(private readonly periodMs: number) {}

  add(time: number): void {
    const at = time - (time % this.periodMs);
    if (at !== this.#current.at) this.#current = { count: 0, at };

    this.#current.count += 1;
    if (this.#current.count > this.peak.count) this.peak = this.#current;
  }
}
