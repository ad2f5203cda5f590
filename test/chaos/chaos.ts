import { strict as assert } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { Dice } from '../../src/sandbox/aodb/dice.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { eventually } from '../support/eventually.js';
import { TcpProxy } from '../support/proxy.js';
import { CLI, Site } from '../support/site.js';
import { checkOutcome } from './checks.js';
import { drawPair, type Stage } from './faults.js';
import { Feeder } from './feeder.js';

const ROLES = ['web', 'poller', 'poller', 'worker', 'worker', 'worker'];
const LINKS = { mailbox: 'MAILBOX_URL', postgres: 'DATABASE_URL', redis: 'REDIS_URL' } as const;

export interface ChaosOptions {
  seed: number;
  /** Each round has two faults. */
  rounds: number;
  flights: number;
  cli?: string;
  say: (line: string) => void;
}

/** Reads `/all/flights` all along, as a display would, and notes any flight whose version goes backwards. */
function watchVersions(site: Site) {
  const highest = new Map<string, number>();
  const backwards: string[] = [];
  let isWatching = true;

  const watching = (async () => {
    for (; isWatching; await sleep(300)) {
      for (const { FLID, version } of Object.values(await site.flights().catch(() => ({})))) {
        if (version < (highest.get(FLID) ?? 0)) backwards.push(FLID);
        highest.set(FLID, version);
      }
    }
  })();

  return async () => {
    isWatching = false;
    await watching;
    return backwards;
  };
}

/** Returns how long it took until every row now in the mailbox was written back. */
async function catchUp(site: Site, feeder: Feeder) {
  const [started, { lastId }] = [performance.now(), feeder];
  const behind = async () => (await site.unprocessed()).filter((id) => id <= lastId && !feeder.lateIds.has(id));

  await eventually(async () => assert.deepEqual(await behind(), [], 'the pipeline did not recover'), 90_000);
  return performance.now() - started;
}

async function playRounds(stage: Stage, feeder: Feeder, dice: Dice, { rounds, say }: ChaosOptions) {
  for (let round = 1; round <= rounds; round += 1) {
    const faults = drawPair(dice);
    await eventually(() => stage.site.redis.save());

    feeder.allow((round - 0.1) / (rounds + 1));
    await sleep(dice.between(100, 1500));
    await Promise.all(faults.map((fault) => fault.strike(stage)));

    // Fresh rows, so that a pipeline that had nothing left to do must still show that it works.
    feeder.allow(round / (rounds + 1));
    await sleep(500);
    const tookMs = 500 + (await catchUp(stage.site, feeder));

    say(`  ${faults.map(({ name }) => name).join(' + ')}: caught up in ${(tookMs / 1000).toFixed(1)} s`);
    assert.ok(tookMs < Math.max(...faults.map(({ limitMs }) => limitMs)), 'the pipeline recovered too slowly');
  }
}

/** Plays one seeded day under seeded faults. It throws if anything was lost, repeated, reordered or slow to recover. */
export async function runChaos(sandbox: Sandbox, options: ChaosOptions) {
  const { seed, flights, cli = CLI, say } = options;
  const dice = new Dice(seed);
  const messages = [...new Aodb({ seed, flights, day: '2060-03-01' }).nextDay()];
  const site = Object.assign(new Site(sandbox), { program: [cli] });
  const stage: Stage = { sandbox, site, proxies: new Map() };

  for (const [server, name] of Object.entries(LINKS)) {
    const proxy = await TcpProxy.before(site.settings[name]);
    stage.proxies.set(server as keyof typeof LINKS, proxy);
    site.settings[name] = proxy.url;
  }

  await site.create();
  const feeder = new Feeder(site, messages, dice);
  const stopWatching = watchVersions(site);
  say(`seed ${seed}: ${messages.length} messages, ${feeder.lateIds.size} of them late`);

  try {
    await site.run(...ROLES);
    await playRounds(stage, feeder, dice, options);
    await pTimeout(feeder.finish(), { milliseconds: 120_000, message: 'the day did not end' });
    await site.settle();

    assert.deepEqual([...site.running].map(({ role }) => role).sort(), ROLES.toSorted(), 'no process ended by itself');
    assert.deepEqual(await stopWatching(), [], 'no version went backwards over HTTP');
    await checkOutcome(site, messages, feeder.lateIds);
  } catch (error) {
    say(
      site.log
        .split('\n')
        .filter((line) => !/"mailboxId"/.test(line))
        .slice(-40)
        .join('\n'),
    );
    throw error;
  } finally {
    await stopWatching();
    await feeder.abandon();
    await site.close();
    for (const proxy of stage.proxies.values()) proxy.close();
  }
}
