import { namedFlights } from '../../src/processors/message/later-messages.js';
import { applyMessages } from '../../src/rules/apply.js';
import { instructionsByFlight } from '../../src/rules/apply-flights.js';
import { confirmRemovals } from '../../src/rules/apply-snapshot.js';
import { historyEntryOf, type Tombstone, tombstoneOf, vocabularyOf } from '../../src/rules/archive.js';
import { Effects, type GroupState, type TrailEntry } from '../../src/rules/effects.js';
import { isLive, isPublished } from '../../src/rules/flight.js';
import type { Notice } from '../../src/rules/log-items.js';
import type { Message } from '../../src/rules/message.js';
import { NO_PROFILE } from '../../src/rules/profile.js';
import type { AodbRequest } from '../../src/rules/request.js';
import { type AppliedSnapshot, withSnapshots } from '../../src/rules/step.js';
import { WorkingFlights } from '../../src/rules/working-flights.js';
import { CATEGORIES } from '../../src/sis/categories.js';
import { readMessage } from '../../src/sis/message.js';
import { AirportZone } from '../../src/sis/zone.js';
import { profileFrom } from './profile.js';

export const NOW = Date.parse('2060-03-01T00:00:00Z');

/** Drives the rules without servers, keeping in memory what PostgreSQL would. */
export class Rules {
  readonly notices: Notice[] = [];
  readonly group: GroupState;
  /** By document id. */
  readonly history = new Map<string, any>();
  readonly tombstones = new Map<string, Tombstone>();
  readonly #snapshots: (AppliedSnapshot & { holdSince: number | null })[] = [];
  readonly #ran = new Map<number, Message & { xml: string }>();
  readonly #firstProfiles = new Map<string, number>();
  readonly #trail = new Map<string, TrailEntry>();

  constructor({ provisionalFlights = false, holdPercent = 20, requests = [] as AodbRequest[] } = {}) {
    this.group = {
      now: NOW,
      provisionalFlights,
      holdPercent,
      profile: NO_PROFILE,
      hold: undefined,
      working: new WorkingFlights([], [], new AirportZone('Asia/Shanghai')),
      laterSteps: new Map(),
      lastSnapshotSeq: 0,
      lastUnheldSnapshotSeq: 0,
      prunedSeq: 0,
      startSeq: 0,
      categories: new Map(
        CATEGORIES.map(({ code }) => [code, { stored: new Map(), lastListSeq: 0, lastNamedBy: new Map() }]),
      ),
      requests,
    };
  }

  #loadLaterSteps(flids: Iterable<string>) {
    const trail = [...this.#trail.values()];

    const stepsOf = (flid: string) =>
      trail
        .filter((entry) => entry.flid === flid)
        .map(({ seq, changes }) => {
          const instructions = instructionsByFlight(this.#ran.get(seq)!.body).get(flid) ?? [];
          return { seq, changes, instructions, fromSnapshot: false };
        });

    const all = [...flids, ...this.group.working.all().map(({ flid }) => flid)];
    this.group.laterSteps = new Map(all.map((flid) => [flid, withSnapshots(flid, stepsOf(flid), this.#snapshots)]));
  }

  #save(effects: Effects) {
    for (const [key, entry] of effects.trail) this.#trail.set(key, entry);
    for (const { flid } of this.group.working.all())
      if (!this.#firstProfiles.has(flid)) this.#firstProfiles.set(flid, this.group.profile.number);
    this.notices.push(...effects.events.map(({ notice }) => notice));

    for (const { seq, removesOnly, holdSince } of effects.snapshots) {
      const { records } = this.#ran.get(seq)!.body as any;
      this.#snapshots.push({ seq, holdSince, records, removesOnly: removesOnly && new Set(removesOnly) });
    }
    this.#snapshots.sort((a, b) => a.seq - b.seq);

    this.group.lastUnheldSnapshotSeq = this.#snapshots.findLast(({ removesOnly }) => !removesOnly)?.seq ?? 0;

    const { seq = 0, holdSince } = this.#snapshots.at(-1) ?? {};
    const since = [...this.#trail.values()].filter((entry) => entry.seq >= seq);
    const named = since.filter((entry) => entry.seq > seq && /SCHD|ADFT/.test(this.#ran.get(entry.seq)!.type));
    const held = since
      .filter(({ flid, spared }) => spared && isLive(this.group.working.get(flid)))
      .filter(({ flid }) => !named.some((entry) => entry.flid === flid));

    this.group.hold = holdSince
      ? { seq, sinceSeq: holdSince, flids: new Set(held.map(({ flid }) => flid)) }
      : undefined;
  }

  /** What has run is read again with it, as it would be behind a late message. */
  async setProfile(text: string) {
    const { tags } = (this.group.profile = profileFrom(text, this.group.profile));

    for (const message of this.#ran.values()) {
      const { body } = await readMessage(message.xml, tags);
      if (body.is !== 'invalid') message.body = body;
    }
    for (const snapshot of this.#snapshots) snapshot.records = (this.#ran.get(snapshot.seq)!.body as any).records;
  }

  /** As the operator's confirmation does. */
  confirm() {
    const [{ hold }, effects] = [this.group, new Effects()];
    const latest = this.#snapshots.at(-1)!;

    this.#loadLaterSteps([]);
    confirmRemovals(this.#ran.get(hold!.seq)!, hold!, this.group, effects);
    Object.assign(latest, { holdSince: null, removesOnly: new Set([...latest.removesOnly!, ...hold!.flids]) });
    this.#save(effects);
  }

  /** Archives every flight, finished or not. `vocabulary` is what the archiving release could read. */
  archive(vocabulary = vocabularyOf(this.group.profile.tags)) {
    const { working, profile } = this.group;
    const seq = Math.max(0, ...this.#ran.keys());

    for (const flight of working.all()) {
      const { id, document } = historyEntryOf(flight, working, '');
      this.history.set(id, document);
      this.tombstones.set(flight.flid, {
        ...tombstoneOf(flight, profile.tags),
        firstProfile: this.#firstProfiles.get(flight.flid)!,
        seq,
        fingerprint: null,
        vocabulary: new Set(vocabulary),
      });
    }
    this.#firstProfiles.clear();
    this.group.working = new WorkingFlights([], [...this.tombstones.values()], working.zone);
  }

  async at(seq: number, xml: string, receivedAt: number | null = null) {
    const [isReplay, isAppliedSnapshot] = [this.#ran.has(seq), this.#snapshots.some((each) => each.seq === seq)];
    const message = {
      ...(await readMessage(xml, this.group.profile.tags)),
      xml,
      seq,
      mailboxId: seq,
      receivedAt,
      waitingSince: NOW,
      askedBy: null,
      isReplay,
      isAppliedSnapshot,
    };
    this.#loadLaterSteps(namedFlights([message]).keys());

    const effects = applyMessages([message], this.group);
    const outcome = effects.outcomes.get(seq)!;

    this.#ran.set(seq, message);
    this.#save(effects);

    const category = this.group.categories.get(message.type);
    if (category && !outcome.code && message.body.is === 'reference') {
      const { lastNamedBy } = category;
      if (message.body.action === 'list') category.lastListSeq = seq;
      else
        for (const { code } of message.body.records) lastNamedBy.set(code, Math.max(seq, lastNamedBy.get(code) ?? 0));
    }

    return { ...outcome, effects, alerts: effects.alerts.raised().map(({ kind }) => kind) };
  }

  /** Runs the messages after all earlier ones, and returns the last one's outcome. */
  async run(first: string, ...others: string[]): ReturnType<Rules['at']> {
    const outcome = await this.at(Math.max(0, ...this.#ran.keys()) + 1, first);

    return others.length > 0 ? this.run(others[0], ...others.slice(1)) : outcome;
  }

  published(): Record<string, any> {
    const { working } = this.group;

    return Object.fromEntries(
      working
        .all()
        .filter(isPublished)
        .map((flight) => [flight.flid, working.document(flight)]),
    );
  }

  /** As `1 upsert 2` or `1 delete 3 FDEL`. */
  said() {
    return this.notices.map(({ FLID, change, version, reason }) =>
      [FLID, change, version, reason].filter(Boolean).join(' '),
    );
  }
}
