import { strict as assert } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import { Dice } from '../../src/sandbox/aodb/dice.js';
import { Screens } from '../features/screens/chaos.js';
import { eventually } from '../support/eventually.js';
import { CLI, WRONG_CLOCK } from '../support/site/processes.js';
import { freePort, Site } from '../support/site.js';
import { checkOutcome } from './checks.js';
import type { Cluster } from './cluster/cluster.js';
import { dayOf } from './day.js';
import { Displays } from './displays.js';
import { CATCH_UP_KINDS, type Fault, FaultDeck, KINDS, type Stage } from './faults.js';
import { Feeder } from './feeder.js';
import { playNights } from './nights.js';
import { ProfileChanges } from './profiles.js';
import { Watcher } from './watcher.js';

/** One more web process runs, on a port of its own. */
const ROLES = ['web', 'poller', 'poller', 'worker', 'worker', 'worker'];

const AUDIENCES = [Displays, Screens];

export const FAULTS_A_ROUND = 3;

/** How soon after a round's faults have ended the pipeline must have caught up. */
const AFTER_KILL_MS = 15_000;
const AFTER_OUTAGE_MS = 30_000;

/** The feeder holds a late row back, outside any transaction, for up to several rounds. Partitions are the default. */
const SETTINGS = { LATE_ROW_WINDOW_MS: '600000', KAFKA_PARTITIONS: '' };

export interface ChaosOptions {
  seed: number;
  /** How many rounds to draw, or the names of each round's faults. */
  rounds: number | string[][];
  flights: number;
  cli?: string;
  /** With a history server, two nights of archiving follow the day. Drawn rounds give each night faults of its own. */
  historyUrl?: string;
  say: (line: string) => void;
}

function assertAllRunning(site: Site) {
  assert.deepEqual(
    [...site.processes.running].map(({ role }) => role).sort(),
    [...ROLES, 'web'].sort(),
    'a process ended by itself',
  );
}

/** Waits until every row now in the mailbox is written back, and every event so far is on Kafka. */
async function catchUp(site: Site, feeder: Feeder) {
  const { lastId } = feeder;
  const behind = async () => (await site.mailbox.unprocessed()).filter((id) => id <= lastId && !feeder.lateIds.has(id));
  const unsent = () => site.db.lagOf('msg', lastId);

  await eventually(
    async () => assert.deepEqual([await behind(), await unsent()], [[], 0], 'the pipeline did not recover'),
    60_000,
  );
}

interface Players {
  feeder: Feeder;
  watcher: Watcher;
  profiles: ProfileChanges;
}

async function playRounds(
  stage: Stage,
  rounds: Fault[][],
  { feeder, watcher, profiles }: Players,
  say: ChaosOptions['say'],
) {
  const { cluster, site } = stage;

  for (const [at, faults] of rounds.entries()) {
    await cluster.untilWhole(site.name);
    feeder.allow((at + 0.9) / (rounds.length + 1));
    const changing = profiles.changeSoon();
    await sleep(200 * faults[0].choice);

    // Every strike ends, and so mends its server, even if another fails.
    const strikes = faults.map((fault) => KINDS[fault.name].strike(stage, fault));
    await Promise.allSettled(strikes);
    const endedAt = performance.now();
    await Promise.all([changing, ...strikes]);
    assertAllRunning(site);

    // Fresh rows, so that a pipeline that had nothing left to do must still show that it works.
    feeder.allow((at + 1) / (rounds.length + 1));
    await sleep(500);
    await catchUp(site, feeder);

    const tookMs = performance.now() - endedAt;
    const isOutage = faults.some(({ name }) => !ROLES.includes(KINDS[name].target));

    say(`  ${faults.map(({ name }) => name).join(' + ')}: caught up in ${(tookMs / 1000).toFixed(1)} s`);
    assert.deepEqual(watcher.broken, []);
    assert.ok(tookMs < (isOutage ? AFTER_OUTAGE_MS : AFTER_KILL_MS), 'the pipeline recovered too slowly');
  }
}

/** With no operator: nothing waits, the repeatable jobs run, and as of keeps up again. */
function untilQuiet(site: Site) {
  return eventually(async () => {
    assert.equal(await site.db.count("proc_state where state = 'pending' or replay_asked"), 0, 'messages are pending');
    assert.equal(await site.db.lagOf('schd'), 0, 'flights have not gone out on schd');

    const asOf = (await site.web.http('/all/flights')).headers.get('data-as-of');
    assert.ok(Date.now() - Date.parse(asOf ?? '') < 5000, 'as of stands still');
  });
}

/** Plays one seeded day under seeded faults and a changing profile. It throws if anything was lost, repeated, reordered or slow to recover. */
export async function runChaos(cluster: Cluster, { seed, flights, rounds, cli = CLI, historyUrl, say }: ChaosOptions) {
  const dice = new Dice(seed);
  const deck = new FaultDeck(dice, seed % 2 === 0);
  const faults = Array.isArray(rounds)
    ? rounds.map((names) => names.map((name) => deck.named(name)))
    : Array.from({ length: rounds }, () => deck.draw(FAULTS_A_ROUND));

  const day = dayOf(seed, flights);
  const nightDeck = new FaultDeck(dice, false);
  const nightFaults = Array.isArray(rounds) ? [] : day.nights.map(() => nightDeck.draw(FAULTS_A_ROUND));
  const isExact = !faults.flat().some(({ name }) => name in CATCH_UP_KINDS);
  const servers = { settings: () => ({ ...cluster.settings(), ELASTICSEARCH_URL: historyUrl ?? '' }) };
  const site = new Site(servers, SETTINGS);
  site.processes.program = [...WRONG_CLOCK, cli];
  Object.assign(site.settings, cluster.linkedSettings(site.name));

  await cluster.untilWhole(site.name);
  await site.create();
  await site.processes.command('migrate');
  await site.db.noteEvents();
  const feeder = new Feeder(site, day.messages, dice);
  const watcher = new Watcher(site, day, feeder);
  const profiles = new ProfileChanges(site, feeder);
  const secondPort = await freePort();
  const addresses = { site, ports: [Number(site.settings.PORT), secondPort], brokerUrl: cluster.mqtt.url };
  const audiences = AUDIENCES.map((Audience) => new Audience(addresses));
  say(`seed ${seed}: ${day.messages.length} messages, ${feeder.lateIds.size} of them late`);

  try {
    await profiles.change();
    site.processes.spawnWith({ PORT: String(secondPort) }, 'web');
    await site.run(...ROLES);
    for (const audience of audiences) await audience.start();

    await playRounds({ cluster, site }, faults, { feeder, watcher, profiles }, say);
    await pTimeout(feeder.finish(), { milliseconds: 120_000, message: 'the day did not end' });
    await site.mailbox.settle();
    await untilQuiet(site);
    await watcher.stop();

    assertAllRunning(site);
    assert.deepEqual(watcher.broken, []);
    await checkOutcome(site, day.messages, feeder.lateIds, isExact);
    if (isExact) await profiles.check();
    await Promise.all(audiences.map((audience) => audience.check()));
    if (!historyUrl) return;

    const nights = await playNights({ cluster, site }, day, historyUrl, nightFaults);
    await untilQuiet(site);
    await checkOutcome(site, [...day.messages, ...nights], feeder.lateIds, isExact);
    await Promise.all(audiences.map((audience) => audience.check()));
  } catch (error) {
    const lines = site.processes.log.split('\n').filter((line) => !/"mailboxId"/.test(line));
    say(lines.slice(-40).join('\n'));
    throw error;
  } finally {
    for (const audience of audiences) audience.stop();
    await watcher.stop();
    await feeder.abandon();
    await cluster.untilWhole(site.name);
    await site.close();
  }
}
