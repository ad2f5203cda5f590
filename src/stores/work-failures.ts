/** Failures that only real work can reveal. They are kept in Redis, so that every process's probes can report them. */
import type { Redis } from 'ioredis';
import { words } from '../texts/words.js';
import { Outage, type Server } from './failure.js';
import { onRedis } from './redis.js';

/** Longer than one try can take, so a lasting failure has no gaps. */
const LIFETIME_MS = 15_000;

const WORK = {
  msg: { server: 'kafka', what: words('sending to msg fails') },
  schd: { server: 'kafka', what: words('sending to schd fails') },
  commands: { server: 'mqtt', what: words('sending to screens fails') },
  reports: { server: 'mqtt', what: words('listening to screens fails') },
  apply: { server: 'postgres', what: words('no message can be applied') },
} as const satisfies Record<string, { server: Server; what: string }>;

type Work = keyof typeof WORK;

/** All of it is best effort: Redis's own outage is reported elsewhere. */
export class WorkFailures {
  readonly #noted = new Set<Work>();

  constructor(
    private readonly redis: Redis,
    private readonly namespace: string,
  ) {}

  note(work: Work, reason: string): void {
    const { server, what } = WORK[work];

    this.#noted.add(work);
    this.redis
      .set(this.#keyOf(work), `${what}: ${reason.replace(`${server}: `, '')}`, 'PX', LIFETIME_MS)
      .catch(() => {});
  }

  clear(work: Work): void {
    if (this.#noted.delete(work)) this.redis.del(this.#keyOf(work)).catch(() => {});
  }

  /** Runs a server's own probe, and fails too if work on that server has failed lately. */
  async probe(server: Server, ownProbe: Promise<unknown>): Promise<void> {
    const keys = Object.entries(WORK).flatMap(([work, each]) => (each.server === server ? this.#keyOf(work) : []));
    const [reasons] = await Promise.all([onRedis(this.redis.mget(keys)).catch(() => []), ownProbe]);

    const reason = reasons.find(Boolean);
    if (reason) throw new Outage(server, reason);
  }

  #keyOf(work: string): string {
    return `${this.namespace}msgexchange:failure:${work}`;
  }
}
