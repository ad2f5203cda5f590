/** Starting and ending sessions, and reading everything by which a web process knows its callers. */
import { and, eq, sql } from 'drizzle-orm';
import type { Grant } from '../../../rules/needs.js';
import { type Db, epochMs, milliseconds, rowOf, texts } from '../../../stores/postgres/connection.js';
import type { Stored } from '../rules/admission.js';
import { type Account, account, accountSession } from './schema.js';

/** Past this, an account's oldest sessions end. A script that signs in for each call cannot fill the web's memory. */
const MOST_SESSIONS = 100;

export type OwnChange = Partial<Pick<Account, 'password' | 'totpSecret' | 'totpStep' | 'signedInAt' | 'signedInFrom'>>;

/** False if its password or its second factor has changed since it was checked, or another sign-in has used the code. */
export async function updateIfUnchanged(tx: Db, checked: Account, change: OwnChange): Promise<boolean> {
  const isUnchanged = and(
    eq(account.name, checked.name),
    eq(account.password, checked.password),
    sql`${account.totpSecret} is not distinct from ${checked.totpSecret}`,
    sql`${account.totpStep} is not distinct from ${checked.totpStep}`,
  );
  const { rowCount } = await tx.update(account).set(change).where(isUnchanged);

  return rowCount === 1;
}

export async function endSessionsOf(tx: Db, name: string): Promise<void> {
  await tx.delete(accountSession).where(eq(accountSession.account, name));
}

export async function startSession(tx: Db, name: string, digest: string, lastsMs: number): Promise<void> {
  await tx.execute(sql`
    with oldest as (
      delete from account_session where digest in (
        select digest from account_session where account = ${name} order by expires_at desc offset ${MOST_SESSIONS - 1})
    )
    insert into account_session (digest, account, expires_at) values (${digest}, ${name}, now() + ${milliseconds(lastsMs)})`);
}

export async function saveEndedSessions(db: Db, digests: Iterable<string>, lastsMs: number): Promise<void> {
  const all = texts(digests);

  await db.execute(sql`
    with gone as (delete from account_session where digest = any(${all}))
    insert into ended_session (digest, expires_at) select unnest(${all}), now() + ${milliseconds(lastsMs)}
    on conflict do nothing`);
}

export interface StoredCredential {
  kind: 'token' | 'session';
  digest: string;
  name: string;
  grants: Grant[];
  /** Null for a token. */
  leftMs: number | null;
}

export interface StoredCredentials {
  credentials: StoredCredential[];
  endedSessions: string[];
  /** For each account, the address of its last sign-in. */
  addresses: (string | null)[];
  hasAccountCalledAdmin: boolean;
}

/**
 * `found` is null if the fingerprint is still `known`. It is one statement, so that the fingerprint is that of the very
 * rows that come with it.
 */
export function loadCredentials(
  db: Db,
  needsSecondFactor: boolean,
  known: string,
): Promise<{ fingerprint: string; found: StoredCredentials | null }> {
  return rowOf(
    db,
    sql`with credential as (
          select 'token' as kind, digest, name, scopes as grants, null::timestamptz as expires_at from access_token
          union all
          select 'session', digest, name, array[role], expires_at
          from account_session join account on name = account
          where expires_at > now() and (totp_secret is not null or not ${needsSecondFactor})
        ), other as (
          select array(select digest from ended_session where expires_at > now() order by 1) as ended,
                 array(select signed_in_from from account order by 1) as addresses,
                 exists (select from account where lower(name) = 'admin') as has_admin
        ), summed as (
          select encode(sha256(convert_to(concat(
            (select string_agg(credential::text, '' order by digest collate "C") from credential), other), 'UTF8')), 'hex') as fingerprint
          from other
        )
        select fingerprint, case when fingerprint <> ${known} then json_build_object(
          'credentials', (select coalesce(json_agg(each), '[]') from (
            select kind, digest, name, grants, ${epochMs(sql`(expires_at - now())`)} as "leftMs" from credential) as each),
          'endedSessions', ended, 'addresses', addresses, 'hasAccountCalledAdmin', has_admin) end as found
        from summed, other`,
  );
}

export function countStored(db: Db): Promise<Stored> {
  return rowOf(
    db,
    sql`select (select count(*) from account) as accounts, (select count(*) from access_token) as tokens`,
  );
}
