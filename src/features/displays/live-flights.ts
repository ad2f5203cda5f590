/** One process's copy of the projection, with each flight's board row. Redis is asked only for what has changed. */

import type { Heartbeat } from '../../board-client/index.js';
import { PROJECTION } from '../../outputs/projection.js';
import type { FlightDocument } from '../../rules/contracts.js';
import { withBriefWait } from '../../runtime/brief-wait.js';
import { shared } from '../../runtime/loop.js';
import type { AirportZone } from '../../sis/zone.js';
import { deliveredThrough } from '../../stores/postgres/change-log.js';
import type { Db } from '../../stores/postgres/connection.js';
import type { ProfileCache } from '../../stores/postgres/profiles.js';
import type { Edition, Projection } from '../../stores/projection.js';
import { LookupCache, NO_LOOKUPS } from './lookups.js';
import { MoveFinder } from './moves.js';
import { type BoardFlight, boardFlightOf } from './rules/board-flight.js';
import { Clock, overlapOf, type Period } from './rules/clock.js';
import { type Move, mayHaveMoved } from './rules/places.js';
import type { Lookups } from './rules/row.js';

/** One state of a flight. A change makes a new object, so two can be compared by identity. */
export interface LiveFlight extends BoardFlight {
  documentJson: Buffer;
  rowJson: Buffer;
  moves: readonly Move[];
}

/** A message, a name, the profile or the clock changed a flight. */
export interface LiveChange {
  flid: string;
  before: LiveFlight | undefined;
  after: LiveFlight | undefined;
}

export const documentOf = (json: Buffer): FlightDocument => JSON.parse(json.toString()) as FlightDocument;

/** A restore can set the projection's cursor back, so an older answer about it is not relied on. */
const CURSOR_TRUSTED_MS = 10_000;

/** How far the projection has come in the change log. After a failover, a former primary's hash ends before that. */
class ProjectionCursor {
  readonly #checkBriefly = withBriefWait(() => this.#check());
  #position = 0;
  #checkedAt = -Infinity;

  constructor(private readonly db: Db) {}

  /** It is 0 while PostgreSQL is away. */
  async latest(): Promise<number> {
    await this.#checkBriefly();
    return performance.now() - this.#checkedAt < CURSOR_TRUSTED_MS ? this.#position : 0;
  }

  async #check(): Promise<void> {
    this.#position = await deliveredThrough(this.db, PROJECTION);
    this.#checkedAt = performance.now();
  }
}

export class LiveFlights {
  /** The flights show all that had reached the mailbox by this time. */
  asOf: number | null = null;
  lookups: Lookups = NO_LOOKUPS;

  /** Afterwards the flights are at least as new as Redis's were at the call. */
  readonly refresh: () => Promise<void> = shared(() => this.#fetch());

  readonly #lookupCache: LookupCache;
  readonly #moveFinder: MoveFinder;
  readonly #cursor: ProjectionCursor;
  readonly #byFlid = new Map<string, LiveFlight>();
  readonly #listeners: ((changes: LiveChange[]) => void)[] = [];
  #sorted: LiveFlight[] | undefined;
  #edition: Edition | undefined;
  #clockLead = 0;
  /** While the time is within this period, the clock changes no flight. */
  #allHold: Period = { first: -Infinity, end: Infinity };

  constructor(
    private readonly projection: Projection,
    db: Db,
    profileCache: ProfileCache,
    private readonly zone: AirportZone,
  ) {
    this.#lookupCache = new LookupCache(db, profileCache);
    this.#moveFinder = new MoveFinder(db);
    this.#cursor = new ProjectionCursor(db);
  }

  /** By PostgreSQL's clock, as last heard through Redis. */
  get now(): number {
    return Math.round(performance.now() + this.#clockLead);
  }

  /** The age is given too, since a display's own clock may be wrong. */
  heartbeatOf(asOf: number | null): Heartbeat {
    if (asOf === null) return { asOf, ageMs: null };

    return { asOf: this.zone.isoOfInstant(asOf), ageMs: Math.abs(this.now - asOf) };
  }

  /** By scheduled time. It is the same array until a flight changes. */
  all(): readonly LiveFlight[] {
    this.#sorted ??= [...this.#byFlid.values()].sort(
      (a, b) => a.scheduledAt - b.scheduledAt || (a.flid < b.flid ? -1 : 1),
    );
    return this.#sorted;
  }

  get(flid: string): LiveFlight | undefined {
    return this.#byFlid.get(flid);
  }

  /** Of the rebuild that these flights come from. */
  get epoch(): string | undefined {
    return this.#edition?.build;
  }

  /** Listeners are called synchronously with the change, so a caller who has just read `all()` misses nothing. */
  onChange(listener: (changes: LiveChange[]) => void): void {
    this.#listeners.push(listener);
  }

  /** It never fails, and waits only briefly. */
  async refreshLookups(): Promise<void> {
    const lookups = await this.#lookupCache.latest();
    if (lookups === this.lookups) return;

    this.lookups = lookups;
    this.#replace(
      new Map(this.all().map(({ flid, documentJson, moves }) => [flid, this.#flightOf(documentJson, moves)])),
    );
  }

  async #fetch(): Promise<void> {
    // The cursor is read first, so the present primary has at least that much.
    const shownThrough = await this.#cursor.latest();
    const { edition, documents, asOf, now } = await this.projection.since(this.#edition, shownThrough);
    this.#clockLead = now - performance.now();

    const fetched = [...documents].flatMap(([flid, json]) =>
      json ? { flid, json: Buffer.from(json), document: JSON.parse(json) as FlightDocument } : [],
    );
    const moving = fetched.filter(({ flid, document }) => mayHaveMoved(this.get(flid)?.row, document));
    const found = await this.#moveFinder.find(moving.map(({ flid }) => flid));

    // Nothing is awaited from here on, so the lookups cannot change under these rows.
    const isRebuilt = edition.build !== this.#edition?.build;
    const next = new Map<string, LiveFlight | undefined>();
    const movesOf = (flid: string): readonly Move[] => found.get(flid) ?? this.get(flid)?.moves ?? [];

    for (const flid of [...found.keys(), ...this.#outdatedAt(now)]) {
      const known = this.get(flid);
      if (known && !documents.has(flid)) next.set(flid, this.#flightOf(known.documentJson, movesOf(flid)));
    }
    for (const flid of isRebuilt ? this.#byFlid.keys() : documents.keys()) next.set(flid, undefined);
    for (const { flid, json, document } of fetched) next.set(flid, this.#flightOf(json, movesOf(flid), document));

    this.#edition = edition;
    this.asOf = asOf ?? this.asOf;
    this.#replace(next);
  }

  /** The flights that the clock has changed. It looks through them only when there can be any. */
  #outdatedAt(now: number): string[] {
    const holdsNow = ({ first, end }: Period): boolean => first <= now && now < end;
    if (holdsNow(this.#allHold)) return [];

    const outdated: string[] = [];
    this.#allHold = { first: -Infinity, end: Infinity };

    for (const { flid, holds } of this.#byFlid.values()) {
      if (holdsNow(holds)) this.#allHold = overlapOf(this.#allHold, holds);
      else outdated.push(flid);
    }
    return outdated;
  }

  #flightOf(documentJson: Buffer, moves: readonly Move[], document = documentOf(documentJson)): LiveFlight {
    const flight = boardFlightOf(document, this.lookups, moves, new Clock(this.zone, this.now));
    this.#allHold = overlapOf(this.#allHold, flight.holds);

    // V8 gives each copy that a spread makes a shape of its own, and views then read the flights six times as slowly.
    return Object.assign(flight, { documentJson, rowJson: Buffer.from(JSON.stringify(flight.row)), moves });
  }

  #replace(next: ReadonlyMap<string, LiveFlight | undefined>): void {
    const changes: LiveChange[] = [];

    for (const [flid, after] of next) {
      const before = this.#byFlid.get(flid);
      if (isSame(before, after)) continue;

      changes.push({ flid, before, after });
      if (after) this.#byFlid.set(flid, after);
      else this.#byFlid.delete(flid);
    }
    if (changes.length === 0) return;

    this.#sorted = undefined;
    for (const listener of this.#listeners) listener(changes);
  }
}

function isSame(a: LiveFlight | undefined, b: LiveFlight | undefined): boolean {
  if (!a || !b) return a === b;

  return (
    a.holds.end === b.holds.end &&
    a.isCurrent === b.isCurrent &&
    a.moves === b.moves &&
    a.rowJson.equals(b.rowJson) &&
    a.documentJson.equals(b.documentJson)
  );
}
