/** Who this database is, and how far it has come in going live. */
import { boolean, integer, pgTable, text, uuid } from 'drizzle-orm/pg-core';
import type { Phase } from '../../../rules/phase.js';
import { big, instant } from './columns.js';

/** It has one row. */
export const site = pgTable('site', {
  /** Redis keeps a copy, which tells whose namespace it is. */
  id: uuid('id').primaryKey().defaultRandom(),
  /** Null until a process has started on the database. */
  namespace: text('namespace'),
  isShadow: boolean('is_shadow').notNull().default(false),
  /** Rows up to here were read by a shadow, which did not mark them. */
  lastShadowSeq: big('last_shadow_seq').notNull().default(0),
  lastComparedAt: instant('last_compared_at'),

  /** Only `changePhase` writes these two. */
  phase: text('phase').$type<Phase>().notNull().default('new'),
  swapLacks: text('swap_lacks').array(),

  /** Until the swap, every new version is above this, since displays may hold versions that this database has lost. */
  versionFloor: integer('version_floor').notNull().default(0),
  /** Until the swap: the flights that displays may hold from us. Null if we have never published in this namespace. */
  publishedBefore: text('published_before').array(),
});
