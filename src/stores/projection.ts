/**
 * The Redis hash `flightInfo`. Four more keys serve it:
 *
 * - `flightInfo:versions` holds the highest version written for each flight, removed ones included, so that a slow
 *   writer neither overwrites a newer document nor brings a flight back.
 * - `flightInfo:state` says that the hash is whole. It names the server's run as a primary, so it survives neither a
 *   restart from a dump nor a failover, and an epoch, which each rebuild changes. Only a writer that
 *   knows the epoch can write. It also holds *as of* and the last log entry shown, so these are lost with the flights.
 * - `flightInfo:changes` sorts flights by the revision that last wrote them, so a reader can fetch only what is new.
 * - `flightInfo:digests` has a digest of each document that we wrote. No document leaves here unless it matches.
 */

import type { Redis, RedisValue } from 'ioredis';
import type { FlightVersion } from '../rules/log-items.js';
import { words } from '../texts/words.js';
import { Outage } from './failure.js';
import type { LogEntryId } from './postgres/change-log.js';
import { onRedis } from './redis.js';

/** For calls that carry flights, which a distant server may take long over. A dead link is noticed sooner. */
const TRANSFER_TIMEOUT_MS = 60_000;

const KEY_SUFFIXES = ['', ':versions', ':state', ':changes', ':digests', ':new', ':new:versions', ':new:digests'];

const PRELUDE = `
  local flights, versions, state, changes, digests, newFlights, newVersions, newDigests = unpack(KEYS)
  local replication = redis.call('INFO', 'replication')
  if not string.find(replication, 'role:master') then
    return redis.error_reply('READONLY it is a replica, and not the primary')
  end
  -- The second replication id changes each time that this server is promoted.
  local function run()
    return string.match(redis.call('INFO', 'server'), 'run_id:(%x+)') .. string.match(replication, 'replid2:0*(%x*)')
  end
  local function hasDigests() return tonumber(redis.call('HGET', state, 'count')) == redis.call('HLEN', digests) end
  local function whole()
    local ran, altered = unpack(redis.call('HMGET', state, 'run', 'altered'))
    return ran == run() and not altered and hasDigests() and redis.call('HLEN', flights) == redis.call('HLEN', digests)
  end
  local function isOurs(flid, document)
    return (document and redis.sha1hex(document)) == redis.call('HGET', digests, flid)
  end
  -- An empty text stands for a flight that is gone. Meeting someone else's entry, it gives nothing, and notes that.
  local function documentsOf(flids)
    local documents = {}
    for i, flid in ipairs(flids) do
      local document = redis.call('HGET', flights, flid)
      if not isOurs(flid, document) then
        redis.call('HSET', state, 'altered', 1)
        return nil
      end
      documents[i] = document or ''
    end
    return documents
  end
  -- ARGV is the epoch, a log entry's position and time, and then three values for each flight.
  local function write(flights, versions, digests)
    for i = 4, #ARGV, 3 do
      local flid, version, document = ARGV[i], ARGV[i + 1], ARGV[i + 2]
      if tonumber(version) > tonumber(redis.call('HGET', versions, flid) or 0) then
        redis.call('HSET', versions, flid, version)
        if document == '' then
          redis.call('HDEL', flights, flid)
          redis.call('HDEL', digests, flid)
        else
          redis.call('HSET', flights, flid, document)
          redis.call('HSET', digests, flid, redis.sha1hex(document))
        end
      end
    end
  end
  local function current() return whole() and redis.call('HGET', state, 'epoch') == ARGV[1] end
  local function clock() local t = redis.call('TIME') return t[1] * 1000 + math.floor(t[2] / 1000) end
  local function building() return redis.call('HGET', state, 'building') == ARGV[1] .. run() end
`;

const SCRIPTS = {
  status: `if whole() then return redis.call('HMGET', state, 'epoch') end`,
  read: `if current() then return documentsOf({ unpack(ARGV, 2) }) end`,
  show: `
    if not current() then return 0 end
    if tonumber(ARGV[2]) > tonumber(redis.call('HGET', state, 'position') or 0) then
      redis.call('HSET', state, 'position', ARGV[2], 'committedAt', ARGV[3])
    end
    if #ARGV == 3 then return 1 end
    write(flights, versions, digests)
    local revision = redis.call('HINCRBY', state, 'revision', 1)
    for i = 4, #ARGV, 3 do redis.call('ZADD', changes, revision, ARGV[i]) end
    redis.call('HSET', state, 'count', redis.call('HLEN', digests))
    return 1`,
  setAsOf: `
    if not current() then return 0 end
    redis.call('HSET', state, 'asOf', ARGV[2], 'clockLead', clock() - tonumber(ARGV[3]))
    return 1`,
  history: `
    local ran, position, committedAt = unpack(redis.call('HMGET', state, 'run', 'position', 'committedAt'))
    return { position or '', committedAt or '', ran == run() and 1 or 0 }`,
  highestVersion: `
    local highest = 0
    for _, version in ipairs(redis.call('HVALS', versions)) do highest = math.max(highest, tonumber(version)) end
    return highest`,
  // One page of the hash. It gives the next page's cursor, which is 0 at the end, or the word 'altered'.
  audit: `
    if not hasDigests() then return '0' end
    if redis.call('HEXISTS', state, 'altered') == 1 or redis.call('HLEN', flights) ~= redis.call('HLEN', digests) then
      return 'altered'
    end
    local cursor, page = unpack(redis.call('HSCAN', flights, ARGV[1], 'COUNT', 500))
    for i = 1, #page, 2 do
      if not isOurs(page[i], page[i + 1]) then return 'altered' end
    end
    return cursor`,
  stopServing: `redis.call('HDEL', state, 'count') return 1`,
  forgetHistory: `redis.call('HDEL', state, 'position', 'committedAt') return 1`,
  asOf: `return redis.call('HGET', state, 'asOf')`,
  since: `
    if not whole() then return end
    if tonumber(redis.call('HGET', state, 'position') or ARGV[3]) < tonumber(ARGV[3]) then
      return redis.error_reply('READONLY it is a former primary: another has later flights')
    end
    local build, revision, asOf, lead = unpack(redis.call('HMGET', state, 'build', 'revision', 'asOf', 'clockLead'))
    local flids = build == ARGV[1] and redis.call('ZRANGEBYSCORE', changes, '(' .. ARGV[2], '+inf')
      or redis.call('HKEYS', flights)
    local documents = documentsOf(flids)
    return documents and { build, revision, flids, documents, asOf or '', clock() - tonumber(lead or 0) }`,
  begin: `
    redis.call('UNLINK', newFlights, newVersions, newDigests)
    redis.call('HDEL', state, 'epoch')
    return redis.call('HSET', state, 'building', ARGV[1] .. run())`,
  fill: `
    if not building() then return 0 end
    write(newFlights, newVersions, newDigests)
    return 1`,
  swap: `
    if not building() then return 0 end
    local lead = redis.call('HGET', state, 'clockLead') or 0
    redis.call('UNLINK', flights, versions, state, changes, digests)
    for new, key in pairs({ [newFlights] = flights, [newVersions] = versions, [newDigests] = digests }) do
      if redis.call('EXISTS', new) == 1 then redis.call('RENAME', new, key) end
    end
    return redis.call('HSET', state, 'run', run(), 'epoch', ARGV[1], 'build', ARGV[1], 'revision', 0,
      'count', redis.call('HLEN', digests), 'position', ARGV[2], 'committedAt', ARGV[3], 'asOf', ARGV[4],
      'clockLead', lead)`,
} as const;

/** Names one content of the hash: the rebuild that made it, and how often it has been written since. */
export interface Edition {
  build: string;
  revision: number;
}

export interface Difference {
  edition: Edition;
  /** By `FLID`; an empty text means that it is gone. If the build differs from the one asked about, these are all. */
  documents: Map<string, string>;
  asOf: number | null;
  /** By PostgreSQL's clock, as `asOf` is, so that every process has the same time. */
  now: number;
}

type SinceReply = [build: string, revision: string, flids: string[], documents: string[], asOf: string, now: number];

/** Where a rebuild's flights come from. */
interface Origin {
  asOf: number | undefined;
  /** Asked once they have all been read, so that none is from a later entry. */
  lastEntry(): Promise<LogEntryId>;
}

export class ProjectionNotWhole extends Outage {
  constructor() {
    super('redis', words('the projection is being rebuilt'));
  }
}

const valuesOf = (flights: readonly FlightVersion[]): RedisValue[] =>
  flights.flatMap(({ key, version, body }) => [key, version, body]);

export class Projection {
  readonly #hash: string;
  readonly #keys: string[];

  constructor(
    private readonly redis: Redis,
    namespace: string,
  ) {
    this.#hash = `${namespace}flightInfo`;
    this.#keys = KEY_SUFFIXES.map((suffix) => this.#hash + suffix);
  }

  #run<Reply>(script: keyof typeof SCRIPTS, values: RedisValue[] = [], timeoutMs?: number): Promise<Reply> {
    const running = this.redis.call('EVAL', [PRELUDE + SCRIPTS[script], this.#keys.length, ...this.#keys, ...values]);

    return onRedis(running as Promise<Reply>, timeoutMs);
  }

  async #write(script: keyof typeof SCRIPTS, epoch = '', values: RedisValue[] = []): Promise<boolean> {
    return (await this.#run<number>(script, [epoch, ...values], TRANSFER_TIMEOUT_MS)) !== 0;
  }

  /** Undefined unless the hash is whole. The epoch is null during a rebuild, when the old hash is read but not written. */
  async status(): Promise<{ epoch: string | null } | undefined> {
    const reply = await this.#run<[epoch: string | null] | null>('status');

    return reply ? { epoch: reply[0] } : undefined;
  }

  /** False, with nothing written, when the hash is not whole or has been rebuilt since `epoch` was seen. */
  show(epoch: string, flights: readonly FlightVersion[], through: LogEntryId): Promise<boolean> {
    return this.#write('show', epoch, [through.position, through.committedAt, ...valuesOf(flights)]);
  }

  /** Says that the hash shows all that reached the mailbox by `asOf`. It is refused as `show` is. */
  setAsOf(epoch: string, asOf: number, databaseNow: number): Promise<boolean> {
    return this.#write('setAsOf', epoch, [asOf, databaseNow]);
  }

  async asOf(): Promise<number | null> {
    return Number(await this.#run('asOf')) || null;
  }

  /** Fills a new hash beside the old one, and swaps it in. Writers are refused meanwhile, and catch up afterwards. */
  async rebuild(epoch: string, pages: AsyncIterable<FlightVersion[]>, origin: Origin): Promise<boolean> {
    await this.#write('begin', epoch);

    for await (const page of pages) if (!(await this.#write('fill', epoch, [0, 0, ...valuesOf(page)]))) return false;

    const { position, committedAt } = await origin.lastEntry();
    return this.#write('swap', epoch, [position, committedAt, origin.asOf ?? '']);
  }

  /** The last log entry that the hash has shown. After a restart or a failover of Redis, a later one may have been. */
  async history(): Promise<{ shown: LogEntryId | undefined; isComplete: boolean }> {
    const [position, committedAt, isSameRun] = await this.#run<[string, string, number]>('history');
    const shown = position ? { position: Number(position), committedAt: Number(committedAt) } : undefined;

    return { shown, isComplete: shown !== undefined && isSameRun === 1 };
  }

  async forgetHistory(): Promise<void> {
    await this.#write('forgetHistory');
  }

  highestVersion(): Promise<number> {
    return this.#run('highestVersion', [], TRANSFER_TIMEOUT_MS);
  }

  /** Whether someone else has added, changed or deleted an entry since we built the hash. It reads all of it. */
  async isAltered(): Promise<boolean> {
    let cursor = '0';
    do cursor = await this.#run<string>('audit', [cursor]);
    while (cursor !== '0' && cursor !== 'altered');

    return cursor === 'altered';
  }

  /** Stops serving a hash that another system has written into. The hash itself is left alone. */
  async stopServing(): Promise<void> {
    await this.#write('stopServing');
  }

  /** How many flights have a version here, archived ones included. */
  versionCount(): Promise<number> {
    return onRedis(this.redis.hlen(`${this.#hash}:versions`));
  }

  /** What the hash holds, whether it is whole or not. */
  peekFlids(): Promise<string[]> {
    return onRedis(this.redis.hkeys(this.#hash));
  }

  async peekAll(): Promise<Map<string, string>> {
    return new Map(Object.entries(await onRedis(this.redis.hgetall(this.#hash), TRANSFER_TIMEOUT_MS)));
  }

  peek(flids: string[]): Promise<(string | null)[]> {
    return onRedis(this.redis.hmget(this.#hash, ...flids), TRANSFER_TIMEOUT_MS);
  }

  /**
   * `shownThrough` is a log position that Redis is known to have taken. A server whose hash ends before it is no longer the
   * primary. It is refused as a replica is, so the client connects afresh.
   */
  async since(known: Edition | undefined, shownThrough = 0): Promise<Difference> {
    const values = [known?.build ?? '', known?.revision ?? 0, shownThrough];
    const reply = await this.#run<SinceReply | null>('since', values, TRANSFER_TIMEOUT_MS);
    if (!reply) throw new ProjectionNotWhole();

    const [build, revision, flids, documents, asOf, now] = reply;
    return {
      edition: { build, revision: Number(revision) },
      documents: new Map(flids.map((flid, at) => [flid, documents[at] ?? ''])),
      asOf: Number(asOf) || null,
      now,
    };
  }

  /** The documents of these flights, in the same order, with an empty text for each that is not shown. It is refused as `show` is. */
  async read(epoch: string, flids: readonly string[]): Promise<string[]> {
    const documents = await this.#run<string[] | null>('read', [epoch, ...flids], TRANSFER_TIMEOUT_MS);
    if (!documents) throw new ProjectionNotWhole();

    return documents;
  }
}
