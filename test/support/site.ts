import { strict as assert } from 'node:assert';
import { randomBytes, randomInt } from 'node:crypto';
import getPort, { portNumbers } from 'get-port';
import type { Redis } from 'ioredis';
import kafkajs from 'kafkajs';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { mailboxTables } from '../../src/sandbox/databases.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { connectRedis } from '../../src/stores/redis.js';
import { SiteDatabase } from './site/database.js';
import { SiteMailbox } from './site/mailbox.js';
import { Processes } from './site/processes.js';
import { SiteTopics } from './site/topics.js';
import { SiteWeb } from './site/web.js';

/** Above 10080, to which `fetch` and browsers refuse to connect. */
export function freePort() {
  // A port is free until its process has started, so each of vitest's workers picks from a range of its own.
  const first = 10_100 + 300 * (Number(process.env.VITEST_POOL_ID ?? 0) % 6) + randomInt(200);
  return getPort({ host: '127.0.0.1', port: portNumbers(first, first + 99) });
}

/** One installation on a sandbox, with its own two databases and namespace. It drives the built program from outside. */
export class Site {
  readonly name = `t${randomBytes(5).toString('hex')}`;
  /** What its processes are given. A test may point these at proxies; the clients below stay direct. */
  readonly settings: Record<string, string>;

  readonly processes: Processes;
  readonly mailbox: SiteMailbox;
  readonly db: SiteDatabase;
  readonly redis: Redis;
  readonly topics: SiteTopics;
  readonly web: SiteWeb;

  readonly #shared: Record<string, string>;
  #isMigrated = false;

  constructor(sandbox: Pick<Sandbox, 'settings'>, settings: Record<string, string> = {}) {
    this.#shared = sandbox.settings();
    const { ELASTICSEARCH_URL, MAILBOX_URL, DATABASE_URL, REDIS_URL, REDIS_SENTINELS } = this.#shared;
    const own = (url: string) => url.replace(/\w+$/, this.name);

    this.settings = {
      ...this.#shared,
      MAILBOX_URL: own(MAILBOX_URL),
      DATABASE_URL: own(DATABASE_URL),
      ELASTICSEARCH_URL: settings.ARCHIVE_AFTER_MS ? (ELASTICSEARCH_URL ?? '') : '',
      MQTT_URL: '',
      NAMESPACE: `${this.name}_`,
      SCHD_INTERVAL_MS: '300',
      KAFKA_PARTITIONS: '2',
      ...settings,
    };

    this.processes = new Processes(this.settings);
    this.mailbox = new SiteMailbox(own(MAILBOX_URL));
    this.db = new SiteDatabase(own(DATABASE_URL));
    this.redis = connectRedis({ url: REDIS_URL, tls: undefined, sentinels: REDIS_SENTINELS?.split(',') }, 'wait');
    this.topics = new SiteTopics(this.name, this.settings.KAFKA_BROKERS);
    this.web = new SiteWeb(this.settings);
  }

  async #asOwner(onPostgres: string, onMailbox: string) {
    const postgres = new pg.Client(this.#shared.DATABASE_URL);
    const mailbox = await mysql.createConnection({ uri: this.#shared.MAILBOX_URL, multipleStatements: true });

    await postgres.connect();
    await Promise.all([postgres.query(onPostgres), mailbox.query(onMailbox)]);
    await Promise.all([postgres.end(), mailbox.end()]);
  }

  /** PostgreSQL's database is a copy of the template, which is a migrated one. Without a template it is empty. */
  async create(template?: string) {
    const create = `CREATE DATABASE ${this.name}`;
    const onPostgres = template ? `${create} TEMPLATE ${template}` : create;
    this.settings.PORT = String(await freePort());

    await this.#asOwner(onPostgres, `${create}; USE ${this.name}; ${await mailboxTables()}`);
    if (!template) return;

    // What a migration would have given this site alone: its identity, and the time at which it began.
    await this.db.query(`
      update site set id = default;
      update mailbox_cursor set floor_moved_at = default, last_row_at = default`);
    this.#isMigrated = true;
  }

  /** With the site stopped. The function that it returns puts the copy in the database's place. */
  async backUp() {
    const [{ name }, copy] = [this, `${this.name}_copy`];
    const endSessions = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`;

    await this.#asOwner(endSessions, 'DO 0');
    await this.#asOwner(`CREATE DATABASE ${copy} TEMPLATE ${name}`, 'DO 0');

    return async () => {
      await this.#asOwner(`DROP DATABASE ${name} WITH (FORCE)`, 'DO 0');
      await this.#asOwner(`ALTER DATABASE ${copy} RENAME TO ${name}`, 'DO 0');
    };
  }

  async close() {
    await this.processes.kill();
    await Promise.allSettled([this.mailbox.pool.end(), this.db.pool.end(), this.topics.close()]);
    await this.flushRedis();
    this.redis.disconnect();

    if (this.#shared.ELASTICSEARCH_URL) await this.history('', { method: 'DELETE' });
    const admin = new kafkajs.Kafka({
      brokers: this.#shared.KAFKA_BROKERS.split(','),
      logLevel: 0,
      retry: { retries: 0 },
    }).admin();
    await admin.deleteTopics({ topics: [`${this.name}_msg`, `${this.name}_schd`] }).catch(() => {});
    await admin.disconnect();

    await this.#asOwner(`DROP DATABASE ${this.name} WITH (FORCE)`, `DROP DATABASE ${this.name}`);
  }

  async run(...roles: string[]) {
    if (roles.length > 0 && !roles.includes('start') && !this.#isMigrated)
      assert.equal((await this.processes.command('migrate')).code, 0);
    this.#isMigrated ||= roles.length > 0;

    for (const role of roles) this.processes.spawn(role);
    if (roles.includes('start') || (roles.includes('web') && roles.includes('poller')))
      await this.web.answers('/ready');
    else if (roles.includes('web')) await this.web.answers('/health');
  }

  /** Leaves the database as `takeover` leaves a new one, without that command's watch of the mailbox. */
  async takeOver() {
    await this.db.query("update site set phase = 'taken_over'");
  }

  hash() {
    return this.redis.hgetall(`${this.name}_flightInfo`);
  }

  /** Writes flights into the hash as the legacy system would. Returns the whole hash. */
  async showLegacy(flids: number[], values: object = {}) {
    const entries = flids.map((flid) => [flid, JSON.stringify({ '@class': 'x.FLTR', flid, ...values })]);
    await this.redis.hset(`${this.name}_flightInfo`, Object.fromEntries(entries));

    return this.hash();
  }

  /** Inserts the messages, waits until all are written back, and returns the last one's outcome. */
  async deliver(...messages: (string | string[])[]) {
    const id = await this.mailbox.insert(...messages);
    await this.mailbox.settle();

    return [...this.processes.running].some(({ role }) => role === 'start' || role === 'web')
      ? this.web.message(id)
      : undefined;
  }

  /** To this site it is as if Redis had been flushed. Other sites keep their keys. */
  async flushRedis() {
    await this.redis.eval(
      "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end",
      0,
      `${this.name}_*`,
    );
  }

  async history(path: string, init?: RequestInit): Promise<any> {
    return (await fetch(`${this.#shared.ELASTICSEARCH_URL}/${this.name}_flight_hts${path}`, init)).json();
  }
}
