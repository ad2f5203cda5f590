import { setFlagsFromString } from 'node:v8';

/** On a large machine V8 lets garbage grow to four times the live heap, which a small dyno or container cannot hold. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=60');
}
