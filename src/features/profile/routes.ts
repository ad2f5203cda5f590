/** The profile, and what it leaves unknown. */
import { z } from 'zod';
import { adminView, type Endpoint, json, listLimit } from '../../http/endpoint.js';
import { instant, wording } from '../../http/views.js';
import type { ProfileServices } from './index.js';
import { loadProfileText } from './stores/profiles.js';
import { unmappedFields } from './stores/unmapped.js';

export const unmappedSchema = z.array(
  z.object({
    path: z.string(),
    count: z.int(),
    sample: wording,
    lines: z.string().nullable().describe('The lines of a profile that would declare it, or else ignore it'),
    lastSeq: z.int(),
    mailboxId: z.int().nullable(),
    firstSeenAt: instant,
    lastSeenAt: instant,
  }),
);

export const profileSchema = z.object({ number: z.int(), text: z.string(), setAt: instant }).nullable();

export function profileEndpoints({ postgres: { db }, profileCache }: ProfileServices): Endpoint[] {
  return [
    json({
      method: 'get',
      path: '/admin/api/unmapped',
      summary: 'Tags, attributes and types of message that we have no place for, and unreadable values',
      query: z.object({ limit: listLimit }),
      answer: unmappedSchema,
      errors: ['DATABASE_UNAVAILABLE'],
      async handle({ limit }) {
        const [rows, { tags }] = [await unmappedFields(db, limit), await profileCache.present(db)];
        const { linesForRows } = await import('./rules/draft.js');
        const lines = linesForRows(rows, tags);

        return rows.map(({ form, ...row }) => ({ ...row, lines: lines.get(row.path) ?? null }));
      },
    }),
    adminView(
      'profile',
      "The site's profile, if it has one",
      profileSchema,
      async () => (await loadProfileText(db)) ?? null,
    ),
  ];
}
