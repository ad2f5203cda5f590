/** One process's copy of the projection, with each flight's board row. Redis is asked only for what has changed. */

import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import pTimeout from 'p-timeout';
import type { BoardRow, Named } from '../../board-client/index.js';
import { PROJECTION } from '../../outputs/projection.js';
import type { FlightDocument } from '../../rules/contracts.js';
import { shared } from '../../runtime/loop.js';
import { namesOf } from '../../sis/categories.js';
import { deliveredThrough } from '../../stores/postgres/change-log.js';
import { type Db, rowOf, texts } from '../../stores/postgres/connection.js';
import { loadRecords } from '../../stores/postgres/reference.js';
import type { Edition, Projection } from '../../stores/projection.js';
import { type BoardNames, boardRowOf, NAMED_CATEGORIES, nameKey } from './rules/row.js';
import { isCurrentAt, keysOf, type RowKeys } from './rules/view.js';

/** One state of a flight. A change makes a new object, so two can be compared by identity. */
export interface LiveFlight {
  flid: string;
  documentJson: Buffer;
  row: BoardRow;
  rowJson: Buffer;
  keys: RowKeys;
  isCurrent: boolean;
}

/** A message, a name or the clock changed a flight. */
export interface LiveChange {
  flid: string;
  before: LiveFlight | undefined;
  after: LiveFlight | undefined;
}

export const documentOf = (json: Buffer): FlightDocument => JSON.parse(json.toString()) as FlightDocument;

const CHECK_EVERY_MS = 1000;
const LONGEST_WAIT_MS = 700;

/** A restore can set the projection's cursor back, so an older answer about it is not relied on. */
const CURSOR_TRUSTED_MS = 10_000;

/**
 * For a check in PostgreSQL, which boards must be able to do without. Its callers wait only briefly, and see no
 * failure. It does not run again while it is unanswered, nor right after a failure.
 */
function withBriefWait(check: () => Promise<void>): () => Promise<void> {
  let waiting: Promise<void> | undefined;

  return () => {
    if (waiting) return waiting;

    const checking = check();
    void checking.catch(() => sleep(CHECK_EVERY_MS)).then(() => (waiting = undefined));

    waiting = pTimeout(checking, { milliseconds: LONGEST_WAIT_MS }).catch(() => {});
    return waiting;
  };
}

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

/** The names that board rows take from the reference data. While PostgreSQL is away, it keeps the last ones. */
class NameCache {
  readonly #checkBriefly = withBriefWait(() => this.#check());
  #names: BoardNames = new Map();
  #fingerprint: string | undefined;
  #checkedAt = -Infinity;

  constructor(private readonly db: Db) {}

  /** It is the same map until a name changes. */
  async latest(): Promise<BoardNames> {
    await this.#checkBriefly();
    return this.#names;
  }

  async #check(): Promise<void> {
    if (performance.now() - this.#checkedAt < CHECK_EVERY_MS) return;
    this.#checkedAt = performance.now();

    const { fingerprint } = await rowOf<{ fingerprint: string }>(
      this.db,
      sql`select concat(count(*), ' ', sum(extract(epoch from updated_at))) as fingerprint
          from ref_master where category = any(${texts(NAMED_CATEGORIES)})`,
    );
    if (fingerprint === this.#fingerprint) return;

    const names = new Map<string, Named>();
    for (const category of NAMED_CATEGORIES) {
      for (const [code, fields] of await loadRecords(this.db, category)) {
        const { en = code, zh = code } = namesOf(category, fields);
        names.set(nameKey(category, code), { code, en, zh });
      }
    }
    this.#names = names;
    this.#fingerprint = fingerprint;
  }
}

export class LiveFlights {
  /** The flights show all that had reached the mailbox by this time. */
  asOf: number | null = null;
  names: BoardNames = new Map();

  /** Afterwards the flights are at least as new as Redis's were at the call. */
  readonly refresh: () => Promise<void> = shared(() => this.#fetch());

  readonly #nameCache: NameCache;
  readonly #cursor: ProjectionCursor;
  readonly #byFlid = new Map<string, LiveFlight>();
  readonly #listeners: ((changes: LiveChange[]) => void)[] = [];
  #sorted: LiveFlight[] | undefined;
  #edition: Edition | undefined;
  #clockLead = 0;

  constructor(
    private readonly projection: Projection,
    db: Db,
  ) {
    this.#nameCache = new NameCache(db);
    this.#cursor = new ProjectionCursor(db);
  }

  /** By PostgreSQL's clock, as last heard through Redis. */
  get now(): number {
    return Math.round(performance.now() + this.#clockLead);
  }

  /** By scheduled time. It is the same array until a flight changes. */
  all(): readonly LiveFlight[] {
    this.#sorted ??= [...this.#byFlid.values()].sort(
      (a, b) => a.keys.scheduledAt - b.keys.scheduledAt || (a.flid < b.flid ? -1 : 1),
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
  async refreshNames(): Promise<void> {
    const names = await this.#nameCache.latest();
    if (names === this.names) return;

    this.names = names;
    this.#replace(new Map(this.all().map(({ flid, documentJson }) => [flid, this.#flightOf(documentJson)])));
  }

  async #fetch(): Promise<void> {
    // The cursor is read first, so the present primary has at least that much.
    const shownThrough = await this.#cursor.latest();
    const { edition, documents, asOf, now } = await this.projection.since(this.#edition, shownThrough);
    const isRebuilt = edition.build !== this.#edition?.build;
    const next = new Map<string, LiveFlight | undefined>();
    this.#clockLead = now - performance.now();

    for (const flight of this.#byFlid.values()) {
      if (isRebuilt) next.set(flight.flid, undefined);
      else if (isCurrentAt(flight.keys, now) !== flight.isCurrent) {
        next.set(flight.flid, { ...flight, isCurrent: !flight.isCurrent });
      }
    }
    for (const [flid, json] of documents) next.set(flid, json ? this.#flightOf(Buffer.from(json)) : undefined);

    this.#edition = edition;
    this.asOf = asOf ?? this.asOf;
    this.#replace(next);
  }

  #flightOf(documentJson: Buffer): LiveFlight {
    const row = boardRowOf(documentOf(documentJson), this.names);
    const keys = keysOf(row);
    const rowJson = Buffer.from(JSON.stringify(row));

    return { flid: row.flid, documentJson, row, rowJson, keys, isCurrent: isCurrentAt(keys, this.now) };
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

  return a.isCurrent === b.isCurrent && a.rowJson.equals(b.rowJson) && a.documentJson.equals(b.documentJson);
}
