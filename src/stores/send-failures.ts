/** The latest failure to send to each topic, kept in Redis so that every process can report it. */
import type { Redis } from 'ioredis';
import { TOPICS, type Topic } from './kafka.js';
import { onRedis } from './redis.js';

/** Longer than one try at sending can take, so a lasting failure has no gaps. */
const LIFETIME_MS = 15_000;

/** All of it is best effort: Redis's own outage is reported elsewhere. */
export class SendFailures {
  readonly #noted = new Set<Topic>();

  constructor(
    private readonly redis: Redis,
    private readonly namespace: string,
  ) {}

  note(topic: Topic, reason: string): void {
    this.#noted.add(topic);
    this.redis.set(this.#keyOf(topic), reason, 'PX', LIFETIME_MS).catch(() => {});
  }

  clear(topic: Topic): void {
    if (this.#noted.delete(topic)) this.redis.del(this.#keyOf(topic)).catch(() => {});
  }

  async latest(): Promise<string | undefined> {
    const reasons = await onRedis(this.redis.mget(TOPICS.map((topic) => this.#keyOf(topic)))).catch(() => []);

    return reasons.find((reason) => reason !== null) ?? undefined;
  }

  #keyOf(topic: Topic): string {
    return `${this.namespace}msgexchange:send-failure:${topic}`;
  }
}
