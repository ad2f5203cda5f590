import { type RandomGenerator, unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';

/** Random choices that one seed always repeats. */
export class Dice {
  readonly #generator: RandomGenerator;

  constructor(seed: number) {
    // Neighbouring seeds start out alike, and a jump takes them far apart.
    this.#generator = xoroshiro128plus(seed);
    this.#generator.unsafeJump?.();
  }

  between(least: number, most: number): number {
    return unsafeUniformIntDistribution(least, most, this.#generator);
  }

  chance(percent: number): boolean {
    return this.between(0, 9999) < percent * 100;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }
}
