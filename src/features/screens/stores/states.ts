/** What changes with every heartbeat is kept in Redis: who is online, their latest reports, and counts. */
import type { Redis } from 'ioredis';
import { onRedis } from '../../../stores/redis.js';
import type { Presence } from '../rules/presence.js';

const TIMEOUT_MS = 10_000;

const RAISE = `
  local next = math.max(tonumber(ARGV[1]), tonumber(redis.call('GET', KEYS[1]) or 0) + 1)
  redis.call('SET', KEYS[1], string.format('%.0f', next))
  return next`;

/** Each is a hash by `deviceNo`, of JSON. */
const HASHES = ['presence', 'status', 'data'] as const;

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

  async save(hash: (typeof HASHES)[number], values: ReadonlyMap<string, string>): Promise<void> {
    if (values.size > 0) await onRedis(this.redis.hset(this.#key(hash), values), TIMEOUT_MS);
  }

  async forget(deviceNos: readonly string[]): Promise<void> {
    if (deviceNos.length === 0) return;

    for (const hash of HASHES) await onRedis(this.redis.hdel(this.#key(hash), ...deviceNos), TIMEOUT_MS);
  }

  async count(counts: ReadonlyMap<string, number>): Promise<void> {
    for (const [label, count] of counts) await onRedis(this.redis.hincrby(this.#key('counts'), label, count));
  }

  /** How many reports were taken or dropped, by kind or reason, since Redis last lost its data. */
  counts(): Promise<Record<string, string>> {
    return onRedis(this.redis.hgetall(this.#key('counts')));
  }

  /** A write that nobody reads, to learn whether this server still takes writes. */
  async tryWriting(): Promise<void> {
    await onRedis(this.redis.set(this.#key('written'), '', 'EX', 10));
  }

  /** At least `wanted`, and above any before. It covers a restored PostgreSQL whose clock has gone back too. */
  async claimSequence(wanted: number): Promise<number> {
    return Number(await onRedis(this.redis.eval(RAISE, 1, this.#key('sequence'), wanted)));
  }

  #key(name: string): string {
    return `${this.namespace}screens:${name}`;
  }
}
