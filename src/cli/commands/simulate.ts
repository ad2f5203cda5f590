/** The commands that play the AODB and the legacy system. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { loadSettings, namesFor } from '../../config.js';
import { Loop } from '../../runtime/loop.js';
import { environmentOf, print, say, stopRequested, wholeNumber } from '../../runtime/terminal.js';
import { Aodb } from '../../sandbox/aodb/aodb.js';
import { aodbOfToday, isSandboxMailbox, MANNERS, type Manner, Simulator } from '../../sandbox/aodb/simulator.js';
import { LegacySystem } from '../../sandbox/legacy.js';
import { AirportZone } from '../../sis/zone.js';
import { connectRedis } from '../../stores/redis.js';
import { createLog } from '../log.js';

interface Options {
  seed: number;
  flights: number;
  day?: string;
  days: number;
  rate: number;
  answer: Manner;
  lateBy: number;
  badDays?: true;
  dialect?: true;
  byTheClock?: true;
  stay?: true;
  allowRealMailbox?: true;
}

const MAX_FLIGHTS = 10_000;

function day(text: string): string {
  if (!z.iso.date().safeParse(text).success || !text.startsWith('20'))
    throw new InvalidArgumentError('It must be a day such as 2027-01-14.');
  return text;
}

function flightCount(text: string): number {
  if (wholeNumber(text) < 1 || Number(text) > MAX_FLIGHTS)
    throw new InvalidArgumentError(`It must be from 1 to ${MAX_FLIGHTS}.`);
  return Number(text);
}

async function simulate(options: Options, command: Command): Promise<void> {
  const { openMailbox } = await import('../wiring.js');
  const settings = loadSettings(environmentOf(command), [...namesFor('MAILBOX'), ...namesFor('LOG'), 'AIRPORT_TZ']);
  const mailbox = openMailbox(settings);

  if (!options.allowRealMailbox && !(await isSandboxMailbox(mailbox))) {
    throw new Error(
      "this mailbox is not a sandbox's. To fill it with simulated flights all the same, add --allow-real-mailbox",
    );
  }

  const { seed, flights, badDays, dialect, days, answer: manner, lateBy: lateByMs } = options;
  const zone = new AirportZone(settings.AIRPORT_TZ);
  const clock = options.byTheClock && zone;
  const day = options.day ?? zone.localOfInstant(Date.now()).slice(0, 10);

  const traffic = { seed, flights, hasBadDays: badDays, hasDialect: dialect };
  const aodb = clock ? aodbOfToday(zone, traffic) : new Aodb({ ...traffic, day });
  const simulator = new Simulator(aodb, mailbox, { days, manner, lateByMs, clock });
  await simulator.ignoreEarlierRequests();

  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const step = simulator.paced(options.rate);
  const progress = setInterval(() => simulator.isOver || say(`${simulator.sent} messages so far`), 5000);

  say(`Playing ${options.flights} flights a day with seed ${options.seed}. Ctrl-C stops it.`);
  const loop = new Loop('the simulator', createLog(settings, 2), 50, async () => {
    const isBehind = await step();
    if (simulator.isOver && !options.stay) finish();
    return isBehind;
  });

  await Promise.race([finished, stopRequested()]);
  await loop.stop();
  clearInterval(progress);
  print(`Delivered ${simulator.sent} messages.`);
}

export function simulateCommand(): Command {
  return new Command('simulate')
    .description('play a simulated AODB into the mailbox, and answer requests')
    .option('--seed <number>', 'the same seed gives the same messages', wholeNumber, 1)
    .option('--flights <number>', 'flights a day, codeshares included', flightCount, 400)
    .option('--day <day>', 'the first day (default: today at the airport)', day)
    .option('--days <number>', 'how many days to play; 0 only answers', wholeNumber, 1)
    .option('--rate <number>', 'messages a second; 0 is as fast as possible', wholeNumber, 100)
    .addOption(new Option('--answer <manner>', 'how to answer requests').choices(MANNERS).default('promptly'))
    .option('--late-by <ms>', 'how late a late answer is', wholeNumber, 150_000)
    .option('--bad-days', 'add fog, returns, late cancellations and reports that never come')
    .option('--dialect', 'add tags and a status code that only a profile makes known')
    .addOption(
      new Option('--by-the-clock', 'play the last six hours, and then each message at its time, for good').conflicts([
        'day',
        'days',
      ]),
    )
    .option('--stay', 'go on answering after the last message')
    .option('--allow-real-mailbox', "write to a mailbox that is not a sandbox's")
    .action(simulate);
}

async function simulateLegacy(_options: unknown, command: Command): Promise<void> {
  const { openMailbox, redisAddress } = await import('../wiring.js');
  const names = [...namesFor('MAILBOX'), ...namesFor('REDIS'), ...namesFor('LOG')];
  const settings = loadSettings(environmentOf(command), [...names, 'NAMESPACE', 'AIRPORT_TZ']);

  const mailbox = openMailbox(settings);
  if (!(await isSandboxMailbox(mailbox)))
    throw new Error("this mailbox is not a sandbox's, and the simulation would mark its rows");

  const stop = stopRequested();
  const key = `${settings.NAMESPACE}flightInfo`;
  const legacy = new LegacySystem(mailbox, connectRedis(redisAddress(settings), 'wait'), key);
  await legacy.start(new AirportZone(settings.AIRPORT_TZ));

  say(`Marking rows, and keeping the hash ${key}. Ctrl-C stops it.`);
  const loop = new Loop('the simulated legacy system', createLog(settings, 2), 200, () => legacy.runOnce());

  await stop;
  await loop.stop();
}

export function simulateLegacyCommand(): Command {
  return new Command('simulate-legacy')
    .description('play the legacy system in a sandbox: mark rows, and keep a typed flightInfo')
    .action(simulateLegacy);
}
