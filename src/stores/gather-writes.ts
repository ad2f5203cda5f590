import type { Writable } from 'node:stream';

/** Holds a connection's writes until the end of this turn of the event loop, so that they share one system call. */
export function gatherWrites(stream: Pick<Writable, 'writableCorked' | 'cork' | 'uncork'>): void {
  if (stream.writableCorked > 0) return;

  stream.cork();
  setImmediate(() => stream.uncork());
}
