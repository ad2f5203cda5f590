import { Redis, type RedisOptions } from 'ioredis';
import { words } from '../texts/words.js';
import { Outage, within } from './failure.js';
import { gatherWrites, type TlsOptions } from './sockets.js';

const REDIS_TIMEOUT_MS = 2000;

const RETRY_MS = 500;

/** A connection that owes an answer and stays silent for this long is dropped and made again. */
export const SILENCE_LIMIT_MS = 12_000;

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
    // Some proxies and hosted services have no RESP3, and refuse it in ways that ioredis does not fall back from.
    // Listeners, Sentinels and BullMQ's own connections inherit this.
    protocol: 2,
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
