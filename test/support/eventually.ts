import { setTimeout as sleep } from 'node:timers/promises';

const SHORTEST_PAUSE_MS = 40;

/** Each look costs CPU, so a test looks less often the longer it has waited. The benchmark times its waits, and does not. */
const LONGEST_PAUSE_MS = process.env.VITEST ? 300 : SHORTEST_PAUSE_MS;

/** Waits for a condition: repeats `check` until it does not throw. The chaos run and the benchmark use it without vitest. */
export async function eventually<T>(check: () => T | Promise<T>, limitMs = 30_000): Promise<T> {
  const startedAt = Date.now();

  for (;;) {
    try {
      return await check();
    } catch (error) {
      const waitedMs = Date.now() - startedAt;
      if (waitedMs > limitMs) throw error;

      await sleep(Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, waitedMs / 5)));
    }
  }
}
