import { bigint, customType, timestamp } from 'drizzle-orm/pg-core';

export const bytea = customType<{ data: Buffer }>({ dataType: () => 'bytea' });

export const big = (name: string): ReturnType<typeof bigint<string, 'number'>> => bigint(name, { mode: 'number' });

export const instant = (name: string): ReturnType<typeof timestamp<string, 'date'>> =>
  timestamp(name, { withTimezone: true, mode: 'date', precision: 3 });
