import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { latestVersions } from '../../operations/rebuild.js';
import { print, printTable, say } from '../../runtime/terminal.js';
import { liveFlids } from '../../stores/postgres/flights.js';
import { task } from '../task.js';
import type { App } from '../wiring.js';

/** A flight that is changing differs for a moment, so only what differs at every look counts. */
const LOOKS = 5;
const PAUSE_MS = 400;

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
      found.push({
        flid,
        problem: !shown[at] ? 'missing from Redis' : document ? 'differs' : 'should not be in Redis',
      });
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
      found = await differences(
        app,
        found.map(({ flid }) => flid),
      );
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
