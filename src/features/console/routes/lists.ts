/** The console's plain lists: reference data and operator actions. */
import { z } from 'zod';
import { adminView, type Endpoint, json, listLimit, typedText } from '../../../http/endpoint.js';
import { categorySchema } from '../../../http/routes/requests.js';
import { instant, wording } from '../../../http/views.js';
import { plainText } from '../../../rules/spelling.js';
import type { TagLabel } from '../../../texts/zh-tags.js';
import type { ConsoleServices } from '../index.js';
import { searchActions } from '../stores/actions.js';
import { categorySizes, searchRecords } from '../stores/lists.js';
import { RANGE_FIELDS, rangeOf } from '../typed-range.js';

export const categoriesSchema = z.array(
  z.object({ code: z.string(), label: z.string() as z.ZodType<TagLabel>, count: z.int() }),
);

export const recordsSchema = z.array(
  z.object({ category: z.string(), code: z.string(), fields: z.record(z.string(), z.unknown()), updatedAt: instant }),
);

export const actionsSchema = z.array(
  z.object({ id: z.int(), actor: wording, action: z.string(), detail: wording, at: instant }),
);

export function listEndpoints({ postgres: { db }, zone, installed }: ConsoleServices): Endpoint[] {
  const reading = { method: 'get', needs: 'viewer', errors: ['DATABASE_UNAVAILABLE'] } as const;

  return [
    json({
      ...reading,
      path: '/admin/api/actions',
      summary: 'Who did what, newest first',
      query: z
        .object({
          action: z.enum(Object.keys(installed.actions)),
          who: typedText.describe('The whole name of an account, a token or a system user'),
          text: typedText,
          ...RANGE_FIELDS,
        })
        .partial()
        .extend({ limit: listLimit }),
      answer: actionsSchema,
      handle: ({ action, who, text, limit, ...range }) =>
        searchActions(db, installed, { action, who, text, ...rangeOf(range, zone.name) }, limit),
    }),
    adminView('reference', 'The reference categories, with their sizes', categoriesSchema, () => categorySizes(db)),
    json({
      ...reading,
      path: '/admin/api/reference/:category',
      summary: 'The records of a category that contain a text',
      params: z.object({ category: categorySchema }),
      query: z.object({ text: typedText.optional(), limit: listLimit }),
      answer: recordsSchema,
      handle: ({ category, text = '', limit }) => searchRecords(db, category, plainText(text), limit),
    }),
  ];
}
