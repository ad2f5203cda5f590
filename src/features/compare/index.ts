/** Compares our flights with the legacy system's while both run, and keeps a tally of the differences. */
import { sql } from 'drizzle-orm';
import type { Routes } from '../../http/app.js';
import type { Feature, Uses } from '../feature.js';
import { compareCommand } from './command.js';

export type CompareServices = Uses<'settings' | 'zone' | 'postgres' | 'projection'>;

export const compare: Feature<CompareServices> = {
  commands: { 'Go live:': [compareCommand] },
  pages: ['/comparison'],
  prunes: [
    { table: 'legacy_difference', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`last_seen_at < ${limit}` },
  ],

  open: (services) => ({
    routes: async (): Promise<Routes> => ({ endpoints: (await import('./routes.js')).comparisonEndpoints(services) }),
  }),
};
