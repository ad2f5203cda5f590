import type { $Type } from 'drizzle-orm';
import { bigint, customType, jsonb, timestamp } from 'drizzle-orm/pg-core';
import type { StoredWords } from '../../../texts/words.js';

export const bytea = customType<{ data: Buffer }>({ dataType: () => 'bytea' });

export const big = (name: string): ReturnType<typeof bigint<string, 'number'>> => bigint(name, { mode: 'number' });

export const instant = (name: string): ReturnType<typeof timestamp<string, 'date'>> =>
  timestamp(name, { withTimezone: true, mode: 'date', precision: 3 });

/** The key and the values of the sentence whose English is in the column `name`. Null in rows from earlier releases. */
export const wordsBeside = (name: string): $Type<ReturnType<typeof jsonb<string>>, StoredWords> =>
  jsonb(`${name}_words`).$type<StoredWords>();
