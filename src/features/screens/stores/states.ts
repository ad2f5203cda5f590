/** What changes with every heartbeat is kept in Redis: who is online, their latest reports, and counts. */
import type { ChainableCommander, Redis } from 'ioredis';
import { onRedis } from '../../../stores/redis.js';
import type { Presence } from '../rules/presence.js';

const TIMEOUT_MS = 10_000;

const RAISE = `
  local next = math.max(tonumber(ARGV[1]), tonumber(redis.call('GET', KEYS[1]) or 0) + 1)
  redis.call('SET', KEYS[1], string.format('%.0f', next))
  return next`;

/** Each is a hash by `deviceNo`, of JSON. */
const HASHES = ['presence', 'status', 'data'] as const;

export type ScreenHashes = Partial<Record<(typeof HASHES)[number], ReadonlyMap<string, string>>>;

export class ScreenStates {
  constructor(
    private readonly redis: Redis,
    private readonly namespace: string,
  ) {}

  async presences(): Promise<Map<string, Presence>> {
    const all = await onRedis(this.redis.hgetall(this.#key('presence')), TIMEOUT_MS);

    return new Map(Object.entries(all).map(([deviceNo, json]) => [deviceNo, JSON.parse(json) as Presence]));
  }

  async latestReports(deviceNo: string): Promise<{ status: string | null; data: string | null }> {
    const latest = (kind: string): Promise<string | null> => onRedis(this.redis.hget(this.#key(kind), deviceNo));

    return { status: await latest('status'), data: await latest('data') };
  }

  save(hashes: ScreenHashes, counts: ReadonlyMap<string, number> = new Map()): Promise<void> {
    const writes = this.redis.pipeline();

    for (const [name, values] of Object.entries(hashes)) if (values.size > 0) writes.hset(this.#key(name), values);
    for (const [label, count] of counts) writes.hincrby(this.#key('counts'), label, count);
    return this.#run(writes);
  }

  forget(deviceNos: readonly string[]): Promise<void> {
    const writes = this.redis.pipeline();

    for (const name of deviceNos.length > 0 ? HASHES : []) writes.hdel(this.#key(name), ...deviceNos);
    return this.#run(writes);
  }

  /** How many reports were taken or dropped, by kind or reason, since Redis last lost its data. */
  counts(): Promise<Record<string, string>> {
    return onRedis(this.redis.hgetall(this.#key('counts')));
  }

  /** At least `wanted`, and above any before. It covers a restored PostgreSQL whose clock has gone back too. */
  async claimSequence(wanted: number): Promise<number> {
    return Number(await onRedis(this.redis.eval(RAISE, 1, this.#key('sequence'), wanted)));
  }

  /** A pipeline resolves even when its commands fail. */
  #run(writes: ChainableCommander): Promise<void> {
    const running = writes.exec().then((results) => {
      const error = results?.find(([failure]) => failure)?.[0];
      if (error) throw error;
    });
    return onRedis(running, TIMEOUT_MS);
  }

  #key(name: string): string {
    return `${this.namespace}screens:${name}`;
  }
}
