import { strict as assert } from 'node:assert';
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import getPort, { portNumbers } from 'get-port';
import type { Redis } from 'ioredis';
import kafkajs, { type Consumer } from 'kafkajs';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { mailboxTables } from '../../src/sandbox/databases.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { connectRedis } from '../../src/stores/redis.js';
import { eventually } from './eventually.js';

/** `npm run guards` sets TESTED_CLI, to run a test against a build that lacks a guard. */
export const CLI = process.env.TESTED_CLI ?? fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Node's arguments for a process whose clock jumps at each SIGUSR2: two hours ahead, two behind, then right again. */
export const WRONG_CLOCK = ['--import', fileURLToPath(new URL('wrong-clock.mjs', import.meta.url))];

export interface Running {
  role: string;
  child: ChildProcess;
  ended: Promise<{ code: number | null; stdout: string; stderr: string }>;
}

export interface TopicRecord {
  key: string;
  value: any;
  headers: Record<string, string>;
  partition: number;
  heardAt: number;
}

const ignore = () => {};

export function freePort() {
  const first = randomInt(10_000, 11_900);
  return getPort({ host: '127.0.0.1', port: portNumbers(first, first + 99) });
}

/** One installation on a sandbox, with its own two databases and namespace. It drives the built program from outside. */
export class Site {
  readonly name = `t${randomBytes(5).toString('hex')}`;
  readonly running = new Set<Running>();
  /** What its processes are given. A test may point these at proxies; the clients below stay direct. */
  settings: Record<string, string>;
  log = '';
  /** Node's arguments, before the command's words. */
  program = [CLI];

  readonly mailbox: mysql.Pool;
  readonly postgres: pg.Pool;
  readonly redis: Redis;
  readonly kafka: kafkajs.Kafka;
  readonly #consumers: Consumer[] = [];
  readonly #shared: Record<string, string>;

  constructor(sandbox: Pick<Sandbox, 'settings'>, settings: Record<string, string> = {}) {
    this.#shared = sandbox.settings();
    const { ELASTICSEARCH_URL, MAILBOX_URL, DATABASE_URL, REDIS_URL, REDIS_SENTINELS, KAFKA_BROKERS } = this.#shared;
    const own = (url: string) => url.replace(/\w+$/, this.name);

    this.mailbox = mysql.createPool({ uri: own(MAILBOX_URL), charset: 'utf8mb4' });
    this.postgres = new pg.Pool({ connectionString: own(DATABASE_URL), max: 3 }).on('error', ignore);
    this.redis = connectRedis({ url: REDIS_URL, tls: undefined, sentinels: REDIS_SENTINELS?.split(',') }, 'wait');
    this.kafka = new kafkajs.Kafka({
      brokers: (settings.KAFKA_BROKERS ?? KAFKA_BROKERS).split(','),
      logLevel: 0,
      retry: { retries: 100, maxRetryTime: 500 },
    });

    this.settings = {
      ...this.#shared,
      MAILBOX_URL: own(MAILBOX_URL),
      DATABASE_URL: own(DATABASE_URL),
      ELASTICSEARCH_URL: settings.ARCHIVE_AFTER_MS ? (ELASTICSEARCH_URL ?? '') : '',
      NAMESPACE: `${this.name}_`,
      SCHD_INTERVAL_MS: '300',
      KAFKA_PARTITIONS: '2',
      ...settings,
    };
  }

  async #asOwner(onPostgres: string, onMailbox: string) {
    const postgres = new pg.Client(this.#shared.DATABASE_URL);
    const mailbox = await mysql.createConnection({ uri: this.#shared.MAILBOX_URL, multipleStatements: true });

    await postgres.connect();
    await Promise.all([postgres.query(onPostgres), mailbox.query(onMailbox)]);
    await Promise.all([postgres.end(), mailbox.end()]);
  }

  async create() {
    const create = `CREATE DATABASE ${this.name}`;
    this.settings.PORT = String(await freePort());

    await this.#asOwner(create, `${create}; USE ${this.name}; ${await mailboxTables()}`);
  }

  async close() {
    await this.kill();
    await Promise.allSettled([
      this.mailbox.end(),
      this.postgres.end(),
      ...this.#consumers.map((each) => each.disconnect()),
    ]);
    await this.flushRedis();
    this.redis.disconnect();

    if (this.#shared.ELASTICSEARCH_URL) await this.history('', { method: 'DELETE' });
    const admin = new kafkajs.Kafka({
      brokers: this.#shared.KAFKA_BROKERS.split(','),
      logLevel: 0,
      retry: { retries: 0 },
    }).admin();
    await admin.deleteTopics({ topics: [`${this.name}_msg`, `${this.name}_schd`] }).catch(ignore);
    await admin.disconnect();

    await this.#asOwner(`DROP DATABASE ${this.name} WITH (FORCE)`, `DROP DATABASE ${this.name}`);
  }

  /** Starts `msgexchange <words>`, in a time zone that is neither the airport's nor UTC. */
  spawn(...words: string[]): Running {
    const env = { PATH: process.env.PATH, TZ: 'America/St_Johns', ...this.settings };
    const child = spawn(process.execPath, [...this.program, ...words], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    const output = { stdout: '', stderr: '' };

    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        if (output[name].length < 5_000_000) output[name] += text;
        this.log = (this.log.length > 600_000 ? this.log.slice(-300_000) : this.log) + text;
      });
    }

    const ended = once(child, 'close').then(([code]) => {
      this.running.delete(running);
      return { code, ...output };
    });
    const running = { role: words[0], child, ended };
    this.running.add(running);
    return running;
  }

  command(...words: string[]) {
    return this.spawn(...words).ended;
  }

  #isMigrated = false;

  async run(...roles: string[]) {
    if (roles.length > 0 && !roles.includes('start') && !this.#isMigrated)
      assert.equal((await this.command('migrate')).code, 0);
    this.#isMigrated ||= roles.length > 0;

    for (const role of roles) this.spawn(role);
    if (roles.includes('start') || (roles.includes('web') && roles.includes('poller'))) await this.answers('/ready');
    else if (roles.includes('web')) await this.answers('/health');
  }

  answers(path: string) {
    return eventually(async () => assert.equal((await this.http(path)).status, 200, path), 60_000);
  }

  /** Kills the processes of one role, or all. */
  async kill(role?: string) {
    const victims = [...this.running].filter((each) => !role || each.role === role);

    for (const { child } of victims) child.kill('SIGKILL');
    await Promise.all(victims.map(({ ended }) => ended));
  }

  /** To this site it is as if Redis had been flushed. Other sites keep their keys. */
  async flushRedis() {
    await this.redis.eval(
      "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end",
      0,
      `${this.name}_*`,
    );
  }

  get url() {
    return `http://127.0.0.1:${this.settings.PORT}`;
  }

  async http(path: string, init: RequestInit = {}) {
    const response = await fetch(this.url + path, { signal: AbortSignal.timeout(30_000), ...init });
    const text = await response.text();
    const json = text && response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : {};

    return {
      status: response.status,
      headers: response.headers,
      text,
      json,
      body: json.body,
      code: json.err_code,
      message: json.err_msg,
    };
  }

  post(path: string, body?: unknown) {
    return this.http(path, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    });
  }

  async history(path: string, init?: RequestInit): Promise<any> {
    return (await fetch(`${this.#shared.ELASTICSEARCH_URL}/${this.name}_flight_hts${path}`, init)).json();
  }

  async sql(query: string, ...values: unknown[]) {
    return (await this.postgres.query(query, values)).rows;
  }

  async count(from: string) {
    return Number((await this.sql(`select count(*) from ${from}`))[0].count);
  }

  async mysql(query: string, ...values: unknown[]): Promise<any> {
    return (await this.mailbox.query(query, values))[0];
  }

  /** Adds rows as the adapter would, and returns the last one's id. */
  async insert(...messages: (string | string[])[]): Promise<number> {
    const all = messages.flat();

    for (let from = 0; from < all.length; from += 500) {
      const page = all.slice(from, from + 500);
      await this.mysql(
        `INSERT INTO CMINMSGS (CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) VALUES ${page.map(() => '(?, NOW())').join()}`,
        ...page,
      );
    }
    return (await this.mysql('SELECT MAX(CMINMSGS_ID) AS id FROM CMINMSGS'))[0].id;
  }

  async insertAt(id: number, xml: string) {
    await this.mysql(
      'INSERT INTO CMINMSGS (CMINMSGS_ID, CMINMSGS_CLOB_MSG, CMINMSGS_DATE_RECEIVED) VALUES (?, ?, NOW())',
      id,
      xml,
    );
  }

  async unprocessed(): Promise<number[]> {
    const rows = await this.mysql(
      'SELECT CMINMSGS_ID AS id FROM CMINMSGS WHERE CMINMSGS_DATE_PROCESSED IS NULL ORDER BY 1 LIMIT 20',
    );
    return rows.map((row: { id: number }) => row.id);
  }

  settle(limitMs = 60_000) {
    return eventually(async () => assert.deepEqual(await this.unprocessed(), [], 'rows are unprocessed'), limitMs);
  }

  async message(id: number) {
    return (await this.http(`/admin/api/messages/${id}`)).body;
  }

  /** Inserts the messages, waits until all are written back, and returns the last one's outcome. */
  async deliver(...messages: (string | string[])[]) {
    const id = await this.insert(...messages);
    await this.settle();

    return [...this.running].some(({ role }) => role === 'start' || role === 'web') ? this.message(id) : undefined;
  }

  async flights(): Promise<Record<string, any>> {
    const { status, body, text } = await this.http('/all/flights');
    assert.equal(status, 200, text);

    return Object.fromEntries(body.map((flight: { FLID: string }) => [flight.FLID, flight]));
  }

  async flight(flid: string | number) {
    return (await this.flights())[flid];
  }

  async alerts(): Promise<string[]> {
    return (await this.http('/admin/api/alerts')).body.map((alert: { kind: string }) => alert.kind);
  }

  /** By name and labels, without the prefix. */
  async metrics(): Promise<Record<string, number>> {
    const lines = (await this.http('/metrics')).text.matchAll(/^msgexchange_(\S+) (\S+)$/gm);

    return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value.replace('Inf', 'Infinity'))]));
  }

  /** The most memory that the first process of a role has had. */
  peakMegabytes(role: string) {
    const { child } = [...this.running].find((each) => each.role === role)!;

    return (Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
  }

  alertOpens(kind: string) {
    return eventually(async () => assert.ok((await this.alerts()).includes(kind), `${kind} is not open`), 60_000);
  }

  alertClears(kind: string) {
    return eventually(async () => assert.ok(!(await this.alerts()).includes(kind), `${kind} is still open`), 60_000);
  }

  /** A topic's records from its start. The array goes on growing. */
  async follow(topic: 'msg' | 'schd'): Promise<TopicRecord[]> {
    const records: TopicRecord[] = [];
    const groupId = `${this.name}-${this.#consumers.length}`;
    const consumer = this.kafka.consumer({
      groupId,
      maxWaitTimeInMs: 100,
      sessionTimeout: 6000,
      heartbeatInterval: 1000,
      allowAutoTopicCreation: false,
    });
    this.#consumers.push(consumer);

    await consumer.connect();
    await eventually(() => consumer.subscribe({ topic: `${this.name}_${topic}`, fromBeginning: true }));
    await consumer.run({
      eachBatch: async ({ batch: { partition, messages } }) => {
        for (const { key, value, headers = {} } of messages) {
          const texts = Object.fromEntries(Object.entries(headers).map(([name, header]) => [name, String(header)]));
          records.push({
            key: String(key),
            value: JSON.parse(String(value)),
            headers: texts,
            partition,
            heardAt: performance.now(),
          });
        }
      },
    });
    return records;
  }
}

/** The events on `msg`, without redeliveries. */
export function firstDeliveries(records: TopicRecord[]): any[] {
  const seen = new Set<string>();

  return records.map(({ value }) => value).filter(({ eventId }) => !seen.has(eventId) && seen.add(eventId));
}

/** What a display shows when it keeps the highest version of each flight. */
export function displayed(msg: TopicRecord[], schd: TopicRecord[]): Record<string, any> {
  const updates = [
    ...msg.filter(({ value }) => value.FLID).map(({ value }) => [value.FLID, value.version, value.FLTR]),
    ...schd.flatMap(({ value }) => value.map((flight: any) => [flight.FLID, flight.version, flight])),
  ];
  const latest = new Map(updates.sort((a, b) => a[1] - b[1]).map(([flid, , flight]) => [flid, flight]));

  return Object.fromEntries([...latest].filter(([, flight]) => flight));
}
