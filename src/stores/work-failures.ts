/** Failures that only real work can reveal. They are kept in Redis, so that every process's probes can report them. */
import type { Redis } from 'ioredis';
import { decoded, type Words, words } from '../texts/words.js';
import { Outage, withoutServer } from './failure.js';
import { onRedis } from './redis.js';

/** Longer than one try can take, so a lasting failure has no gaps. */
const LIFETIME_MS = 15_000;

/** For one server. All of it is best effort: Redis's own outage is reported elsewhere. */
export class WorkFailures<Work extends string> {
  readonly #noted = new Set<Work>();

  /** `works` says, for each kind of work, what its failure is called. */
  constructor(
    private readonly redis: Redis,
    private readonly namespace: string,
    private readonly server: string,
    private readonly works: Readonly<Record<Work, Words>>,
  ) {}

  note(work: Work, error: unknown): void {
    const reason = words('{0}: {1}', this.works[work], withoutServer(this.server, error));

    this.#noted.add(work);
    this.redis.set(this.#keyOf(work), reason.encoded, 'PX', LIFETIME_MS).catch(() => {});
  }

  clear(work: Work): void {
    if (this.#noted.delete(work)) this.redis.del(this.#keyOf(work)).catch(() => {});
  }

  /** Runs the server's own probe, and fails too if work on that server has failed lately. */
  async probe(ownProbe: Promise<unknown>): Promise<void> {
    const keys = Object.keys(this.works).map((work) => this.#keyOf(work));
    const [reasons] = await Promise.all([onRedis(this.redis.mget(keys)).catch(() => []), ownProbe]);

    const reason = reasons.find(Boolean);
    if (reason) throw new Outage(this.server, decoded(reason));
  }

  #keyOf(work: string): string {
    return `${this.namespace}msgexchange:failure:${work}`;
  }
}
