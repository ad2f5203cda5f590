/**
 * Brings the schema up to date, in one transaction. It keeps Drizzle's journal, but does not use Drizzle's migrator: that
 * one says nothing while it works, and needs the right to create a schema even when there is nothing to do.
 */
import { fileURLToPath } from 'node:url';
import { sql } from 'drizzle-orm';
import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator';
import { WordedError, type Words, words } from '../../texts/words.js';
import { codeOf, isServersAnswer, Outage, within, withoutServer } from '../failure.js';
import { type Db, LOCKS, type Postgres, rowOf, rowsOf } from './connection.js';

const MIGRATIONS_FOLDER = fileURLToPath(new URL('../../../drizzle', import.meta.url));

const JOURNAL = sql.raw('drizzle.__drizzle_migrations');

const PATIENCE_MS = 6000;
const FIRST_REPORT_MS = 2000;
const REPORT_MS = 5000;

/** Read-only, shutting down, or in another session's way. */
const PASSING = /^(25006|57P0|40P01|55P03)/;

/**
 * Without this, the session of a process that was stopped would keep its locks until its statement ends, which behind a
 * backup can take hours. A server on Windows refuses the setting.
 */
const END_WITH_CLIENT = sql`do $$ begin set local client_connection_check_interval = 1000; exception when others then end $$`;

export const GRANT_JOURNAL: Words = words(
  'Have its owner run: GRANT USAGE ON SCHEMA drizzle TO our user, and GRANT SELECT ON drizzle.__drizzle_migrations likewise.',
);

export const SCHEMA_UNKNOWN: Words = words('we cannot tell whether PostgreSQL is up to date. {0}', GRANT_JOURNAL);

export const NEWER_SCHEMA: Words = words(
  'A later release has migrated this database. Run that release, or restore a backup from before the upgrade.',
);

/** By SQLSTATE. */
const FIXES: readonly [RegExp, Words][] = [
  [
    /^(42501|3F000)$/,
    words(
      'This user may not change the schema. Run msgexchange migrate with the DATABASE_URL of the user who owns the database and its tables.',
    ),
  ],
  [/^25006$/, words('Point DATABASE_URL at the writable primary.')],
  [/^28/, words('Correct the user and password in DATABASE_URL, and have pg_hba.conf admit this machine.')],
  [/^3D000$/, words('Correct the name in DATABASE_URL, or create the database with deploy/postgres-roles.sql.')],
  [/^53100$/, words("Free some of the server's disk. CHANGELOG.md says how much each upgrade needs.")],
  [/^53300$/, words('Stop our other processes, or raise the limit on connections.')],
  [/^(40P01|55P03|57014)$/, words('Stop our other processes and any backup, and run it again.')],
  [
    /^(42P07|42710|42701)$/,
    words(
      "The database has tables that the schema drizzle does not account for. If they are another program's, use an empty database. After a restore, restore that schema too.",
    ),
  ],
];

function fixFor(error: unknown): Words {
  const fix = FIXES.find(([codes]) => codes.test(codeOf(error) ?? ''))?.[1];
  if (fix) return fix;

  return error instanceof Outage
    ? words('Check that it is running, and check {0}.', words('DATABASE_URL and DATABASE_TLS'))
    : words("Run msgexchange doctor, and read the server's log. Then run it again.");
}

/** The transaction has not committed, so the database is as it was. */
export class MigrationRefused extends WordedError {
  /** The cause may end by itself, as an outage does. */
  readonly mayPass: boolean;

  constructor(reason: unknown, fix: Words = fixFor(reason)) {
    super(words('PostgreSQL was not migrated: {0}. {1}', withoutServer('postgres', reason), fix));

    this.mayPass = reason instanceof Error && (!isServersAnswer(reason) || PASSING.test(codeOf(reason) ?? ''));
  }
}

export interface Schema {
  /** Without the right to read the journal, we cannot tell what the database has. */
  state: 'current' | 'behind' | 'ahead' | 'unreadable';
  known: number;
  pending: MigrationMeta[];
}

export async function readSchema(db: Db): Promise<Schema> {
  const migrations = readMigrationFiles({ migrationsFolder: MIGRATIONS_FOLDER });
  const known = migrations.length;

  const [journal] = await rowsOf<{ mayRead: boolean }>(
    db,
    sql`select has_schema_privilege(n.oid, 'USAGE') and has_table_privilege(c.oid, 'SELECT') as "mayRead"
        from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where n.nspname = 'drizzle' and c.relname = '__drizzle_migrations'`,
  );
  if (!journal) return { state: 'behind', known, pending: migrations };
  if (!journal.mayRead) return { state: 'unreadable', known, pending: [] };

  const { last } = await rowOf<{ last: number }>(db, sql`select coalesce(max(created_at), 0) as last from ${JOURNAL}`);
  const pending = migrations.filter(({ folderMillis }) => folderMillis > last);
  if (pending.length > 0) return { state: 'behind', known, pending };

  return { state: last === migrations.at(-1)?.folderMillis ? 'current' : 'ahead', known, pending };
}

/** Says what a migration is doing, once it has taken long enough for someone to wonder. */
class Progress {
  step: Words = words('waiting for another migration to end');

  readonly #startedAt = performance.now();
  #timer: NodeJS.Timeout | undefined;

  /** `pid` is the migration's session, and `db` must be another one. */
  constructor(
    private readonly db: Db,
    private readonly pid: number,
    private readonly report: (progress: Words) => void,
  ) {
    this.#timer = setTimeout(() => void this.#reportNow(), FIRST_REPORT_MS);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #reportNow(): Promise<void> {
    const blockers = await within('postgres', FIRST_REPORT_MS, this.#blockers()).catch(() => []);
    if (!this.#timer) return;

    const seconds = Math.round((performance.now() - this.#startedAt) / 1000);
    this.report(words('migrating for {0} s: {1}', seconds, [this.step, ...blockers]));
    this.#timer = setTimeout(() => void this.#reportNow(), REPORT_MS);
  }

  async #blockers(): Promise<Words[]> {
    const sessions = await rowsOf<{ pid: number; who: string }>(
      this.db,
      sql`select pid, concat_ws(', ', usename, nullif(application_name, ''), host(client_addr)) as who
          from pg_stat_activity where pid = any(pg_blocking_pids(${this.pid})) order by pid limit 5`,
    );
    return sessions.map(({ pid, who }) => words('held up by a lock of session {0} ({1})', pid, who));
  }
}

async function applyPending(db: Db, progress: Progress): Promise<void> {
  await db.execute(sql`select pg_advisory_xact_lock(${LOCKS.migration}, 0)`);

  // Another process may have done the work while we waited.
  const { known, pending } = await readSchema(db);
  if (pending.length === known) {
    await db.execute(sql`
      create schema if not exists drizzle;
      create table if not exists ${JOURNAL} (id serial primary key, hash text not null, created_at bigint)`);
  }

  for (const [done, { sql: statements, hash, folderMillis }] of pending.entries()) {
    progress.step = words('step {0} of {1}', done + 1, pending.length);

    for (const statement of statements) await db.execute(sql.raw(statement));
    await db.execute(sql`insert into ${JOURNAL} (hash, created_at) values (${hash}, ${folderMillis})`);
  }
}

async function migrateIfBehind(db: Db, otherDb: Db, report: (progress: Words) => void): Promise<Schema['state']> {
  const { state } = await within('postgres', PATIENCE_MS, readSchema(db));
  if (state !== 'behind') return state;

  // A pooler may give each transaction another session, so the lock and the limits belong to the transaction.
  await db.execute(sql`begin isolation level read committed; set local statement_timeout = 0`);
  await db.execute(END_WITH_CLIENT);
  const { pid } = await rowOf<{ pid: number }>(db, sql`select pg_backend_pid() as pid`);

  const progress = new Progress(otherDb, pid, report);
  try {
    await applyPending(db, progress);
    await db.execute(sql`commit`);
    return 'current';
  } finally {
    progress.stop();
  }
}

/** Safe to run from several processes at once. It throws `MigrationRefused`, and only reads a schema that is current. */
export async function migrate(
  postgres: Postgres,
  report: (progress: Words) => void,
): Promise<'current' | 'unreadable'> {
  const state = await postgres
    .withoutDeadline((db) => migrateIfBehind(db, postgres.db, report))
    .catch((error: unknown) => Promise.reject(new MigrationRefused(error)));

  if (state === 'ahead') throw new MigrationRefused(words('it has migrations that this release lacks'), NEWER_SCHEMA);

  return state === 'unreadable' ? state : 'current';
}
