/** Managing accounts, for the commands and the console alike. Each change is recorded in its own transaction. */
import { count, eq, type SQL, sql } from 'drizzle-orm';
import type { AccountRole } from '../../../rules/needs.js';
import { Refusal } from '../../../rules/refusal.js';
import { type Actor, recordAction } from '../../../stores/postgres/actions.js';
import type { Db, Postgres } from '../../../stores/postgres/connection.js';
import { verbatim, type Words } from '../../../texts/words.js';
import { hashPassword } from '../secrets.js';
import { words } from '../texts.js';
import { forgetFailures } from './failures.js';
import { type Account, account } from './schema.js';
import { endSessionsOf } from './sessions.js';

export type AccountView = Pick<Account, 'name' | 'role' | 'createdAt' | 'signedInAt' | 'signedInFrom'> & {
  hasSecondFactor: boolean;
};

const named = (name: string): SQL => sql`lower(${account.name}) = lower(${name})`;

export async function findAccount(db: Db, name: string): Promise<Account | undefined> {
  return (await db.select().from(account).where(named(name)))[0];
}

export function listAccounts(db: Db): Promise<AccountView[]> {
  const { name, role, createdAt, signedInAt, signedInFrom, totpSecret } = account;
  const hasSecondFactor = sql<boolean>`${totpSecret} is not null`;

  return db.select({ name, role, hasSecondFactor, createdAt, signedInAt, signedInFrom }).from(account).orderBy(name);
}

export async function addAccount(
  postgres: Postgres,
  actor: Actor,
  { name, role, password }: { name: string; role: AccountRole; password: string },
): Promise<void> {
  const hash = await hashPassword(password);

  await postgres.transaction(async (tx) => {
    const { rowCount } = await tx.insert(account).values({ name, role, password: hash }).onConflictDoNothing();
    if (rowCount === 0) throw new Refusal('CONFLICT', words('there is an account {0} already', name));

    await forgetFailures(tx, name);
    await recordAction(tx, actor, 'add account', words('{0}: {1}', name, words('role {0}', words(role))));
  });
}

/**
 * Finds an account that is about to be changed or removed. The console may not take away its own last admin, but a
 * command may, since a command can also make the next.
 */
async function takeAccount(tx: Db, actor: Actor, name: string, mayStayAdmin: boolean): Promise<Account> {
  // Two admins may remove each other at the same moment.
  await tx.execute(sql`lock table ${account} in exclusive mode`);

  const found = await findAccount(tx, name);
  if (!found) throw new Refusal('NOT_FOUND', words('there is no {0}', words('account {0}', name)));
  if (found.role !== 'admin' || mayStayAdmin || actor.isCommand) return found;

  const [admins] = await tx.select({ count: count() }).from(account).where(eq(account.role, 'admin'));
  if (admins?.count === 1)
    throw new Refusal('CONFLICT', words('{0} is the only admin; make another first', found.name));

  return found;
}

export interface AccountChange {
  role?: AccountRole;
  password?: string;
  removeSecondFactor?: boolean;
}

/** It ends the account's sessions, and any wait after failed sign-ins. */
export async function changeAccount(
  postgres: Postgres,
  actor: Actor,
  name: string,
  change: AccountChange,
): Promise<void> {
  const { role, removeSecondFactor } = change;
  const password = change.password === undefined ? undefined : await hashPassword(change.password);

  if (!role && !password && !removeSecondFactor) throw new Refusal('BAD_REQUEST', words('say what to change'));

  await postgres.transaction(async (tx) => {
    const found = await takeAccount(tx, actor, name, !role || role === 'admin');
    const factor = removeSecondFactor ? { totpSecret: null, totpStep: null } : {};

    const changes: Words[] = [];
    if (role) changes.push(words('role {0}, was {1}', words(role), words(found.role)));
    if (password) changes.push(words('password reset'));
    if (removeSecondFactor) changes.push(words('second factor removed'));

    await tx
      .update(account)
      .set({ role, password, ...factor })
      .where(eq(account.name, found.name));
    await endSessionsOf(tx, found.name);
    await forgetFailures(tx, found.name);
    await recordAction(tx, actor, 'change account', words('{0}: {1}', found.name, changes));
  });
}

export function removeAccount(postgres: Postgres, actor: Actor, name: string): Promise<void> {
  return postgres.transaction(async (tx) => {
    const found = await takeAccount(tx, actor, name, false);

    await tx.delete(account).where(eq(account.name, found.name));
    await recordAction(tx, actor, 'remove account', verbatim(found.name));
  });
}
