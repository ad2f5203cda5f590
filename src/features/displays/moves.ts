/** The places that flights have been moved from. A document does not say, so they are read from the trail. */
import { sql } from 'drizzle-orm';
import type { Changes } from '../../rules/flight.js';
import { withBriefWait } from '../../runtime/brief-wait.js';
import { type Db, epochMs, milliseconds, rowsOf, texts } from '../../stores/postgres/connection.js';
import { MOVES_KEPT_MS, type Move, movesIn, PLACES } from './rules/places.js';

const LISTS: readonly string[] = Object.values(PLACES).map(({ list }) => list);

/** `offset 0` makes the planner look each flight up in the index. */
async function loadMoves(db: Db, flids: readonly string[]): Promise<Map<string, Move[]>> {
  const entries = await rowsOf<{ flid: string; changes: Changes; at: number }>(
    db,
    sql`select flid, json_build_object(list, change) as changes, ${epochMs(sql`changed_at`)} as at
        from unnest(${texts(flids)}) as f(flid),
             lateral (select seq, changes, changed_at from flight_trail
                      where flid = f.flid and changed_at > now() - ${milliseconds(MOVES_KEPT_MS)} offset 0) as t,
             json_each(changes) as c(list, change)
        where list = any(${texts(LISTS)}) and json_typeof(change->0) = 'array' order by seq`,
  );
  const moves = new Map(flids.map((flid): [string, Move[]] => [flid, []]));

  for (const { flid, changes, at } of entries) moves.get(flid)?.push(...movesIn(changes, at));
  return moves;
}

/** Boards do not wait long for PostgreSQL. What it answers late is handed over at the next call. */
export class MoveFinder {
  readonly #loadBriefly = withBriefWait(() => this.#load());
  #wanted = new Set<string>();
  #found = new Map<string, Move[]>();

  constructor(private readonly db: Db) {}

  /** By `FLID`: the moves of these flights, and of any that an earlier call did not get. It never fails. */
  async find(flids: readonly string[]): Promise<Map<string, Move[]>> {
    for (const flid of flids) this.#wanted.add(flid);
    if (this.#wanted.size > 0) await this.#loadBriefly();

    const found = this.#found;
    this.#found = new Map();
    return found;
  }

  async #load(): Promise<void> {
    const flids = [...this.#wanted];
    this.#wanted = new Set();

    try {
      for (const [flid, moves] of await loadMoves(this.db, flids)) this.#found.set(flid, moves);
    } catch (error) {
      for (const flid of flids) this.#wanted.add(flid);
      throw error;
    }
  }
}
