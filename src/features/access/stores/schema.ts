import { sql } from 'drizzle-orm';
import { integer, jsonb, pgTable, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { AccountRole, Scope } from '../../../rules/needs.js';
import { big, instant } from '../../../stores/postgres/schema/columns.js';
import type { PasswordHash } from '../secrets.js';

export const account = pgTable(
  'account',
  {
    name: text('name').primaryKey(),
    role: text('role').$type<AccountRole>().notNull(),
    password: jsonb('password').$type<PasswordHash>().notNull(),
    totpSecret: text('totp_secret'),
    /** Of the last code that was accepted. */
    totpStep: big('totp_step'),
    createdAt: instant('created_at').notNull().defaultNow(),
    signedInAt: instant('signed_in_at'),
    signedInFrom: text('signed_in_from'),
  },
  (table) => [uniqueIndex('account_in_any_case').on(sql`lower(${table.name})`)],
);

export type Account = typeof account.$inferSelect;

export const accountSession = pgTable('account_session', {
  digest: text('digest').primaryKey(),
  account: text('account')
    .notNull()
    .references(() => account.name, { onDelete: 'cascade' }),
  expiresAt: instant('expires_at').notNull(),
});

/** Sessions that were signed out of. One of `ADMIN_PASSWORD` has no row that could be deleted. */
export const endedSession = pgTable('ended_session', {
  digest: text('digest').primaryKey(),
  expiresAt: instant('expires_at').notNull(),
});

/** Failed sign-ins in a row. Names without an account count too, or the wait would tell which names have one. */
export const signInFailure = pgTable('sign_in_failure', {
  /** A digest, since people type passwords into the name's field. */
  subject: text('subject').primaryKey(),
  count: integer('count').notNull(),
  at: instant('at').notNull().defaultNow(),
});

export const accessToken = pgTable(
  'access_token',
  {
    digest: text('digest').primaryKey(),
    name: text('name').notNull(),
    scopes: text('scopes').array().$type<Scope[]>().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
    usedAt: instant('used_at'),
    usedFrom: text('used_from'),
  },
  (table) => [uniqueIndex('access_token_in_any_case').on(sql`lower(${table.name})`)],
);
