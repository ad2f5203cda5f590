/** Signals wake work in whichever process it runs. That work also has a timer, so a lost signal only delays it. */
import type { Redis } from 'ioredis';
import { onRedis, SILENCE_LIMIT_MS } from './redis.js';

/** `commit`: the change log has grown. `shown`: the projection has changed. Features add their own. */
export const OWN_SIGNALS: readonly string[] = ['commit', 'shown'];

/** What a probe publishes on a signal's channel. It wakes nobody. */
const PROBE_MESSAGE = 'probe';

export interface Subscription {
  isOpen(): boolean;
  close(): void;
}

export class Signals {
  /** By channel. */
  readonly #hearers = new Map<string, (message: string) => void>();
  #listener: Redis | undefined;
  #connectionCount = 0;
  #resubscribing: NodeJS.Timeout | undefined;

  constructor(
    private readonly redis: Redis,
    private readonly namespace: string,
  ) {}

  channelOf(signal: string): string {
    return `${this.namespace}msgexchange:${signal}`;
  }

  send(signal: string): void {
    this.redis.publish(this.channelOf(signal), '').catch(() => {});
  }

  /** Unlike `send`, this fails if Redis refuses the channel. */
  probe(signal: string): Promise<void> {
    return this.publish(signal, PROBE_MESSAGE);
  }

  /** A signal has one hearer in a process. */
  listen(signal: string, hear: (message: string) => void): void {
    this.#hearers.set(this.channelOf(signal), hear);
    this.#listener ??= this.#connect();
    if (this.#listener.status === 'ready') this.#subscribe();
  }

  /** For a signal that carries a message. It fails unless Redis has taken it. */
  async publish(signal: string, message: string): Promise<void> {
    await onRedis(this.redis.publish(this.channelOf(signal), message));
  }

  /** For a signal that carries a message. No message is missed for as long as the subscription is open. */
  async subscribe(signal: string, hear: (message: string) => void): Promise<Subscription> {
    const channel = this.channelOf(signal);
    const listener = (this.#listener ??= this.#connect());

    this.#hearers.set(channel, hear);
    await onRedis(listener.subscribe(channel));

    const connection = this.#connectionCount;
    const isHearer = (): boolean => this.#hearers.get(channel) === hear;

    return {
      isOpen: () => isHearer() && listener.status === 'ready' && connection === this.#connectionCount,
      close: () => {
        if (!isHearer()) return;

        this.#hearers.delete(channel);
        listener.unsubscribe(channel).catch(() => {});
      },
    };
  }

  close(): void {
    clearInterval(this.#resubscribing);
    this.#listener?.disconnect();
  }

  #connect(): Redis {
    const listener = this.redis.duplicate({ autoResubscribe: false }).on('error', () => {});

    listener.on('ready', () => this.#subscribe());
    listener.on('close', () => (this.#connectionCount += 1));
    listener.on('message', (channel: string, message: string) => {
      if (message !== PROBE_MESSAGE) this.#hearers.get(channel)?.(message);
    });

    // A listener never writes, so it cannot learn of a failover by itself.
    this.redis.on('reconnecting', () => {
      if (listener.status === 'ready') listener.disconnect(true);
    });

    // Redis owes a listener no answer, so only asking again reveals a connection that has died in silence. It also gets
    // us a channel that was refused at first and has been granted since.
    this.#resubscribing = setInterval(() => this.#subscribe(), SILENCE_LIMIT_MS / 2);
    return listener;
  }

  /** One channel at a time, since Redis refuses them all if it refuses one. */
  #subscribe(): void {
    for (const channel of this.#hearers.keys()) this.#listener?.subscribe(channel).catch(() => {});
  }
}
