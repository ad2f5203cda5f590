/** The profile, and what it leaves unknown. */

import { z } from 'zod';
import { actorOf } from '../../http/callers.js';
import { adminView, type Endpoint, json, listLimit } from '../../http/endpoint.js';
import { HttpError } from '../../http/errors.js';
import { instant, wording } from '../../http/views.js';
import { verbatim } from '../../texts/words.js';
import type { ProfileServices } from './index.js';
import { loadProfileText, saveProfile } from './stores/profiles.js';
import { unmappedFields } from './stores/unmapped.js';
import { words } from './texts.js';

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

export const savedSchema = z.object({ number: z.int(), isNew: z.boolean(), changes: z.array(wording) });

function settingEndpoint({ postgres }: ProfileServices): Endpoint {
  return json({
    method: 'put',
    path: '/admin/api/profile',
    summary: 'Check a text, and make it the profile',
    needs: 'admin',
    body: z.strictObject({
      text: z.string().refine((text) => text.isWellFormed(), words('holds a character that is not text').encoded),
      seen: z.int().optional().describe("Refuse unless this is still the profile's number. With no profile it is 0."),
    }),
    maxBodyBytes: 1024 * 1024,
    answer: savedSchema,
    errors: ['TOO_LARGE', 'CONFLICT', 'DATABASE_UNAVAILABLE'],
    async handle({ text, seen }, request) {
      const { MOST_KIB, readProfileText } = await import('./stores/file.js');
      if (Buffer.byteLength(text) > MOST_KIB * 1024) {
        throw new HttpError('TOO_LARGE', words('{0} is larger than {1} KiB', words('the text'), MOST_KIB));
      }

      const { mistakes, ...file } = readProfileText(text);
      if (mistakes.length > 0) throw new HttpError('BAD_REQUEST', verbatim(mistakes.slice(0, 20)));

      const { number, isNew, changes } = await postgres.transaction((tx) =>
        saveProfile(tx, file, actorOf(request), seen),
      );
      return { number, isNew, changes };
    },
  });
}

export function profileEndpoints(services: ProfileServices): Endpoint[] {
  const { db } = services.postgres;
  const { profileCache } = services;

  return [
    settingEndpoint(services),
    json({
      method: 'get',
      needs: 'viewer',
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
