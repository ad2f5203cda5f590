export interface TlsOptions {
  rejectUnauthorized: boolean;
  ca: string | undefined;
}

/** Undefined leaves the choice to the server's URL. Giving a certificate authority implies `verify`. */
export function tlsOptions(mode: 'verify' | 'no-verify' | undefined, ca: string | undefined): TlsOptions | undefined {
  return mode || ca ? { rejectUnauthorized: mode !== 'no-verify', ca } : undefined;
}
