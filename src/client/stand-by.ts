/** The HTTP stream as a stand-by for Kafka, whose client can take over a minute to notice that it is cut off. */
import { setTimeout as sleep } from 'node:timers/promises';
import { BoardClient } from '../board-client/index.js';
import type { Flight, Update } from './flight.js';

/** Kafka gets this long to deliver a change first, with its offset and with every version in between. */
const HEAD_START_MS = 1500;

/** A flight that left did so with a higher version than it was last seen with. */
export function updatesBetween(before: readonly Flight[], after: readonly Flight[]): Update[] {
  const [known, live] = [new Set(before), new Set(after.map(({ FLID }) => FLID))];

  return [
    ...before
      .filter(({ FLID }) => !live.has(FLID))
      .map(({ FLID, version }) => ({ flid: FLID, version: version + 1, flight: undefined })),
    ...after
      .filter((flight) => !known.has(flight))
      .map((flight) => ({ flid: flight.FLID, version: flight.version, flight })),
  ];
}

/** What the stream has shown, a little later. It ends by throwing, once the signal is aborted. */
export async function* lateUpdates(
  stream: BoardClient<Flight>,
  signal: AbortSignal,
): AsyncGenerator<{ updates: Update[]; isLive: boolean }> {
  for (let before: readonly Flight[] = []; ; ) {
    const { flights: after, state } = stream;

    await sleep(HEAD_START_MS, undefined, { signal });
    yield { updates: after === before ? [] : updatesBetween(before, after), isLive: state === 'live' };
    before = after;
  }
}
