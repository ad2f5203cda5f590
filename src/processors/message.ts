/**
 * The processor of message jobs. A job is only a ticket: it asks that its lane be worked until its message has ended.
 */
import { randomUUID } from 'node:crypto';
import { HELD_UP } from '../rules/attempts.js';
import { flightOfLane, type Lane, MAX_GROUP_SIZE, nextTurn, type Turn, type Waiting } from '../rules/lanes.js';
import { reasonOf } from '../rules/outcome.js';
import { describe, isLockWait, isOutage, isServersAnswer, TimedOut } from '../stores/failure.js';
import { attemptRemoval, blameAttempt } from '../stores/postgres/attempts.js';
import { type Ending, endingsOf, oldestPending, type Ticket } from '../stores/postgres/ledger.js';
import { type Committed, commitGroup } from './group.js';
import type { Projector } from './projector.js';
import type { Services } from './services.js';
import { runTrial } from './trial.js';

/** More than can be pending, so that one lane's backlog cannot hide the others. */
const LOOKAHEAD = 10 * MAX_GROUP_SIZE;

export class MessageProcessor {
  /** Attempts that an outage cut short. They must not count against their messages. */
  readonly #blameless = new Set<string>();

  /** The turns that this process is in the middle of. */
  readonly #underWay = new Set<Turn>();

  /** The lanes of turns that came to nothing, most likely because another worker has them. */
  readonly #avoided = new Set<Lane>();

  constructor(
    private readonly services: Services,
    private readonly projector: Projector,
  ) {}

  /**
   * Commits at most one group towards these tickets. Returns the messages now known to have ended, whoever ended them.
   */
  async advance(tickets: readonly Ticket[]): Promise<Ending[]> {
    const { db } = this.services.postgres;
    for (const id of this.#blameless) {
      await db.execute(attemptRemoval(id));
      this.#blameless.delete(id);
    }

    // Messages behind a barrier are still waiting, so they are not asked about.
    const pending = await oldestPending(db, LOOKAHEAD);
    const pendingSeqs = new Set(pending.map(({ seq }) => seq));
    const barrierSeq = pending.find(({ lane }) => lane === null)?.seq ?? Infinity;
    const unseen = tickets.filter(({ seq }) => seq < barrierSeq && !pendingSeqs.has(seq)).map(({ seq }) => seq);

    const ended = unseen.length > 0 ? await endingsOf(db, unseen) : [];
    if (ended.length === tickets.length) return ended;

    const turn = this.#choose(pending, new Set(tickets.map(({ lane }) => lane)));
    return turn.messages.length > 0 ? [...ended, ...(await this.#take(turn))] : ended;
  }

  #choose(pending: readonly Waiting[], ownLanes: ReadonlySet<Lane>): Turn {
    const busy = [...this.#underWay].flatMap(({ messages }) => messages.map(({ lane }) => lane));
    const turn = nextTurn(pending, ownLanes, new Set([...busy, ...this.#avoided]));
    if (turn.messages.length > 0 || this.#avoided.size === 0) return turn;

    this.#avoided.clear();
    return nextTurn(pending, ownLanes, new Set(busy));
  }

  async #take(turn: Turn): Promise<Ending[]> {
    const epoch = this.projector.epoch;
    const result = await this.#attempt(turn);
    if (!result) return [];
    if ('messages' in result) return this.#take(result);

    this.#avoided.clear();
    this.services.workFailures.clear('apply');
    this.services.flightCache.keep(result.board.changed().map(({ after }) => after));
    this.#report(result);
    await this.projector.complete(result.commitId, result.board, epoch);

    return [...result.effects.outcomes].map(([seq, outcome]) => ({ seq, ...outcome }));
  }

  async #attempt(turn: Turn): ReturnType<typeof commitGroup> {
    const id = randomUUID();
    this.#underWay.add(turn);

    try {
      const result = await commitGroup(this.services, turn, id);
      if (!result) this.#avoid(turn);
      return result;
    } catch (error) {
      this.#avoid(turn);
      await this.#blame(turn, id, error).catch((outage: unknown) => {
        this.#blameless.add(id);
        throw outage;
      });
      return undefined;
    } finally {
      this.#underWay.delete(turn);
    }
  }

  #avoid({ messages }: Turn): void {
    for (const { lane } of messages) this.#avoided.add(lane);
  }

  /** Counts a failure against the turn's messages, or throws it if it is nothing to do with them. */
  async #blame(turn: Turn, id: string, error: unknown): Promise<void> {
    const { postgres, settings, log } = this.services;
    let timedOutMs: number | null = null;

    if (error instanceof TimedOut) {
      // Below the longest limit it kills nothing. It earns more time, which a slow server needs too.
      timedOutMs = error.limitMs;
      if (timedOutMs >= settings.MESSAGE_TIME_LIMIT_MS) await runTrial(this.services, turn);
    } else if (!isOutage(error)) {
      await runTrial(this.services, turn);
    } else {
      // An outage may still strike only one of the messages. One that is alone already just waits.
      timedOutMs = HELD_UP;
      if (isServersAnswer(error) && !isLockWait(error)) await runTrial(this.services, turn);
      if (!isServersAnswer(error) || turn.messages.length === 1) throw error;
    }

    log.warn({ error }, 'a group of messages failed, and will be split to find the cause');
    await blameAttempt(postgres.db, id, describe(error), timedOutMs);
  }

  #report({ entries, effects }: Committed): void {
    const { log } = this.services;

    for (const { seq, mailboxId, lane, type, subtype } of entries) {
      const { state, code = null, detail = null } = effects.outcomes.get(seq) ?? { state: 'pending' };
      const about = { mailboxId, FLID: flightOfLane(lane) ?? undefined, type: `${type}/${subtype}` };

      log[state === 'dead' ? 'warn' : 'info']({ ...about, reason: reasonOf(state, code, detail) ?? undefined }, state);
    }
    for (const { mailboxId, flid, text } of effects.remarks) log.info({ mailboxId, FLID: flid }, text);
  }
}
