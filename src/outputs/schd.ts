/** The `schd` job: the latest document of each flight that changed. It reads them from Redis, so all are complete. */
import { randomUUID } from 'node:crypto';
import type { Services } from '../runtime/services.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { dueOnSchd, markSentOnSchd } from '../stores/postgres/due.js';
import { isolating } from './shared/isolating.js';
import { batchesOf, cloudEventHeaders, isRefused, sendRecords } from './shared/kafka.js';

const COMMITS_AT_ONCE = 2000;

interface Shown {
  flid: string;
  document: string;
}

/** Returns the flights that the broker refused. */
export async function publishFlights(services: Services, flids: readonly string[]): Promise<string[]> {
  const { projection, settings, log } = services;
  const refused: string[] = [];

  const send = (flights: readonly Shown[]): Promise<void> => {
    const headers = cloudEventHeaders(settings.NAMESPACE, randomUUID(), 'flights', Date.now());
    return sendRecords(services, 'schd', [
      { key: 'schd', value: `[${flights.map(({ document }) => document).join()}]`, headers },
    ]);
  };

  const giveUp = ({ flid }: Shown, error: unknown): void => {
    log.warn({ FLID: flid, error }, 'Kafka refused a flight on schd');
    refused.push(flid);
  };

  for (const page of pagesOf(flids, 2000)) {
    const documents = await projection.read(page);
    const shown = page.flatMap((flid, at) => (documents[at] ? { flid, document: documents[at] } : []));

    for (const batch of batchesOf(shown, ({ document }) => document)) await isolating(batch, isRefused, send, giveUp);
  }
  return refused;
}

export async function publishChanged(services: Services): Promise<{ flights: number }> {
  const { db } = services.postgres;
  let flights = 0;
  let after = 0;

  for (;;) {
    const due = await dueOnSchd(db, after, COMMITS_AT_ONCE);
    const flids = [...new Set(due.flatMap((each) => each.flids))];
    const commitIds = due.map(({ commitId }) => commitId);

    if (due.length > 0) await markSentOnSchd(db, commitIds, await publishFlights(services, flids));
    flights += flids.length;

    if (due.length < COMMITS_AT_ONCE) return { flights };
    after = Math.max(...commitIds);
  }
}
