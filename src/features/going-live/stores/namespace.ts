/** The Redis key that says which database a namespace belongs to. */
import type { Redis } from 'ioredis';
import { onRedis } from '../../../stores/redis.js';

export class NamespaceOwner {
  constructor(private readonly redis: Redis) {}

  get(namespace: string): Promise<string | null> {
    return onRedis(this.redis.get(keyOf(namespace)));
  }

  /** Returns the owner, who is someone else if they came first. */
  async claim(namespace: string, siteId: string): Promise<string | null> {
    return (await onRedis(this.redis.set(keyOf(namespace), siteId, 'NX'))) ? siteId : this.get(namespace);
  }

  async take(namespace: string, siteId: string): Promise<void> {
    await onRedis(this.redis.set(keyOf(namespace), siteId));
  }

  async release(namespace: string, siteId: string): Promise<void> {
    if ((await this.get(namespace)) === siteId) await onRedis(this.redis.del(keyOf(namespace)));
  }
}

const keyOf = (namespace: string): string => `${namespace}msgexchange:database`;
