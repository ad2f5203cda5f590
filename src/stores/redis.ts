import { Redis } from 'ioredis';
import { Outage, within } from './failure.js';
import type { TlsOptions } from './tls.js';

export const REDIS_TIMEOUT_MS = 2000;

/** A connection that owes an answer and stays silent for this long is dropped and made again. */
const SILENCE_LIMIT_MS = 12_000;

export interface RedisAddress {
  url: string;
  tls: TlsOptions | undefined;
}

/**
 * While Redis is away, a command either fails or waits for it. BullMQ needs the second: one failure can disable a
 * queue.
 */
export function connectRedis({ url, tls }: RedisAddress, whileAway: 'fail' | 'wait'): Redis {
  return new Redis(url, {
    ...(tls && { tls }),
    connectTimeout: 3000,
    socketTimeout: SILENCE_LIMIT_MS,
    keepAlive: 10_000,
    // A group's jobs all end in one tick, so their commands share one write.
    enableAutoPipelining: whileAway === 'wait',
    retryStrategy: () => 500,
    maxRetriesPerRequest: whileAway === 'fail' ? 0 : null,
  }).on('error', () => {});
}

export function onRedis<T>(call: Promise<T>, milliseconds = REDIS_TIMEOUT_MS): Promise<T> {
  const explained = call.catch((error: unknown) => {
    throw error instanceof Error && error.name === 'MaxRetriesPerRequestError'
      ? new Outage('redis', 'cannot connect')
      : error;
  });
  return within('redis', milliseconds, explained);
}

/**
 * Tells the poller, in whichever process it runs, that messages are complete. A lost call only costs a timer's wait.
 */
export class Bell {
  readonly #channel: string;
  #listener: Redis | undefined;
  #pinging: NodeJS.Timeout | undefined;

  constructor(
    private readonly redis: Redis,
    namespace: string,
  ) {
    this.#channel = `${namespace}msgexchange:complete`;
  }

  ring(): void {
    this.redis.publish(this.#channel, '').catch(() => {});
  }

  listen(hear: () => void): void {
    const listener = this.redis.duplicate({ autoResubscribe: false }).on('error', () => {});

    listener.on('ready', () => void listener.subscribe(this.#channel).catch(() => {})).on('message', hear);
    this.#listener = listener;

    // A listener owes no answer, so only a ping reveals that its connection has died in silence.
    this.#pinging = setInterval(() => void listener.ping().catch(() => {}), SILENCE_LIMIT_MS / 2);
  }

  close(): void {
    clearInterval(this.#pinging);
    this.#listener?.disconnect();
  }
}

/** A refused command does not say why the connection failed, so this remembers the reason. */
export function pingOf(redis: Redis): () => Promise<unknown> {
  let lastError: unknown;
  redis.on('error', (error) => (lastError = error)).on('ready', () => (lastError = undefined));

  return () => onRedis(redis.ping().catch((error: unknown) => Promise.reject(lastError ?? error)));
}
