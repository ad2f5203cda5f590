/** Who this database is, and how far it has come in going live. */
import type { Db } from './connection.js';
import { site } from './schema/pipeline.js';

export type Site = typeof site.$inferSelect;

export async function loadSite(db: Db): Promise<Site> {
  const [row] = await db.select().from(site);
  if (!row) throw new Error('SITE is empty: the database was not made by `msgexchange migrate`');

  return row;
}
