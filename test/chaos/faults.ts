import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from '../../src/sandbox/aodb/dice.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import type { Server } from '../../src/stores/failure.js';
import { eventually } from '../support/eventually.js';
import type { TcpProxy } from '../support/proxy.js';
import type { Site } from '../support/site.js';

export interface Stage {
  sandbox: Sandbox;
  site: Site;
  proxies: Map<Server, TcpProxy>;
}

export interface Fault {
  name: string;
  /** Two faults with one target never strike together. */
  target: string;
  /** How soon after it ends the pipeline must have caught up. */
  limitMs: number;
  /** Resolves when the fault is over. */
  strike(stage: Stage): Promise<unknown>;
}

const AFTER_KILL_MS = 15_000;
const AFTER_OUTAGE_MS = 30_000;

async function frozen(pids: number[], forMs: number) {
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  await sleep(forMs);
  for (const pid of pids) process.kill(pid, 'SIGCONT');
}

function processFault(dice: Dice): Fault {
  const role = dice.pick(['worker', 'poller']);
  const [how, isAll, forMs] = [
    dice.pick(['kill', 'kill', 'freeze', 'freeze', 'stop']),
    dice.chance(50),
    dice.between(2, 11) * 1000,
  ];

  // The oldest poller is the likeliest leader.
  const strike = async ({ site }: Stage) => {
    const victims = [...site.running].filter((each) => each.role === role).slice(0, isAll ? undefined : 1);
    if (how === 'freeze')
      return frozen(
        victims.map(({ child }) => child.pid!),
        forMs,
      );

    for (const { child } of victims) child.kill(how === 'kill' ? 'SIGKILL' : 'SIGTERM');
    await Promise.all(victims.map(({ ended }) => ended));
    return site.run(...victims.map(() => role));
  };

  const name = `${how} ${isAll ? 'every' : 'one'} ${role}${how === 'freeze' ? ` for ${forMs / 1000} s` : ''}`;
  return { name, target: role, limitMs: AFTER_KILL_MS, strike };
}

export async function crash(sandbox: Sandbox, server: Server) {
  // SIGQUIT is PostgreSQL's own way to die at once, with all its backends and no checkpoint.
  process.kill((await sandbox.pid(server))!, server === 'postgres' ? 'SIGQUIT' : 'SIGKILL');

  await eventually(async () => {
    if (await sandbox.pid(server)) throw new Error(`${server} is still running`);
  });
}

function serverFault(dice: Dice): Fault {
  const server = dice.pick<Server>(['mailbox', 'postgres', 'redis', 'kafka']);
  const forMs = dice.between(1, 6) * 1000;
  const fault = (name: string, strike: Fault['strike']) => ({ name, target: server, limitMs: AFTER_OUTAGE_MS, strike });

  const downFor =
    (stop: (sandbox: Sandbox) => Promise<void>) =>
    async ({ sandbox }: Stage) => {
      await stop(sandbox);
      await sleep(forMs);
      await sandbox.start(server);
    };
  const linkFault = (how: 'cut' | 'hang') =>
    fault(`${how} the link to ${server} for ${forMs / 1000} s`, async ({ proxies }) => {
      proxies.get(server)?.[how]();
      await sleep(forMs);
      proxies.get(server)?.mend();
    });

  const choices = [
    fault(
      `restart ${server}`,
      downFor((sandbox) => sandbox.stop(server)),
    ),
    fault(
      server === 'redis' ? 'crash redis back to an old dump' : `crash ${server}`,
      downFor((sandbox) => crash(sandbox, server)),
    ),
  ];

  // Clients reach Kafka at the address that it advertises, so no proxy can stand between. PostgreSQL is many processes.
  if (server !== 'kafka') choices.push(linkFault('cut'), linkFault('hang'));
  if (server !== 'postgres')
    choices.push(
      fault(`freeze ${server} for ${forMs / 500} s`, async ({ sandbox }) =>
        frozen([(await sandbox.pid(server))!], 2 * forMs),
      ),
    );

  return dice.pick(choices);
}

const FLUSH: Fault = {
  name: 'flush redis',
  target: 'redis',
  limitMs: AFTER_OUTAGE_MS,
  strike: ({ site }) => site.flushRedis(),
};

/** Two faults that strike together. */
export function drawPair(dice: Dice): Fault[] {
  const draw = () => (dice.chance(10) ? FLUSH : dice.chance(45) ? processFault(dice) : serverFault(dice));
  const first = draw();

  for (;;) {
    const second = draw();
    if (second.target !== first.target) return [first, second];
  }
}
