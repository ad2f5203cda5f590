/** For each server: how to tell that it does our work, and what `doctor` looks at and advises. */
import { type CountedServer, judgeLimit } from '../rules/connections.js';
import type { Services } from '../runtime/services.js';
import { ForeignIndex, within, wordsOf } from '../stores/failure.js';
import type { History } from '../stores/history.js';
import { MAX_REPLICAS } from '../stores/kafka.js';
import { IN_COLUMNS, type Mailbox } from '../stores/mailbox.js';
import { OUT_COLUMNS } from '../stores/mailbox-requests.js';
import { type Db, databaseNow } from '../stores/postgres/connection.js';
import { connectionLimit, installation, probeDatabase } from '../stores/postgres/health.js';
import { leaseStates } from '../stores/postgres/leases.js';
import { GRANT_JOURNAL, NEWER_SCHEMA, readSchema } from '../stores/postgres/migrations.js';
import { onRedis } from '../stores/redis.js';
import type { RedisProbe } from '../stores/redis-probe.js';
import { type Label, verbatim, WordedError, type Words, words } from '../texts/words.js';

type Needs = Pick<
  Services,
  'settings' | 'mailbox' | 'postgres' | 'postgresFailures' | 'redis' | 'topics' | 'kafkaFailures'
>;

const MAX_SKEW_MS = 2000;
const OLDEST_POSTGRES = 14;
const PATIENCE_MS = 3000;

const MAILBOX: Label = { en: 'mailbox', zh: '信箱' };
const POSTGRES: Label = { en: 'postgres', zh: 'PostgreSQL' };
const REDIS: Label = { en: 'redis', zh: 'Redis' };

/** One of `doctor`'s checks. */
export interface Examination {
  name: Words;
  fix: Words;
  /** Says what it found, and throws when that is a problem. */
  look(): Promise<Words>;
}

export interface ServerCheck {
  name: string;
  label: Label;
  /** The alert that opens while the probe fails. */
  alert: string;
  /** A cheap call that fails unless the server does our work, writes included. */
  probe(): Promise<unknown>;

  /** A call that needs only a connection. With it, `doctor` tells a server that is away from one that refuses. */
  greet(): Promise<unknown>;
  /** What to check when it is away. */
  settings: Words;
  whenItRefuses: Words;
  examinations: readonly Examination[];
}

export interface ServerState {
  server: string;
  /** Null when it does our work. */
  problem: Words | null;
  /** The alert that the problem calls for. */
  alert: string | null;
}

export async function probeServer(check: ServerCheck): Promise<ServerState> {
  const server = check.name;

  try {
    await within(server, PATIENCE_MS, check.probe());
    return { server, problem: null, alert: null };
  } catch (error) {
    const alert = error instanceof ForeignIndex ? 'HISTORY_INDEX_FOREIGN' : check.alert;
    return { server, problem: wordsOf(error), alert };
  }
}

/** What an examination has found, where its usual fix would not help. */
export class Problem extends WordedError {
  constructor(
    finding: Words,
    readonly fix: Words,
  ) {
    super(finding);
  }
}

function insist(isSound: boolean, finding: Words): Words {
  if (!isSound) throw new WordedError(finding);
  return finding;
}

function clock(server: Label, readClock: () => Promise<number>): Examination {
  return {
    name: words('{0} clock', server),
    fix: words('Run NTP on that server and on this machine.'),
    async look(): Promise<Words> {
      const before = Date.now();
      const theirs = await readClock();
      const skew = Math.round(theirs - (before + Date.now()) / 2);
      const finding = words(skew < 0 ? '{0} ms behind this machine' : '{0} ms ahead of this machine', Math.abs(skew));

      return insist(Math.abs(skew) <= MAX_SKEW_MS, finding);
    },
  };
}

/** `readLimit` gives undefined for a server that does not say. */
function connections(
  server: CountedServer,
  label: Label,
  settings: Needs['settings'],
  readLimit: () => Promise<number | undefined>,
): Examination {
  return {
    name: words('{0} limit on connections', label),
    fix:
      server === 'postgres'
        ? words('Raise the limit or choose a larger plan, or lower MAX_WORKERS or DATABASE_POOL_SIZE.')
        : words('Raise the limit or choose a larger plan, or lower MAX_WORKERS.'),
    async look(): Promise<Words> {
      const limit = await readLimit();
      if (limit === undefined) return words('not reported');

      const { isEnough, finding } = judgeLimit(server, limit, settings);
      return insist(isEnough, finding);
    },
  };
}

/** EXPLAIN checks a statement's rights without running it. A shadow only reads. */
function mailboxExaminations(mailbox: Mailbox, isShadow: boolean): Examination[] {
  const { inTable, outTable } = mailbox;

  const works = (statement: string): Promise<Words> => mailbox.select(statement).then(() => words('in place'));

  const columns = (table: string, setting: string, names: string): Examination => ({
    name: words('mailbox columns of {0}', table),
    fix: words(
      'Check {0}, ask for GRANT SELECT ON {1}, and compare the table with sql/sandbox-mailbox.sql.',
      setting,
      table,
    ),
    look: () => works(`SELECT ${names} FROM ${table} LIMIT 0`),
  });

  const grant = (right: string, table: string, statement: string): Examination => ({
    name: words('mailbox {0} on {1}', right.split(' ')[0] ?? '', table),
    fix: words("Ask the mailbox's owner for: GRANT {0} ON {1}", right, table),
    look: () => works(`EXPLAIN ${statement} WHERE 1 = 0`),
  });

  const reading: Examination[] = [
    columns(inTable, 'MAILBOX_IN_TABLE', `CMINMSGS_ID, ${IN_COLUMNS}, CMINMSGS_DATE_PROCESSED`),
    columns(outTable, 'MAILBOX_OUT_TABLE', `COUTMSGS_ID, ${OUT_COLUMNS}`),
    {
      name: words('mailbox index of {0}', inTable),
      fix: words("Ask the mailbox's owner for an index that starts with CMINMSGS_ID."),
      async look() {
        if (!(await mailbox.idIndex())) throw new WordedError(words('without one, every poll reads the whole table'));
        return words('in place');
      },
    },
  ];
  const writing: Examination[] = [
    grant('UPDATE (CMINMSGS_DATE_PROCESSED)', inTable, `UPDATE ${inTable} SET CMINMSGS_DATE_PROCESSED = NOW()`),
    grant('INSERT', inTable, `INSERT INTO ${inTable} (${IN_COLUMNS}) SELECT '', NOW() FROM DUAL`),
    grant('INSERT', outTable, `INSERT INTO ${outTable} (${OUT_COLUMNS}) SELECT '', NOW(), '' FROM DUAL`),
  ];
  return isShadow ? reading : [...reading, ...writing];
}

export function mailboxCheck({ mailbox, settings }: Needs): ServerCheck {
  return {
    name: 'mailbox',
    label: MAILBOX,
    alert: 'MAILBOX_UNAVAILABLE',
    probe: () => mailbox.probe(!settings.SHADOW),
    greet: () => mailbox.moment(),
    settings: words('MAILBOX_URL, MAILBOX_IN_TABLE and MAILBOX_TLS'),
    whenItRefuses: words('Point MAILBOX_URL at the writable primary, or do what the detail says.'),
    examinations: [
      ...mailboxExaminations(mailbox, settings.SHADOW),
      connections('mailbox', MAILBOX, settings, () => mailbox.connectionLimit()),
      clock(MAILBOX, async () => (await mailbox.moment()).now),
    ],
  };
}

/** `db` is the pool to ask through. */
export function postgresCheck({ postgresFailures, settings }: Needs, db: Db, identity: Examination): ServerCheck {
  const version: Examination = {
    name: words('postgres version'),
    fix: words("Use PostgreSQL {0} or later, with ENCODING 'UTF8'.", OLDEST_POSTGRES),
    async look(): Promise<Words> {
      const { major, encoding } = await installation(db);
      return insist(major >= OLDEST_POSTGRES && encoding === 'UTF8', words('PostgreSQL {0}, in {1}', major, encoding));
    },
  };
  const migrations: Examination = {
    name: words('postgres migrations'),
    fix: words('Run: msgexchange migrate'),
    async look(): Promise<Words> {
      const { state, known, pending } = await readSchema(db);

      if (state === 'ahead') throw new Problem(words('it has migrations that this release lacks'), NEWER_SCHEMA);
      if (state === 'unreadable') throw new Problem(words('our user may not read which ones it has'), GRANT_JOURNAL);
      return insist(state === 'current', words('{0} of {1} applied', known - pending.length, known));
    },
  };

  return {
    name: 'postgres',
    label: POSTGRES,
    alert: 'DATABASE_UNAVAILABLE',
    probe: () => postgresFailures.probe(probeDatabase(db)),
    greet: () => databaseNow(db),
    settings: words('DATABASE_URL and DATABASE_TLS'),
    whenItRefuses: words('Point DATABASE_URL at the writable primary, and check its disk and its synchronous standby.'),
    examinations: [
      version,
      migrations,
      identity,
      connections('postgres', POSTGRES, settings, () => connectionLimit(db)),
      clock(POSTGRES, () => databaseNow(db)),
    ],
  };
}

export function redisCheck({ redis, settings }: Needs, probe: RedisProbe): ServerCheck {
  const eviction: Examination = {
    name: words('redis eviction policy'),
    fix: words('Set maxmemory-policy to noeviction, or Redis may drop jobs and flights.'),
    async look(): Promise<Words> {
      const policy = /maxmemory_policy:(\S+)/.exec(await onRedis(redis.info('memory')))?.[1];
      return insist(policy === 'noeviction', policy ? verbatim(policy) : words('not reported'));
    },
  };

  const readLimit = async (): Promise<number | undefined> =>
    Number(/^maxclients:(\d+)/m.exec(await onRedis(redis.info('clients')))?.[1]) || undefined;

  return {
    name: 'redis',
    label: REDIS,
    alert: 'REDIS_UNAVAILABLE',
    probe: () => probe.run(),
    greet: () => redis.ping(),
    settings: words('REDIS_URL, REDIS_SENTINELS and REDIS_TLS'),
    whenItRefuses: words(
      'Point REDIS_URL at the primary, and check its maxmemory and its disk. Our user needs its keys, its channels and +@all -@dangerous +info.',
    ),
    examinations: [eviction, connections('redis', REDIS, settings, readLimit)],
  };
}

export function kafkaCheck({ topics, kafkaFailures, postgres }: Needs): ServerCheck {
  const bothTopics: Examination = {
    name: words('kafka topics'),
    fix: words('Have the Kafka administrator create them, or let us do so.'),
    async look(): Promise<Words> {
      const missing = (await topics.survey()).topics.filter(({ replicas }) => replicas === 0).map(({ name }) => name);
      if (missing.length === 0) return words('both exist');

      await topics.createMissing(true);

      // A poller creates them as it starts, so they are a problem only while one runs.
      const leases = await leaseStates(postgres.db).catch(() => undefined);
      return insist(!leases?.get('poller')?.isHeld, words('to be created by the poller: {0}', missing.join(', ')));
    },
  };
  const replication: Examination = {
    name: words('kafka replicas'),
    fix: words('Have the Kafka administrator add replicas, with kafka-reassign-partitions.'),
    async look(): Promise<Words> {
      const survey = await topics.survey();
      const wanted = Math.min(MAX_REPLICAS, survey.liveBrokers);
      const short = survey.topics.find(({ replicas }) => replicas > 0 && replicas < wanted);

      return insist(
        !short,
        short ? words('{0} has {1} of {2}', short.name, short.replicas, wanted) : words('at least {0}', wanted),
      );
    },
  };

  return {
    name: 'kafka',
    label: { en: 'kafka', zh: 'Kafka' },
    alert: 'KAFKA_UNAVAILABLE',
    probe: () => kafkaFailures.probe(topics.probe()),
    greet: () => topics.survey(),
    settings: words('KAFKA_BROKERS or KAFKA_URL, KAFKA_TLS, and our certificates or the KAFKA_SASL settings'),
    whenItRefuses: words("Have the Kafka administrator check our topics' leaders, replicas in sync and rights."),
    examinations: [bothTopics, replication],
  };
}

export function historyCheck(history: History): ServerCheck {
  return {
    name: 'elasticsearch',
    label: { en: 'elasticsearch', zh: 'Elasticsearch' },
    alert: 'HISTORY_UNAVAILABLE',
    probe: () => history.probe(),
    greet: () => history.mappings(),
    settings: words('ELASTICSEARCH_URL and its credentials'),
    whenItRefuses: words(
      "If the index is another system's, set HISTORY_INDEX to a new name. Else check its blocks and our rights.",
    ),
    examinations: [],
  };
}
