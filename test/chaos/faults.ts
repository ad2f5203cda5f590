import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from '../../src/sandbox/aodb/dice.js';
import { eventually } from '../support/eventually.js';
import type { TcpProxy } from '../support/proxy.js';
import type { OwnServer } from '../support/server.js';
import type { Site } from '../support/site.js';
import type { Cluster } from './cluster/cluster.js';
import { commandOn } from './cluster/redis.js';

export interface Stage {
  cluster: Cluster;
  site: Site;
}

/** What the dice chose for one fault. */
interface Draw {
  forMs: number;
  /** Picks one of several servers, or all processes of a role instead of one. */
  choice: number;
}

interface Kind {
  /** Two faults with one target never strike together. */
  target: string;
  /** Nor does it strike together with one that has this target. */
  apartFrom?: string;
  /** Resolves when the fault is over. */
  strike(stage: Stage, draw: Draw): Promise<unknown>;
}

export interface Fault extends Draw {
  name: string;
}

async function during(forMs: number, set: (isOn: boolean) => unknown) {
  await set(true);
  await sleep(forMs);
  await set(false);
}

function frozen(pids: number[], forMs: number) {
  return during(forMs, (isOn) => pids.forEach((pid) => process.kill(pid, isOn ? 'SIGSTOP' : 'SIGCONT')));
}

function processFaults(role: string): Record<string, Kind> {
  // The oldest poller is the likeliest leader.
  const victimsOf = (site: Site, choice: number) =>
    [...site.processes.running].filter((each) => each.role === role).slice(0, choice % 2 ? undefined : 1);
  const pidsOf = (site: Site, choice: number) => victimsOf(site, choice).map(({ child }) => child.pid!);

  const replace =
    (signal: NodeJS.Signals): Kind['strike'] =>
    async ({ site }, { choice }) => {
      const victims = victimsOf(site, choice);
      for (const { child } of victims) child.kill(signal);

      await Promise.all(victims.map(({ ended }) => ended));
      for (const { own } of victims) site.processes.spawnWith(own, role);
    };

  const strikes: Record<string, Kind['strike']> = {
    kill: replace('SIGKILL'),
    stop: replace('SIGTERM'),
    freeze: ({ site }, { choice, forMs }) => frozen(pidsOf(site, choice), 2 * forMs),

    // They get a tenth of the time.
    async starve({ site }, { forMs }) {
      for (let left = 2 * forMs; left > 0; left -= 300) await frozen(pidsOf(site, 1), 270).then(() => sleep(30));
    },

    // The clock stays wrong until the next jump.
    async 'jump the clock of'({ site }, { choice, forMs }) {
      for (const pid of pidsOf(site, choice)) process.kill(pid, 'SIGUSR2');
      await sleep(forMs);
    },
  };
  return Object.fromEntries(
    Object.entries(strikes).map(([how, strike]) => [`${how} ${role}`, { target: role, strike }]),
  );
}

interface Reach {
  server: (cluster: Cluster, choice: number) => OwnServer | Promise<OwnServer>;
  links: (cluster: Cluster) => TcpProxy[] | Promise<TcpProxy[]>;
}

function serverFaults(target: string, { server, links }: Reach): Record<string, Kind> {
  const down =
    (how: 'stop' | 'crash'): Kind['strike'] =>
    async ({ cluster }, { choice, forMs }) => {
      const victim = await server(cluster, choice);
      await during(forMs, (isOn) => (isOn ? victim[how]() : victim.start()));
    };

  const onLinks =
    (set: (link: TcpProxy, isOn: boolean, choice: number) => void, times = 1): Kind['strike'] =>
    async ({ cluster }, { choice, forMs }) => {
      const all = await links(cluster);
      await during(times * forMs, (isOn) => all.forEach((link) => set(link, isOn, choice)));
    };

  const strikes: Record<string, Kind['strike']> = {
    restart: down('stop'),
    crash: down('crash'),
    'cut the link to': onLinks((link, isOn) => (isOn ? link.cut() : link.mend())),
    'hang the link to': onLinks((link, isOn) => (isOn ? link.hang() : link.mend())),
    'slow the link to': onLinks(
      (link, isOn, choice) => Object.assign(link, { latencyMs: isOn ? [20, 60, 200][choice % 3] : 0, isUneven: true }),
      2,
    ),
  };

  // PostgreSQL is many processes.
  if (target !== 'postgres') {
    strikes.freeze = async ({ cluster }, { choice, forMs }) =>
      frozen([(await (await server(cluster, choice)).daemon.pid())!], 2 * forMs);
  }
  return Object.fromEntries(Object.entries(strikes).map(([how, strike]) => [`${how} ${target}`, { target, strike }]));
}

const replay = (state: string): Kind => ({
  target: 'operator',
  async strike({ site }, { forMs }) {
    await sleep(forMs);
    await eventually(async () => {
      const { status, text } = await site.web.post('/admin/api/messages/replay', { state });
      if (status !== 200) throw new Error(text);
    }, 90_000);
  },
});

/** The rival's marks can be told from ours by their date. */
export const RIVAL_MARK = '2000-01-01 00:00:00';

async function markAsRival(site: Site) {
  const rows = await site.mailbox.query('SELECT CMINMSGS_ID AS id FROM CMINMSGS WHERE CMINMSGS_DATE_PROCESSED IS NULL');
  const marking =
    'UPDATE CMINMSGS SET CMINMSGS_DATE_PROCESSED = ? WHERE CMINMSGS_ID = ? AND CMINMSGS_DATE_PROCESSED IS NULL';

  for (const { id } of rows.slice(-50)) await site.mailbox.query(marking, RIVAL_MARK, id);
}

/** It changes one flight, deletes another and adds a third. Redis may be away meanwhile. */
async function writeAsRival(site: Site) {
  const hash = `${site.name}_flightInfo`;
  const flids = (await site.redis.hrandfield(hash, 2)) as string[];
  const [changed = 'rival', deleted = 'rival'] = flids;
  const entry = (flid: string) => [flid, JSON.stringify({ '@class': 'x.FLTR', flid })];

  await site.redis.hset(hash, ...entry(changed));
  await sleep(500);
  await site.redis.hdel(hash, deleted);
  await site.redis.hset(hash, ...entry('rival'));
}

/** These can end in a catch-up, after which versions and events cannot be counted exactly. */
export const CATCH_UP_KINDS: Record<string, Kind> = {
  'read the mailbox as a rival': {
    target: 'mailbox',
    async strike({ site }, { forMs }) {
      const end = performance.now() + forMs;
      const repeat = async (deed: (site: Site) => Promise<void>, pauseMs: number) => {
        for (; performance.now() < end; await sleep(pauseMs)) await eventually(() => deed(site));
      };
      await Promise.all([repeat(markAsRival, 10), repeat(writeAsRival, 500)]);
    },
  },
  'let postgres fall back': {
    target: 'postgres',
    // If Redis is lost too, only the mailbox can tell that the database is behind.
    apartFrom: 'mailbox',
    strike: ({ cluster }, { forMs }) => cluster.postgres.fallBack(forMs),
  },
};

export const KINDS: Record<string, Kind> = {
  ...CATCH_UP_KINDS,
  ...processFaults('worker'),
  ...processFaults('poller'),
  ...processFaults('web'),

  ...serverFaults('mailbox', { server: ({ mailbox }) => mailbox.primary, links: ({ mailbox }) => [mailbox.link] }),
  'switch the mailbox over': { target: 'mailbox', strike: ({ cluster }) => cluster.mailbox.switchOver() },
  'make the mailbox read-only': {
    target: 'mailbox',
    strike: ({ cluster }, { forMs }) => during(forMs, (isOn) => cluster.mailbox.setReadOnly(isOn)),
  },

  ...serverFaults('postgres', { server: ({ postgres }) => postgres.primary, links: ({ postgres }) => [postgres.link] }),
  'promote the standby': { target: 'postgres', strike: ({ cluster }) => cluster.postgres.failOver() },
  'stop the standby': {
    target: 'postgres',
    strike: ({ cluster: { postgres } }, { forMs }) =>
      during(2 * forMs, (isOn) => (isOn ? postgres.standby.stop() : postgres.standby.start())),
  },
  'make postgres read-only': {
    target: 'postgres',
    strike: ({ cluster }, { forMs }) => during(forMs, (isOn) => cluster.postgres.setReadOnly(isOn)),
  },
  'set a sequence back': {
    target: 'postgres',
    strike: ({ site }) => eventually(() => site.db.query("select setval('operator_action_id_seq', 1)")),
  },

  ...serverFaults('redis', {
    server: async ({ redis }) => (await redis.primary()).server,
    links: async ({ redis }) => [(await redis.primary()).link],
  }),
  'fail redis over': { target: 'redis', strike: ({ cluster }) => cluster.redis.failOver() },
  'flush redis': { target: 'redis', strike: ({ site }) => eventually(() => site.flushRedis()) },
  'fill redis': {
    target: 'redis',
    async strike({ cluster }, { forMs }) {
      const { server } = await cluster.redis.primary();
      await during(forMs, (isOn) => commandOn(server, 'config', 'set', 'maxmemory', Number(isOn)));
    },
  },
  'crash redis back to an old dump': {
    target: 'redis',
    async strike({ cluster }, { forMs }) {
      const { server } = await cluster.redis.primary();
      await commandOn(server, 'save');
      await sleep(forMs);
      await server.crash();
      await server.start();
    },
  },

  ...serverFaults('kafka', {
    server: ({ kafka }, choice) => kafka.brokers[choice % 3],
    links: ({ kafka }) => kafka.links,
  }),
  'leave kafka too few replicas': {
    target: 'kafka',
    strike({ cluster }, { choice, forMs }) {
      const victims = cluster.kafka.brokers.toSpliced(choice % 3, 1);
      return during(forMs, (isOn) => Promise.all(victims.map((each) => (isOn ? each.stop() : each.start()))));
    },
  },

  ...serverFaults('mqtt', { server: ({ mqtt }) => mqtt.server, links: ({ mqtt }) => [mqtt.link] }),

  'replay the skipped': replay('skipped'),
  'replay the dead': replay('dead'),
};

const clash = (a: Kind, b: Kind) => a.target === b.target || a.apartFrom === b.target || b.apartFrom === a.target;

/** Deals the kinds out like cards, so that a long run meets every one, and about as often. */
export class FaultDeck {
  #left: string[] = [];

  constructor(
    private readonly dice: Dice,
    private readonly hasCatchUps: boolean,
  ) {}

  /** Faults that strike together, each at another target. */
  draw(count: number): Fault[] {
    const names: string[] = [];

    while (names.length < count) {
      const fitting = this.#left.filter((name) => names.every((other) => !clash(KINDS[other], KINDS[name])));

      if (fitting.length === 0)
        this.#left.push(...Object.keys(KINDS).filter((name) => this.hasCatchUps || !(name in CATCH_UP_KINDS)));
      else names.push(...this.#left.splice(this.#left.indexOf(this.dice.pick(fitting)), 1));
    }
    return names.map((name) => this.named(name));
  }

  named(name: string): Fault {
    return { name, forMs: this.dice.between(1, 6) * 1000, choice: this.dice.between(0, 5) };
  }
}
