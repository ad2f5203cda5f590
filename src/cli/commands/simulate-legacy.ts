import { Command } from 'commander';
import { loadSettings, namesFor } from '../../config.js';
import { Loop } from '../../runtime/loop.js';
import { environmentOf, say, stopRequested } from '../../runtime/terminal.js';
import { isSandboxMailbox } from '../../sandbox/aodb/simulator.js';
import { LegacySystem } from '../../sandbox/legacy.js';
import { AirportZone } from '../../sis/zone.js';
import { connectRedis } from '../../stores/redis.js';
import { createLog } from '../log.js';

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
