import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for a condition: repeats `check` until it does not throw. The chaos run and the benchmark use it without vitest. */
export async function eventually<T>(check: () => T | Promise<T>, limitMs = 30_000, pauseMs = 40): Promise<T> {
  for (const deadline = Date.now() + limitMs; ; await sleep(pauseMs)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
