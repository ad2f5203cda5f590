import type { Site } from '../support/site.js';

/** Clients that follow the flights all through a chaos run. */
export interface Audience {
  start(): Promise<void>;
  /** Throws unless they show what the service shows, and never went back to an older version. */
  check(): Promise<void>;
  stop(): void;
}

export interface Addresses {
  site: Site;
  /** Of both web processes. */
  ports: number[];
  brokerUrl: string;
}
