import { once } from 'node:events';
import { appendFile, chmod, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import getPort from 'get-port';
import { type Environment, loadSettings } from '../../config.js';
import { Operator } from '../../operations/operator.js';
import { type ArchiveReport, ArchiveRun } from '../../processors/archive.js';
import { ROLES } from '../../rules/status.js';
import { Loop, type Stoppable } from '../../runtime/loop.js';
import { print, say, stopSignal } from '../../runtime/terminal.js';
import { Aodb } from '../../sandbox/aodb/aodb.js';
import { aodbOfToday, Simulator } from '../../sandbox/aodb/simulator.js';
import { CutOver } from '../../sandbox/cut-over.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { USUAL_CATEGORIES } from '../../sis/categories.js';
import { ownActor } from '../../stores/postgres/actions.js';
import { type Lease, withLease } from '../../stores/postgres/leases.js';
import { words } from '../../texts/words.js';
import type { App } from '../wiring.js';

const FLIGHTS = 800;

/** Any page may read the simulated flights, so that the manual's example works from a file. */
const DEMO_SETTINGS = { ALLOWED_ORIGINS: '*', LOG_FORMAT: 'pretty' };

const PAST_DAY = { daysAgo: 5, flights: 40, archiveTries: 100 };

/** A flight leaves for the history only after a day. So a day of last week is played first, and archived at once. */
async function playPastDay(app: App, signal: AbortSignal): Promise<void> {
  const { history, mailbox, postgres, settings, zone } = app;
  if (!history) return;

  const day = zone.localOfInstant(Date.now() - PAST_DAY.daysAgo * 86_400_000).slice(0, 10);
  const archiving = { ...app, settings: { ...settings, ARCHIVE_AFTER_MS: 0 } };
  await mailbox.deliver([...new Aodb({ seed: 2, flights: PAST_DAY.flights, day }).nextDay()]);

  const archive = (lease: Lease): Promise<ArchiveReport> =>
    new ArchiveRun(archiving, history, { mayGoOn: () => lease.held }).run();

  // Nothing is archived while messages wait, or while the worker's own run has the lease.
  for (let tries = 0; tries < PAST_DAY.archiveTries; tries += 1) {
    await sleep(200, undefined, { signal });
    if ((await withLease(postgres.db, 'archive', archive))?.archived) return;
  }
}

/** Starts as a real site would: by asking for the reference data and the schedule. */
async function playAirport(app: App): Promise<Stoppable> {
  const operator = new Operator(app, ownActor(app.log, words('demo')));
  await operator.requestReference(['AIRL', 'ARPT', 'STTS', ...USUAL_CATEGORIES]);
  await operator.requestSchedule();

  const aodb = aodbOfToday(app.zone, { seed: 1, flights: FLIGHTS, hasBadDays: true });
  const simulator = new Simulator(aodb, app.mailbox, { days: 1, manner: 'promptly', lateByMs: 0, clock: app.zone });

  return new Loop('the simulator', app.log, 200, simulator.paced(0));
}

/** It adds what it starts to `running`, in the order of stopping. */
async function playService(environment: Environment, running: Stoppable[], signal: AbortSignal): Promise<void> {
  const { startService } = await import('../service.js');
  const service = await startService(loadSettings(environment), ROLES, true);

  running.push(service);
  await playPastDay(service.app, signal);
  running.unshift(await playAirport(service.app));
  for (const feature of service.app.installed.features) if (feature.demo) running.unshift(await feature.demo());

  while ((await service.app.projection.versionCount()) < FLIGHTS / 2) await sleep(100, undefined, { signal });
}

function tour(port: number, sandbox: Sandbox): string {
  const site = `http://127.0.0.1:${port}`;

  return `
The demo is playing ${FLIGHTS} flights a day, by the airport's clock.

  Console       ${site}/admin
  Departures    ${site}/board
  Arrivals      ${site}/board?direction=arrival
  One gate      ${site}/board?gate=07
  One counter   ${site}/board?counter=H07
  A new screen  ${site}/board?screen=my-screen
  Live flights  ${site}/all/flights
  Screens       ${site}/admin/screens
  Bull Board    ${site}/admin/queues
  Commands      npx msgexchange status --settings ${join(sandbox.dir, 'env')}

A few messages and screens are broken on purpose, so expect some alerts. Ctrl-C stops the servers and deletes their data.
`;
}

/** Of the caller's environment it reads only PORT and LOG_LEVEL, so it cannot reach a real server. */
async function demo({ cutOver }: { cutOver?: true }): Promise<void> {
  const own = { PORT: process.env.PORT, LOG_LEVEL: process.env.LOG_LEVEL ?? 'warn' };
  const { PORT } = loadSettings(own, ['PORT', 'LOG_LEVEL']);
  const freePort = await getPort({ host: '127.0.0.1', port: PORT });
  if (freePort !== PORT) throw new Error(`port ${PORT} is in use; choose another with PORT`);

  const signal = stopSignal();
  const stop = once(signal, 'abort').then(() => say('Stopping…'));

  const { Sandbox } = await import('../../sandbox/sandbox.js');
  const dir = await mkdtemp(join(tmpdir(), 'msgexchange-demo-'));
  await chmod(dir, 0o711);
  const sandbox = await Sandbox.open(dir, say, 'create');
  const running: Stoppable[] = [];

  try {
    await sandbox.up();
    await appendFile(join(dir, 'env'), `PORT=${PORT}\n`);
    if (signal.aborted) return;

    const environment = { ...sandbox.settings(), ...DEMO_SETTINGS, ...own, PORT: String(PORT) };
    if (cutOver) {
      const story = new CutOver(environment, dir, signal);
      running.push(story);
      await story.play();
    } else {
      await playService(environment, running, signal);
    }

    print(tour(PORT, sandbox));
    await stop;
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const part of running) await part.stop();
    await sandbox.destroy();
  }
}

export function demoCommand(): Command {
  return new Command('demo')
    .description('run a sandbox, the service, a simulated AODB and simulated screens together')
    .option('--cut-over', 'first play going live against a simulated legacy system, and back')
    .action(demo);
}
