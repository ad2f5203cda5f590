/** The codes that this airport is known to have. */
import { inArray } from 'drizzle-orm';
import type { BoardRow } from '../../../board-client/index.js';
import type { Db } from '../../../stores/postgres/connection.js';
import { refMaster } from '../../../stores/postgres/schema/aodb.js';
import type { LiveFlights } from '../../displays/live-flights.js';
import { CATEGORY_OF, KnownCodes, type ListedFilter, type SiteCodes } from '../rules/codes.js';

export async function loadSiteCodes(db: Db, liveFlights: LiveFlights): Promise<SiteCodes> {
  const records = await db
    .select({ category: refMaster.category, code: refMaster.code })
    .from(refMaster)
    .where(inArray(refMaster.category, Object.values(CATEGORY_OF)));

  const known = (filter: ListedFilter, usedBy: (row: BoardRow) => string | string[]): KnownCodes =>
    new KnownCodes(
      records.filter(({ category }) => category === CATEGORY_OF[filter]).map(({ code }) => code),
      liveFlights.all().flatMap(({ row }) => usedBy(row)),
    );

  return {
    terminal: known('terminal', ({ terminal }) => terminal ?? []),
    gate: known('gate', ({ gates }) => gates),
    counter: known('counter', ({ counters }) => counters),
    carousel: known('carousel', ({ carousels }) => carousels),
    airline: known('airline', ({ airline }) => airline.code),
  };
}
