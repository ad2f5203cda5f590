/** The processor of message jobs. A job does not apply its own message: it asks that its lane be worked on. */

import { randomUUID } from 'node:crypto';
import {
  BLOCKED,
  flightOfLane,
  MAX_GROUP_SIZE,
  nextGroup,
  type PendingEntry,
  type PlannedGroup,
} from '../../rules/lanes.js';
import { type Lane, type Outcome, reasonOf } from '../../rules/message.js';
import type { Services } from '../../runtime/services.js';
import { isLockWait, isOutage, isServersAnswer, TimedOut, wordsOf } from '../../stores/failure.js';
import { attemptRemoval, recordAttemptFailure } from '../../stores/postgres/attempts.js';
import { type MessageJob, oldestPending, outcomesOf } from '../../stores/postgres/ledger.js';
import { type Committed, commitGroup, type GroupResult } from './group.js';
import { runTrial } from './trial.js';

type Needs = Pick<
  Services,
  'settings' | 'log' | 'zone' | 'postgres' | 'postgresFailures' | 'flightCache' | 'profileCache' | 'signals'
>;

/** More than can be pending, so that one lane's backlog cannot hide the others. */
const LOOKAHEAD = 10 * MAX_GROUP_SIZE;

export class MessageProcessor {
  /** Attempts that an outage cut short. They must not count against their messages. */
  readonly #attemptsToDelete = new Set<string>();

  /** The groups that this process is in the middle of. */
  readonly #underWay = new Set<PlannedGroup>();

  /** The lanes of groups that came to nothing, most likely because another worker has them. */
  readonly #avoided = new Set<Lane>();

  constructor(private readonly services: Needs) {}

  /**
   * Commits at most one group towards these jobs. Returns the messages now known to have ended, whoever ended them.
   */
  async advance(jobs: readonly MessageJob[]): Promise<Map<number, Outcome>> {
    const { db } = this.services.postgres;
    for (const id of this.#attemptsToDelete) {
      await db.execute(attemptRemoval(id));
      this.#attemptsToDelete.delete(id);
    }

    const { planned, pending } = await this.#plan(new Set(jobs.map(({ lane }) => lane)));

    // A message that is not in the pending list has ended, unless the list was cut off before it.
    const pendingSeqs = new Set(pending.map(({ seq }) => seq));
    const last = pending.at(-1);
    const lastSeen = last && (last.lane === null || pending.length >= MAX_GROUP_SIZE) ? last.seq : Infinity;
    const unseen = jobs.filter(({ seq }) => seq < lastSeen && !pendingSeqs.has(seq)).map(({ seq }) => seq);

    const ended = unseen.length > 0 ? await outcomesOf(db, unseen) : new Map<number, Outcome>();
    if (ended.size === jobs.length || planned.messages.length === 0) return ended;

    return new Map([...ended, ...(await this.#take(planned))]);
  }

  /** In a backlog the oldest messages usually fill a group, so the others are read only when they do not. */
  async #plan(ownLanes: ReadonlySet<Lane>): Promise<{ planned: PlannedGroup; pending: PendingEntry[] }> {
    const { db } = this.services.postgres;
    const oldest = await oldestPending(db, MAX_GROUP_SIZE);
    const planned = nextGroup(oldest, ownLanes, new Set([...this.#busyLanes(), ...this.#avoided]));
    if (planned.messages.length === MAX_GROUP_SIZE) return { planned, pending: oldest };

    const pending = oldest.length < MAX_GROUP_SIZE ? oldest : await oldestPending(db, LOOKAHEAD);
    return { planned: this.#choose(pending, ownLanes), pending };
  }

  #busyLanes(): Lane[] {
    return [...this.#underWay].flatMap(({ messages }) => messages.map(({ lane }) => lane));
  }

  #choose(pending: readonly PendingEntry[], ownLanes: ReadonlySet<Lane>): PlannedGroup {
    const busy = this.#busyLanes();
    const planned = nextGroup(pending, ownLanes, new Set([...busy, ...this.#avoided]));
    if (planned.messages.length > 0 || this.#avoided.size === 0) return planned;

    this.#avoided.clear();
    return nextGroup(pending, ownLanes, new Set(busy));
  }

  async #take(planned: PlannedGroup): Promise<Map<number, Outcome>> {
    const result = await this.#attempt(planned);
    if (result.is === 'nothing') return new Map();
    if (result.is === 'to run apart') return this.#take(result.planned);

    const { committed } = result;
    this.services.signals.send('commit');
    this.#avoided.clear();
    this.services.postgresFailures.clear('apply');
    this.services.flightCache.keep(committed.working.changed().map(({ after }) => after));
    this.#report(committed);

    return committed.effects.outcomes;
  }

  async #attempt(planned: PlannedGroup): Promise<GroupResult> {
    const id = randomUUID();
    this.#underWay.add(planned);

    try {
      const result = await commitGroup(this.services, planned, id);
      if (result.is === 'nothing') this.#avoid(planned);
      return result;
    } catch (error) {
      this.#avoid(planned);
      await this.#recordFailure(planned, id, error).catch((outage: unknown) => {
        this.#attemptsToDelete.add(id);
        throw outage;
      });
      return { is: 'nothing' };
    } finally {
      this.#underWay.delete(planned);
    }
  }

  #avoid({ messages }: PlannedGroup): void {
    for (const { lane } of messages) this.#avoided.add(lane);
  }

  /** Counts a failure against the group's messages, or throws it if it is nothing to do with them. */
  async #recordFailure(planned: PlannedGroup, id: string, error: unknown): Promise<void> {
    const { postgres, settings, log } = this.services;
    let timedOutMs: number | null = null;

    if (error instanceof TimedOut) {
      // A timeout below the longest limit only doubles the next limit.
      timedOutMs = error.limitMs;
      if (timedOutMs >= settings.MESSAGE_TIME_LIMIT_MS) await runTrial(this.services, planned);
    } else if (!isOutage(error)) {
      await runTrial(this.services, planned);
    } else {
      // A lock or a damaged row may affect only one message, so the group is split. A single message just waits.
      timedOutMs = BLOCKED;
      if (isServersAnswer(error) && !isLockWait(error)) await runTrial(this.services, planned);
      if (!isServersAnswer(error) || planned.messages.length === 1) throw error;
    }

    log.warn({ error }, 'a group of messages failed, and will be split to find the cause');
    await recordAttemptFailure(postgres.db, id, wordsOf(error), timedOutMs);
  }

  #report({ entries, effects }: Committed): void {
    const { log } = this.services;

    for (const { seq, mailboxId, lane, type, subtype } of entries) {
      const { state, code = null, detail } = effects.outcomes.get(seq) ?? { state: 'pending' };
      const about = { mailboxId, FLID: flightOfLane(lane) ?? undefined, type: `${type}/${subtype}` };

      log[state === 'dead' ? 'warn' : 'info'](
        { ...about, reason: reasonOf(state, code, detail?.english ?? null) ?? undefined },
        state,
      );
    }
    for (const { mailboxId, flid, text } of effects.logLines) log.info({ mailboxId, FLID: flid }, text);
  }
}
