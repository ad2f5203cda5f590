/** Managing tokens, and noting their use. */
import { sql } from 'drizzle-orm';
import type { Scope } from '../../../rules/needs.js';
import { Refusal } from '../../../rules/refusal.js';
import { type Actor, recordAction } from '../../../stores/postgres/actions.js';
import { asJson, type Db, type Postgres } from '../../../stores/postgres/connection.js';
import { verbatim } from '../../../texts/words.js';
import { digestOf, newToken } from '../secrets.js';
import { words } from '../texts.js';
import { accessToken } from './schema.js';

export type TokenView = Omit<typeof accessToken.$inferSelect, 'digest'>;

export function listTokens(db: Db): Promise<TokenView[]> {
  const { name, scopes, createdAt, usedAt, usedFrom } = accessToken;

  return db.select({ name, scopes, createdAt, usedAt, usedFrom }).from(accessToken).orderBy(name);
}

/** Returns the token, which is not stored. */
export function addToken(postgres: Postgres, actor: Actor, name: string, scopes: Scope[]): Promise<string> {
  const token = newToken();
  const row = { digest: digestOf(token), name, scopes };

  return postgres.transaction(async (tx) => {
    const { rowCount } = await tx.insert(accessToken).values(row).onConflictDoNothing();
    if (rowCount === 0) {
      throw new Refusal('CONFLICT', words('there is a token {0} already; give its successor another name', name));
    }
    await recordAction(tx, actor, 'add token', words('{0}: {1}', name, scopes.join(', ')));
    return token;
  });
}

export function removeToken(postgres: Postgres, actor: Actor, name: string): Promise<void> {
  return postgres.transaction(async (tx) => {
    const [removed] = await tx.delete(accessToken).where(sql`lower(${accessToken.name}) = lower(${name})`).returning();
    if (!removed) throw new Refusal('NOT_FOUND', words('there is no {0}', words('token {0}', name)));

    await recordAction(tx, actor, 'remove token', verbatim(removed.name));
  });
}

export interface TokenUse {
  digest: string;
  address: string;
  agoMs: number;
}

/** Rows are locked in order, since another web process may be noting the same tokens. */
export async function saveTokenUses(db: Db, uses: readonly TokenUse[]): Promise<void> {
  await db.execute(sql`
    with used as (
      select digest, address, now() - "agoMs" * interval '1 millisecond' as at
      from access_token join json_to_recordset(${asJson(uses)}) as use (digest text, address text, "agoMs" float8) using (digest)
      order by digest for update of access_token
    )
    update access_token set used_at = used.at, used_from = used.address
    from used where used.digest = access_token.digest and (used_at between used.at and now()) is not true`);
}
