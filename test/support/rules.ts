import { applyMessages } from '../../src/rules/apply.js';
import { instructionsByFlight } from '../../src/rules/apply-flights.js';
import { Board } from '../../src/rules/board.js';
import type { TrailEntry, World } from '../../src/rules/effects.js';
import type { Notice } from '../../src/rules/events.js';
import { isPublished, type Tombstone } from '../../src/rules/flight.js';
import type { Arrival } from '../../src/rules/outcome.js';
import type { AodbRequest } from '../../src/rules/request.js';
import { CATEGORIES } from '../../src/sis/categories.js';
import { readMessage } from '../../src/sis/message.js';
import { AirportZone } from '../../src/sis/zone.js';

/** Drives the rules without servers, keeping in memory what PostgreSQL would. */
export class Rules {
  readonly notices: Notice[] = [];
  readonly world: World;
  readonly #ran = new Map<number, Arrival>();
  readonly #trail = new Map<string, TrailEntry>();

  constructor({ provisionalFlights = false, tombstones = [] as Tombstone[], requests = [] as AodbRequest[] } = {}) {
    this.world = {
      now: Date.parse('2060-03-01T00:00:00Z'),
      provisionalFlights,
      board: new Board([], tombstones, new AirportZone('Asia/Shanghai')),
      laterSteps: new Map(),
      lastSnapshotSeq: 0,
      prunedSeq: 0,
      categories: new Map(
        CATEGORIES.map(({ code }) => [code, { stored: new Map(), lastListSeq: 0, lastNamedBy: new Map() }]),
      ),
      requests,
    };
  }

  async at(seq: number, xml: string, receivedAt: number | null = null) {
    const arrival = { ...(await readMessage(xml)), seq, mailboxId: seq, receivedAt };

    this.world.laterSteps = new Map();
    for (const entry of [...this.#trail.values()].sort((a, b) => a.seq - b.seq)) {
      const instructions = instructionsByFlight(this.#ran.get(entry.seq)!.body).get(entry.flid) ?? [];
      const steps = this.world.laterSteps.get(entry.flid) ?? [];
      this.world.laterSteps.set(entry.flid, [...steps, { ...entry, instructions, fromSnapshot: false }]);
    }

    const effects = applyMessages([arrival], this.world);
    const outcome = effects.outcomes.get(seq)!;

    this.#ran.set(seq, arrival);
    for (const [key, entry] of effects.trail) this.#trail.set(key, entry);
    this.notices.push(...effects.events.map(({ notice }) => notice));

    const category = this.world.categories.get(arrival.type);
    if (category && !outcome.code && arrival.body.is === 'reference') {
      const { lastNamedBy } = category;
      if (arrival.body.action === 'list') category.lastListSeq = seq;
      else
        for (const { code } of arrival.body.records) lastNamedBy.set(code, Math.max(seq, lastNamedBy.get(code) ?? 0));
    }

    return { ...outcome, effects, alerts: effects.causes.raised().map(({ kind }) => kind) };
  }

  /** Runs the messages after all earlier ones, and returns the last one's outcome. */
  async run(first: string, ...others: string[]): ReturnType<Rules['at']> {
    const outcome = await this.at(Math.max(0, ...this.#ran.keys()) + 1, first);

    return others.length > 0 ? this.run(others[0], ...others.slice(1)) : outcome;
  }

  published(): Record<string, any> {
    const { board } = this.world;

    return Object.fromEntries(
      board
        .flights()
        .filter(isPublished)
        .map((flight) => [flight.flid, board.document(flight)]),
    );
  }

  /** As `1 upsert 2` or `1 delete 3 FDEL`. */
  said() {
    return this.notices.map(({ FLID, change, version, reason }) =>
      [FLID, change, version, reason].filter(Boolean).join(' '),
    );
  }
}
