import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kafka, KafkaConfig } from 'kafkajs';
import pLimit from 'p-limit';
import { BoardClient } from '../board-client/index.js';
import {
  type Flight,
  type FlightChange,
  FlightSet,
  flightsListed,
  type Update,
  updatesBetween,
  updatesOnMsg,
  updatesOnSchd,
} from './flight-set.js';
import { kafkaOf, type RawRecord, Subscription } from './subscription.js';

const RETRY_MS = 1000;
const HTTP_TIMEOUT_MS = 10_000;

/** A batch that was on its way while we joined can name a flight that has left, so the first check comes soon. */
const FIRST_CHECK_MS = 5000;

/** At the start, the feed waits this long for Kafka before the stream alone makes it live. */
const KAFKA_START_MS = 10_000;

/** Kafka gets this long to deliver a change first, with its offset and with every version in between. */
const HEAD_START_MS = 1500;

export type FeedState = 'connecting' | 'live' | 'reconnecting' | 'stopped';

export interface FeedOptions {
  /** Where the service is, such as `http://exchange:3000`. */
  url: string;
  /** One with the scope `flights`. Only a site that `ALLOWED_CIDRS` or `ALLOW_ANONYMOUS` opens needs none. */
  token?: string;
  /** For kafkajs: `brokers`, and `ssl` or `sasl` if need be. */
  kafka: KafkaConfig;
  /** The site's `KAFKA_PREFIX` and `NAMESPACE`, joined in that order, if it has either. */
  namespace?: string;
  /** Each feed needs a group of its own. The default is a new one. */
  groupId?: string;
  /**
   * Called for one change at a time. Its offset is committed once it has finished; if it throws, it is called again.
   */
  onChange?: (change: FlightChange) => void | Promise<void>;
  /** How often the flights are checked against `GET /all/flights`. The default is a minute. */
  checkIntervalMs?: number;
  /** The default is `console`. */
  logger?: { warn(message: string): void };
}

/**
 * A live, correct set of flights: it starts from `GET /all/flights`, follows both topics, and reconnects by itself.
 * What Kafka does not deliver promptly, it takes from the HTTP stream.
 */
export class FlightFeed extends EventEmitter<{ change: [FlightChange]; state: [FeedState] }> {
  readonly #set = new FlightSet();
  readonly #kafka: Kafka;
  readonly #groupId: string;
  readonly #stopping = new AbortController();
  #state: FeedState = 'connecting';
  #running: Promise<unknown> | undefined;
  #kafkaState: 'connecting' | 'following' | 'failed' = 'connecting';
  #stream: BoardClient<Flight> | undefined;
  #isStreamLive = false;

  /** Listings and records take turns, so that a listing is newer than every record before it. */
  readonly #inTurn = pLimit(1);

  constructor(private readonly options: FeedOptions) {
    super();
    if (!URL.canParse(options.url)) throw new TypeError('url must be an address such as http://exchange:3000');

    this.#kafka = kafkaOf(options.kafka);
    this.#groupId = options.groupId ?? `${options.namespace ?? ''}flight-feed-${randomUUID()}`;
  }

  /** By `FLID`. While the feed reconnects, this holds the last that it knew. */
  get flights(): ReadonlyMap<string, Flight> {
    return this.#set.flights;
  }

  get state(): FeedState {
    return this.#state;
  }

  /** The service's own *as of*, as last heard. It stands still when the service has stalled or gone. */
  get asOf(): string | null {
    return this.#stream?.asOf ?? null;
  }

  /** Resolves once the feed is live, or has been stopped. Until then it keeps trying. */
  async start(): Promise<void> {
    this.#running ??= Promise.all([this.#run(), this.#followStream(), this.#keepChecking()]);
    while (this.#state !== 'live' && this.#state !== 'stopped') await once(this, 'state');
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    this.#become('stopped');
  }

  async #run(): Promise<void> {
    const { namespace = '' } = this.options;
    const { signal } = this.#stopping;

    while (!signal.aborted) {
      const subscription = new Subscription(this.#kafka, this.#groupId, [`${namespace}msg`, `${namespace}schd`]);
      const over = new AbortController();

      try {
        await Promise.race([
          this.#follow(subscription, over.signal),
          subscription.failure,
          once(signal, 'abort', { signal: over.signal }),
        ]);
      } catch (error) {
        this.#warn('the connection failed, and will be tried again', error);
        this.#kafkaState = 'failed';
        this.#settleState();
      }
      over.abort();
      await subscription.close();
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** The ends of the topics are noted before the listing is read, so no change can fall between the two. */
  async #follow(subscription: Subscription, signal: AbortSignal): Promise<void> {
    const ends = await subscription.ends();

    await this.#inTurn(() => this.#list(signal));
    signal.throwIfAborted();
    await subscription.follow(ends, (record) => this.#inTurn(() => this.#apply(this.#updatesIn(record))));
    signal.throwIfAborted();
    this.#kafkaState = 'following';
    this.#settleState();

    await sleep(FIRST_CHECK_MS, undefined, { signal });
    await this.#check(signal);
    await once(signal, 'abort');
  }

  /** The HTTP stream stands in for Kafka, whose client can take over a minute to notice that it is cut off. */
  async #followStream(): Promise<void> {
    const { url, token } = this.options;
    const { signal } = this.#stopping;
    const stream = new BoardClient<Flight>({ url, token, documents: true });
    const waitsForKafkaUntil = performance.now() + KAFKA_START_MS;
    let before: readonly Flight[] = [];
    this.#stream = stream;

    // The stream's own state stays `live` for some seconds after it is cut off, while its flights are still fresh.
    const isLive = (): boolean => stream.state === 'live' && stream.problem === null;

    try {
      while (!signal.aborted) {
        const { flights } = stream;
        const wasLive = isLive();
        await sleep(HEAD_START_MS, undefined, { signal });
        await this.#inTurn(() => this.#apply(updatesBetween(before, flights)));
        before = flights;

        this.#isStreamLive = wasLive && isLive();
        if (this.#kafkaState === 'connecting' && performance.now() > waitsForKafkaUntil) this.#kafkaState = 'failed';
        this.#settleState();
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      stream.stop();
    }
  }

  async #keepChecking(): Promise<void> {
    const { checkIntervalMs = 60_000 } = this.options;
    const { signal } = this.#stopping;

    while (await sleep(checkIntervalMs, true, { signal }).catch(() => false)) await this.#check(signal);
  }

  async #check(signal: AbortSignal): Promise<void> {
    await this.#inTurn(() => this.#list(signal)).catch((error: unknown) => {
      if (!signal.aborted) this.#warn('the flights could not be checked', error);
    });
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { url, token } = this.options;
    const response = await fetch(`${url.replace(/\/$/, '')}/all/flights`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      signal: AbortSignal.timeout(HTTP_TIMEOUT_MS),
    });
    const body = new Uint8Array(await response.arrayBuffer());
    if (response.status === 401 || response.status === 403) {
      throw new Error(`GET /all/flights answered ${response.status}: it needs a token with the scope flights`);
    }
    if (!response.ok) throw new Error(`GET /all/flights answered ${response.status}`);

    signal.throwIfAborted();
    for (const change of this.#set.replaceAll(flightsListed(body))) await this.#deliver(change);
  }

  async #apply(updates: readonly Update[]): Promise<void> {
    for (const update of updates) {
      const change = this.#set.apply(update);
      if (change) await this.#deliver(change);
    }
  }

  #updatesIn({ topic, partition, offset, value }: RawRecord): Update[] {
    try {
      return topic.endsWith('schd') ? updatesOnSchd(value) : updatesOnMsg(value);
    } catch (error) {
      this.#warn(`skipped an invalid record at ${topic}/${partition}/${offset}`, error);
      return [];
    }
  }

  async #deliver(change: FlightChange): Promise<void> {
    const { signal } = this.#stopping;

    for (; ; await sleep(RETRY_MS, undefined, { signal })) {
      signal.throwIfAborted();
      try {
        await this.options.onChange?.(change);
        break;
      } catch (error) {
        this.#warn(`the handler failed for flight ${change.flid}, and will be called again`, error);
      }
    }

    try {
      this.emit('change', change);
    } catch (error) {
      this.#warn(`a listener failed for flight ${change.flid}`, error);
    }
  }

  #settleState(): void {
    const isLive = this.#kafkaState === 'following' || (this.#kafkaState === 'failed' && this.#isStreamLive);

    if (isLive) this.#become('live');
    else if (this.#state === 'live') this.#become('reconnecting');
  }

  #become(state: FeedState): void {
    if (state === this.#state) return;

    this.#state = state;
    this.emit('state', state);
  }

  #warn(what: string, error: unknown): void {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;

    (this.options.logger ?? console).warn(
      `FlightFeed: ${what}: ${cause instanceof Error ? cause.message : String(cause)}`,
    );
  }
}
