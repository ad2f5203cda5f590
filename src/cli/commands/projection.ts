/** `verify` and `rebuild`: check the flights in Redis against PostgreSQL, and build them afresh. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { isBehindMailbox } from '../../features/going-live/catch-up.js';
import { latestVersions, rebuildProjection } from '../../operations/rebuild.js';
import { publishFlights } from '../../outputs/schd.js';
import { commandActor, print, printTable, say } from '../../runtime/terminal.js';
import { noteAction } from '../../stores/postgres/actions.js';
import { liveFlids } from '../../stores/postgres/flights.js';
import { withLease } from '../../stores/postgres/leases.js';
import { words } from '../../texts/words.js';
import { task } from '../task.js';
import type { App } from '../wiring.js';

/** A flight that is changing differs for a moment, so only what differs at every look counts. */
const LOOKS = 5;
const PAUSE_MS = 400;

const PATIENCE_MS = 30_000;

interface Difference {
  flid: string;
  problem: 'missing from Redis' | 'should not be in Redis' | 'differs';
}

async function differences(app: App, flids: readonly string[]): Promise<Difference[]> {
  const found: Difference[] = [];

  for await (const page of latestVersions(app, flids)) {
    const shown = await app.projection.peek(page.map(({ key }) => key));

    for (const [at, { key: flid, body }] of page.entries()) {
      const document = body.toString();
      if (document === (shown[at] ?? '')) continue;

      if (!shown[at]) found.push({ flid, problem: 'missing from Redis' });
      else found.push({ flid, problem: document ? 'differs' : 'should not be in Redis' });
    }
  }
  return found;
}

export function verifyCommand(): Command {
  const command = new Command('verify').description('compare Redis with PostgreSQL; it reports, and mends nothing');

  return task(command, async (app) => {
    const flids = [...new Set([...(await liveFlids(app.postgres.db)), ...(await app.projection.peekFlids())])];
    say(`Comparing ${flids.length} flights`);
    let found = await differences(app, flids);

    for (let look = 1; look < LOOKS && found.length > 0; look += 1) {
      await sleep(PAUSE_MS);
      const suspects = found.map(({ flid }) => flid);
      found = await differences(app, suspects);
    }

    const isWhole = (await app.projection.status()) !== undefined;
    const failed = found.length > 0 || !isWhole;

    return {
      json: { compared: flids.length, isWhole, differences: found },
      failed,
      show(): void {
        if (found.length > 0) printTable(['FLID', 'Problem'], found, ({ flid, problem }) => [flid, problem]);
        if (!isWhole) print('The projection is not marked as whole, so /all/flights is not served.');
        print(failed ? 'To mend it, run: msgexchange rebuild' : 'Redis agrees with PostgreSQL.');
      },
    };
  });
}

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
    const what = words(publish ? 'the projection, and publish it' : 'the projection');
    await noteAction(postgres.db, commandActor(app.log), 'rebuild', what);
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
