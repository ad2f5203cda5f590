import { Redis, type RedisOptions } from 'ioredis';
import { words } from '../texts/words.js';
import { Outage, within } from './failure.js';
import { gatherWrites } from './gather-writes.js';
import type { TlsOptions } from './tls.js';

export const REDIS_TIMEOUT_MS = 2000;

const RETRY_MS = 500;

/** A connection that owes an answer and stays silent for this long is dropped and made again. */
const SILENCE_LIMIT_MS = 12_000;

export interface RedisAddress {
  url: string;
  tls: TlsOptions | undefined;
  /** As `host:port`. With these, the URL's host is the name under which they know the primary. */
  sentinels?: readonly string[];
  sentinelPassword?: string;
}

function sentinelOptions({ url, tls, sentinels, sentinelPassword }: RedisAddress): RedisOptions | undefined {
  if (!sentinels) return undefined;

  const { hostname, protocol } = new URL(url);
  const secure = tls ?? (protocol === 'rediss:' ? {} : undefined);

  return {
    name: hostname,
    sentinels: sentinels.map((each) => each.split(':')).map(([host, port]) => ({ host, port: Number(port) })),
    sentinelPassword,
    sentinelCommandTimeout: REDIS_TIMEOUT_MS,
    sentinelRetryStrategy: () => RETRY_MS,
    failoverDetector: true,
    ...(secure && { tls: secure, sentinelTLS: secure, enableTLSForSentinelMode: true }),
  };
}

/** A group's jobs all end at once, so their commands share one write. ioredis's own pipelining costs more CPU. */
class BatchingRedis extends Redis {
  override sendCommand(...args: Parameters<Redis['sendCommand']>): unknown {
    if (this.status === 'ready') gatherWrites(this.stream);

    return super.sendCommand(...args);
  }
}

/**
 * While Redis is away, a command either fails or waits for it. BullMQ needs the second: one failure can disable a
 * queue.
 */
export function connectRedis(address: RedisAddress, whileAway: 'fail' | 'wait'): Redis {
  const { url, tls } = address;

  return new (whileAway === 'wait' ? BatchingRedis : Redis)(url, {
    ...(tls && { tls }),
    ...sentinelOptions(address),
    // A primary that has become a replica keeps its connections. A new one asks again where the primary is.
    reconnectOnError: (error) => error.message.includes('READONLY'),
    connectTimeout: 3000,
    socketTimeout: SILENCE_LIMIT_MS,
    keepAlive: 10_000,
    retryStrategy: () => RETRY_MS,
    maxRetriesPerRequest: whileAway === 'fail' ? 0 : null,
  }).on('error', () => {});
}

export function onRedis<T>(call: Promise<T>, milliseconds = REDIS_TIMEOUT_MS): Promise<T> {
  const explained = call.catch((error: unknown) => {
    throw error instanceof Error && error.name === 'MaxRetriesPerRequestError'
      ? new Outage('redis', words('cannot connect'))
      : error;
  });
  return within('redis', milliseconds, explained);
}

/** Wakes work in whichever process it runs. That work also has a timer, so a lost signal only costs a second. */
export class Signal {
  #listener: Redis | undefined;
  #pinging: NodeJS.Timeout | undefined;

  constructor(
    private readonly redis: Redis,
    private readonly channel: string,
  ) {}

  send(): void {
    this.redis.publish(this.channel, '').catch(() => {});
  }

  listen(hear: () => void): void {
    const listener = this.redis.duplicate({ autoResubscribe: false }).on('error', () => {});

    listener.on('ready', () => void listener.subscribe(this.channel).catch(() => {})).on('message', hear);
    this.#listener = listener;

    // A listener never writes, so it cannot learn of a failover by itself.
    this.redis.on('reconnecting', () => listener.status === 'ready' && listener.disconnect(true));

    // A listener owes no answer, so only a ping reveals that its connection has died in silence.
    this.#pinging = setInterval(() => void listener.ping().catch(() => {}), SILENCE_LIMIT_MS / 2);
  }

  close(): void {
    clearInterval(this.#pinging);
    this.#listener?.disconnect();
  }
}

/**
 * Writes a key, since a replica or a full server still answers PING. A command that fails for want of a connection
 * does not say why, so this remembers the reason.
 */
export function probeOf(redis: Redis, namespace: string): () => Promise<unknown> {
  let lastError: unknown;
  redis.on('error', (error) => (lastError = error)).on('ready', () => (lastError = undefined));

  return () =>
    onRedis(redis.set(`${namespace}msgexchange:probe`, '', 'EX', 10)).catch((error: unknown) => {
      throw lastError ? new Outage('redis', lastError) : error;
    });
}
