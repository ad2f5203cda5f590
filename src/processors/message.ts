/**
 * The processor of message jobs. A job is only a ticket: it asks that its lane be worked until its message has ended.
 */
import { randomUUID } from 'node:crypto';
import { flightOfLane, MAX_GROUP_SIZE, nextTurn, type Turn } from '../rules/lanes.js';
import { reasonOf } from '../rules/outcome.js';
import { describe, isOutage } from '../stores/failure.js';
import { attemptRemoval, blameAttempt } from '../stores/postgres/attempts.js';
import { type Ending, endingsOf, oldestPending, type Ticket } from '../stores/postgres/ledger.js';
import { type Committed, commitGroup } from './group.js';
import type { Projector } from './projector.js';
import type { Services } from './services.js';

const LOOKAHEAD = 6 * MAX_GROUP_SIZE;

export class MessageProcessor {
  /** An attempt that an outage cut short. It must not count against its messages. */
  #blameless: string | undefined;

  constructor(
    private readonly services: Services,
    private readonly projector: Projector,
  ) {}

  /**
   * Commits at most one group towards these tickets. Returns the messages now known to have ended, whoever ended them.
   */
  async advance(tickets: readonly Ticket[]): Promise<Ending[]> {
    const { db } = this.services.postgres;
    if (this.#blameless) await db.execute(attemptRemoval(this.#blameless));
    this.#blameless = undefined;

    const pending = await oldestPending(db, LOOKAHEAD);
    const pendingSeqs = new Set(pending.map(({ seq }) => seq));
    const unseen = tickets.filter(({ seq }) => !pendingSeqs.has(seq)).map(({ seq }) => seq);

    const ended = unseen.length > 0 ? await endingsOf(db, unseen) : [];
    if (ended.length === tickets.length) return ended;

    const turn = nextTurn(pending, new Set(tickets.map(({ lane }) => lane)));
    return [...ended, ...(await this.#take(turn))];
  }

  async #take(turn: Turn): Promise<Ending[]> {
    const epoch = this.projector.epoch;
    const committed = await this.#attempt(turn);
    if (!committed) return [];

    this.services.flightCache.keep(committed.board.changed().map(({ after }) => after));
    this.#report(committed);
    await this.projector.complete(committed.commitId, committed.board, epoch);

    return [...committed.effects.outcomes].map(([seq, outcome]) => ({ seq, ...outcome }));
  }

  async #attempt(turn: Turn): Promise<Committed | undefined> {
    const { postgres, log } = this.services;
    const id = randomUUID();

    try {
      return await commitGroup(this.services, turn, id);
    } catch (error) {
      if (isOutage(error)) {
        this.#blameless = id;
        throw error;
      }
      log.error({ error }, 'a group of messages failed, and will be split to find the cause');
      await blameAttempt(postgres.db, id, describe(error));
      return undefined;
    }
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
