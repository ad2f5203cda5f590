/** What the connections to different servers have in common. */
import type { Writable } from 'node:stream';

export interface TlsOptions {
  rejectUnauthorized: boolean;
  ca: string | undefined;
}

/** Undefined leaves the choice to the server's URL. Giving a certificate authority implies `verify`. */
export function tlsOptions(mode: 'verify' | 'no-verify' | undefined, ca: string | undefined): TlsOptions | undefined {
  return mode || ca ? { rejectUnauthorized: mode !== 'no-verify', ca } : undefined;
}

/** Holds a connection's writes until the end of this turn of the event loop, so that they share one system call. */
export function gatherWrites(stream: Pick<Writable, 'writableCorked' | 'cork' | 'uncork'>): void {
  if (stream.writableCorked > 0) return;

  stream.cork();
  setImmediate(() => stream.uncork());
}
