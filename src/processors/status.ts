/** One look at the whole pipeline, for the monitor, the metrics, the console and the command line. */
import type { PipelineStatus } from '../rules/status.js';
import { describe, type Server, within } from '../stores/failure.js';
import { loadFigures } from '../stores/postgres/stages.js';
import type { Services } from './services.js';

/** Unread rows are counted no further than this. */
export const MAX_COUNTED = 250_000;

const PATIENCE_MS = 3000;

export async function readStatus({ postgres, mailbox }: Services): Promise<PipelineStatus> {
  const { deadLetters, hasSnapshot, hasPoller, silentMs, head, ...stages } = await loadFigures(postgres.db);
  const unread = await within('mailbox', PATIENCE_MS, mailbox.unread(head, MAX_COUNTED)).catch(() => null);

  return { stages: { mailbox: unread, ...stages }, deadLetters, hasSnapshot, hasPoller, silentMs };
}

export interface ServerState {
  server: Server;
  /** Null when it answers. */
  problem: string | null;
}

export function probeServers({ pings }: Services): Promise<ServerState[]> {
  return Promise.all(
    [...pings].map(async ([server, ping]) => ({
      server,
      problem: await within(server, PATIENCE_MS, ping()).then(() => null, describe),
    })),
  );
}
