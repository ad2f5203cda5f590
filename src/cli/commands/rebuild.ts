import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { isBehindMailbox } from '../../features/going-live/catch-up.js';
import { rebuildProjection } from '../../operations/rebuild.js';
import { publishFlights } from '../../outputs/schd.js';
import { print, say } from '../../runtime/terminal.js';
import { COMMAND_LINE, recordAction } from '../../stores/postgres/actions.js';
import { withLease } from '../../stores/postgres/leases.js';
import { words } from '../../texts/words.js';
import { task } from '../task.js';
import type { App } from '../wiring.js';

const PATIENCE_MS = 30_000;

/** The service may be doing the same thing at this moment. */
async function whenFree<T>(what: string, attempt: () => Promise<T | false | undefined>): Promise<T> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(250)) {
    const result = await attempt();
    if (result) return result;
  }
  throw new Error(`another process is still busy with ${what}`);
}

/** Returns the flights that the broker refused. */
async function publishAll(app: App, flids: readonly string[]): Promise<string[]> {
  const refused: string[] = [];
  const flights = flids.map((key) => ({ key }));

  await publishFlights(app, flights, ({ key }) => void refused.push(key));
  return refused;
}

export function rebuildCommand(): Command {
  const command = new Command('rebuild')
    .description('build the flights in Redis afresh from PostgreSQL; readers never see a part')
    .option('--publish', 'also send every flight to the schd topic');

  return task<{ publish?: true }>(command, async (app, { publish }) => {
    const { postgres, projection } = app;

    if (await isBehindMailbox(app)) {
      throw new Error(
        'the database is behind the mailbox, so its flights are stale. Start the service, which catches up',
      );
    }
    say('Rebuilding the projection');
    await whenFree('the projection', () => rebuildProjection(app));
    await recordAction(
      postgres.db,
      COMMAND_LINE,
      'rebuild',
      words(publish ? 'the projection, and publish it' : 'the projection'),
    );
    const flids = await projection.peekFlids();

    if (publish) say(`Publishing ${flids.length} flights`);
    const refused = publish
      ? await whenFree('the schd topic', () => withLease(postgres.db, 'schd', () => publishAll(app, flids)))
      : [];
    const published = publish ? flids.length - refused.length : 0;

    return {
      json: { flights: flids.length, published, refused },
      failed: refused.length > 0,
      show: () => print(`Redis holds ${flids.length} flights${publish ? `, and ${published} went out on schd` : ''}.`),
    };
  });
}
