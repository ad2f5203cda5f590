import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { type Db, MIGRATIONS_FOLDER, rowOf } from './connection.js';

export interface Installation {
  major: number;
  encoding: string;
  /** Migrations that the database has, and that this release has. */
  applied: number;
  known: number;
}

export async function installation(db: Db): Promise<Installation> {
  const { isMigrated, ...server } = await rowOf<{ major: number; encoding: string; isMigrated: boolean }>(
    db,
    sql`select current_setting('server_version_num')::int / 10000 as major,
               current_setting('server_encoding') as encoding,
               to_regclass('drizzle.__drizzle_migrations') is not null as "isMigrated"`,
  );
  const { count } = isMigrated
    ? await rowOf<{ count: number }>(db, sql`select count(*) from drizzle.__drizzle_migrations`)
    : { count: 0 };

  return { ...server, applied: count, known: readMigrationFiles({ migrationsFolder: MIGRATIONS_FOLDER }).length };
}
