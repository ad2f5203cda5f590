import type { Simulator } from './simulator.js';

/**
 * One step of a simulator that sends so many messages a second, or as fast as it can at a rate of 0. True if it is
 * behind.
 */
export function paced(simulator: Simulator, rate: number): () => Promise<boolean> {
  const [startedAt, sentBefore] = [performance.now(), simulator.sent];

  return async () => {
    const due = rate === 0 ? Infinity : sentBefore + ((performance.now() - startedAt) / 1000) * rate;

    await simulator.play(Math.floor(due - simulator.sent));
    await simulator.answer();
    return !simulator.isOver && simulator.sent + 1 <= due;
  };
}
