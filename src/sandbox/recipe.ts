import type { Program, Say } from './programs.js';

/** Where one server lives. The ports and the password stay the same for the life of the sandbox. */
export interface Place {
  folder: string;
  ports: [number, number];
  password: string;
}

export interface Launch extends Program {
  args: string[];
}

export interface Tools {
  say: Say;
  /** Writes a file into the server's folder, and returns its path. */
  write(name: string, lines: string[]): Promise<string>;
  /** Runs a program to its end, as the user that the server runs as. */
  run(launch: Launch): Promise<string>;
}

/** How to run one kind of server. */
export interface Recipe {
  name: string;
  /** What is lost when this runs in place of the server that we would prefer. */
  caveat?: string;
  /** If not SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** Gets the program, prepares its data on first use, and says how to start it. */
  prepare(place: Place, tools: Tools): Promise<Launch>;
  /** Rejects until the server answers. Returns its version. */
  check(place: Place): Promise<string>;
  settings(place: Place): Record<string, string>;
}

export const SERVERS = ['mailbox', 'postgres', 'redis', 'kafka', 'elasticsearch', 'mqtt'] as const;

export type Server = (typeof SERVERS)[number];
