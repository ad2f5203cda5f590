/** The site's profile of its AODB, the reference data, and our requests for it and for schedules. */

import { sql } from 'drizzle-orm';
import {
  bigserial,
  boolean,
  index,
  integer,
  json,
  jsonb,
  pgSequence,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core';
import type { StoredProfile } from '../../../rules/profile.js';
import { MAX_SEQN, type RequestState, type RequestType, type WriteState } from '../../../rules/request.js';
import type { ReferenceFields } from '../../../sis/reference.js';
import { big, instant, wordsBeside } from './columns.js';

/** Only `text` is YAML. So no worker parses it, and no later check of a file can refuse a stored profile. */
export const siteProfile = pgTable('site_profile', {
  number: integer('number').primaryKey(),
  id: uuid('id').notNull().defaultRandom(),
  text: text('text').notNull(),
  terms: json('terms').$type<StoredProfile['terms']>().notNull(),
  changedIn: json('changed_in').$type<StoredProfile['changedIn']>().notNull(),
  setAt: instant('set_at').notNull().defaultNow(),
});

export const refMaster = pgTable(
  'ref_master',
  {
    category: text('category').notNull(),
    code: text('code').notNull(),
    fields: jsonb('fields').$type<ReferenceFields>().notNull(),
    updatedAt: instant('updated_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.category, table.code] })],
);

export const requestSeqn = pgSequence('request_seqn', { minValue: 1, maxValue: MAX_SEQN, cycle: true });

export const reqTrack = pgTable(
  'req_track',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    type: text('type').$type<RequestType>().notNull(),
    subtype: text('subtype').notNull(),
    state: text('state').$type<RequestState>().notNull().default('queued'),
    inFlight: boolean('in_flight').notNull().default(false),
    attempt: integer('attempt').notNull().default(1),
    notBefore: instant('not_before').notNull().defaultNow(),
    seqn: integer('seqn'),
    xml: text('xml'),
    afterSeq: big('after_seq'),
    afterOutId: big('after_out_id'),
    deadline: instant('deadline'),
    deadlineSeq: big('deadline_seq'),
    write: text('write_state').$type<WriteState>(),
    detail: text('detail'),
    detailWords: wordsBeside('detail'),
    endedBySeq: big('ended_by_seq'),
    createdAt: instant('created_at').notNull().defaultNow(),
    updatedAt: instant('updated_at').notNull().defaultNow(),
  },
  (table) => [
    uniqueIndex('req_track_one_in_flight').on(table.type).where(sql`${table.inFlight}`),
    index('req_track_open').on(table.id).where(sql`${table.inFlight} or ${table.state} = 'queued'`),
  ],
);
