/**
 * Whether Redis does our work. A replica or a full server still answers PING, and an ACL or a hosted service may refuse
 * any one command, script, key or channel. So this uses each of them, and changes nothing that anyone reads.
 */
import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { Outage } from './failure.js';
import type { Projection } from './projection.js';
import { onRedis } from './redis.js';
import { OWN_SIGNALS, type Signals } from './signals.js';

/** Each command that we or BullMQ run, with what follows its key. Each list begins with an empty key. */
const COMMANDS: readonly (readonly string[])[] = [
  ['SET 1', 'GET', 'MGET', 'INCR', 'EXISTS', 'TYPE', 'PEXPIRE 10000', 'PTTL', 'PERSIST', 'RENAME KEY', 'UNLINK'],
  ['HSET a 1', 'HMSET b 1', 'HINCRBY a 1', 'HGET a', 'HMGET a', 'HEXISTS a', 'HDEL a'],
  ['HSET a 1', 'HGETALL', 'HKEYS', 'HVALS', 'HLEN', 'HSCAN 0'],
  [
    'LPUSH a',
    'RPUSH b c',
    'RPOPLPUSH KEY',
    'LLEN',
    'LINDEX 0',
    'LRANGE 0 0',
    'LSET 0 a',
    'LREM 1 b',
    'LTRIM 0 0',
    'RPOP',
  ],
  ['SADD a', 'SCARD', 'SISMEMBER a', 'SMEMBERS', 'SREM a'],
  ['ZADD 1 a', 'ZCARD', 'ZSCORE a', 'ZCOUNT 0 1', 'ZRANGE 0 0', 'ZREVRANGE 0 0', 'ZRANGEBYSCORE 0 1'],
  ['ZADD 1 a', 'ZREVRANGEBYSCORE 1 0', 'ZPOPMIN', 'ZREM a', 'ZREMRANGEBYRANK 0 0', 'ZREMRANGEBYSCORE 0 1'],
  ['XADD * a 1', 'XTRIM MAXLEN 0'],
];

function callOf(command: string): string {
  const [name, ...rest] = command.split(' ');
  const values = rest.map((word) => (word === 'KEY' ? 'key' : `'${word}'`));

  return `run(${[`'${name}'`, 'key', ...values].join(', ')})`;
}

/**
 * Redis checks our right to every key that is passed, though only the first is used. A script runs alone and this one
 * ends by deleting that key, so nobody ever sees it.
 */
const EVERY_COMMAND = `
  local key = KEYS[1]
  local refusal
  local function run(name, ...)
    if refusal then return end
    local reply = redis.pcall(name, ...)
    if type(reply) == 'table' and reply.err then refusal = reply.err .. ' (' .. name .. ')' end
  end
  run('TIME')
  ${COMMANDS.flatMap((list) => ['DEL', ...list])
    .map(callOf)
    .join('\n')}
  redis.pcall('DEL', key)
  if refusal then return redis.error_reply(refusal) end`;

/** How our keys begin, after the namespace. */
const KEY_PREFIXES: readonly string[] = ['msgexchange', 'flightInfo', 'bull:messages', 'bull:repeatable'];

/** Waiting takes a connection of its own. So once that has worked, it is not tried again for this long. */
const WAITING_TRUSTED_MS = 30_000;
const WAITING_TIMEOUT_MS = 1500;

const isReply = (error: unknown): error is Error => error instanceof Error && error.name === 'ReplyError';

export class RedisProbe {
  /** A command that fails for want of a connection does not say why, so the reason is kept here. */
  #connectionError: unknown;
  readonly #signalNames: string[];
  #waiting: { trial: Promise<void>; trustedUntil: number } | undefined;

  constructor(
    private readonly redis: Redis,
    private readonly namespace: string,
    private readonly projection: Projection,
    private readonly signals: Signals,
    /** What features use besides. */
    private readonly more: { keys: readonly string[]; signals: readonly string[] },
  ) {
    this.#signalNames = [...OWN_SIGNALS, ...more.signals];
    redis.on('error', (error) => (this.#connectionError = error));
    redis.on('ready', () => (this.#connectionError = undefined));
  }

  async run(): Promise<void> {
    try {
      await onRedis(this.#tryCommands());
    } catch (error) {
      throw this.#connectionError ? new Outage('redis', this.#connectionError) : error;
    }

    if (!this.#waiting || performance.now() > this.#waiting.trustedUntil) {
      this.#waiting = { trial: this.#tryWaiting(), trustedUntil: performance.now() + WAITING_TRUSTED_MS };
    }
    await this.#waiting.trial;
  }

  #tryCommands(): Promise<unknown> {
    const { redis, namespace } = this;
    const keys = [...KEY_PREFIXES, ...this.more.keys].map((prefix) => `${namespace}${prefix}:probe:commands`);

    return Promise.all([
      // A full server lets a script go on once it has deleted something, so this write stands alone.
      redis.set(`${namespace}msgexchange:probe`, '', 'EX', 10),
      redis.eval(EVERY_COMMAND, keys.length, ...keys),
      this.#tryScriptByDigest(),
      this.projection.status(),
      ...this.#signalNames.map((signal) => this.signals.probe(signal)),
    ]);
  }

  /** BullMQ calls its scripts so. No script has this digest, and Redis says that only to a user who may ask. */
  async #tryScriptByDigest(): Promise<void> {
    try {
      await this.redis.evalsha('0'.repeat(40), 0);
    } catch (error) {
      if (!isReply(error) || !error.message.startsWith('NOSCRIPT')) throw error;
    }
  }

  /** Waits for a job as a worker does, and for signals as a listener does. */
  async #tryWaiting(): Promise<void> {
    const connection = this.redis.duplicate({ retryStrategy: () => null }).on('error', () => {});
    const key = `${this.namespace}msgexchange:probe:${randomUUID()}`;

    const waiting = Promise.all([
      connection.zadd(key, 0, 'job'),
      connection.pexpire(key, 10_000),
      connection.bzpopmin(key, 1),
      connection.subscribe(...this.#signalNames.map((signal) => this.signals.channelOf(signal))),
    ]);

    try {
      await onRedis(waiting, WAITING_TIMEOUT_MS);
    } catch (error) {
      // Only a refusal counts. The work goes on without this connection, which may be slow to make, or one too many.
      if (!(error instanceof Outage && isReply(error.cause))) return;

      this.#waiting = undefined;
      throw error;
    } finally {
      connection.disconnect();
    }
  }
}
