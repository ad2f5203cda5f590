/** What an admin does with accounts and tokens. */
import { z } from 'zod';
import { actorOf } from '../../../http/callers.js';
import { type Endpoint, json } from '../../../http/endpoint.js';
import { instant } from '../../../http/views.js';
import type { Access } from '../index.js';
import { nameSchema, roleSchema, scopesSchema } from '../rules/typed.js';
import { newPassword } from '../secrets.js';
import { addAccount, changeAccount, listAccounts, removeAccount } from '../stores/accounts.js';
import { addToken, listTokens, removeToken } from '../stores/tokens.js';

export const accountsSchema = z.array(
  z.object({
    name: z.string(),
    role: roleSchema,
    hasSecondFactor: z.boolean(),
    createdAt: instant,
    signedInAt: instant.nullable(),
    signedInFrom: z.string().nullable(),
  }),
);

export const tokensSchema = z.array(
  z.object({
    name: z.string(),
    scopes: scopesSchema,
    createdAt: instant,
    usedAt: instant.nullable().describe('Up to half a minute behind. An open stream counts as use.'),
    usedFrom: z.string().nullable(),
  }),
);

export const madePasswordSchema = z.object({ password: z.string().nullable().describe('Shown only here') });
export const madeTokenSchema = z.object({ token: z.string().describe('Shown only here') });

const forAdmins = { needs: 'admin', errors: ['DATABASE_UNAVAILABLE'] } as const;
const mayConflict = { needs: 'admin', errors: ['CONFLICT', 'DATABASE_UNAVAILABLE'] } as const;
const params = z.object({ name: nameSchema });

export function accountEndpoints({ postgres, cache }: Access): Endpoint[] {
  const path = '/admin/api/accounts';

  return [
    json({
      ...forAdmins,
      method: 'get',
      path,
      summary: 'All accounts',
      answer: accountsSchema,
      handle: () => listAccounts(postgres.db),
    }),
    json({
      ...mayConflict,
      method: 'post',
      path,
      summary: 'Add an account, with a random password',
      body: z.strictObject({ name: nameSchema, role: roleSchema }),
      answer: madePasswordSchema,
      async handle({ name, role }, request) {
        const password = newPassword();

        await addAccount(postgres, actorOf(request), { name, role, password });
        return { password };
      },
    }),
    json({
      ...mayConflict,
      method: 'put',
      path: `${path}/:name`,
      summary: "Change an account's role, reset its password, or remove its second factor. Its sessions end.",
      params,
      body: z.strictObject({ role: roleSchema, resetPassword: z.boolean(), removeSecondFactor: z.boolean() }).partial(),
      answer: madePasswordSchema,
      async handle({ name, resetPassword, ...change }, request) {
        const password = resetPassword ? newPassword() : undefined;

        await changeAccount(postgres, actorOf(request), name, { ...change, password });
        await cache.refreshBriefly();
        return { password: password ?? null };
      },
    }),
    json({
      ...mayConflict,
      method: 'delete',
      path: `${path}/:name`,
      summary: 'Remove an account',
      params,
      answer: z.null(),
      async handle({ name }, request) {
        await removeAccount(postgres, actorOf(request), name);
        await cache.refreshBriefly();
        return null;
      },
    }),
  ];
}

export function tokenEndpoints({ postgres, cache }: Access): Endpoint[] {
  const path = '/admin/api/tokens';

  return [
    json({
      ...forAdmins,
      method: 'get',
      path,
      summary: 'All stored tokens',
      answer: tokensSchema,
      handle: () => listTokens(postgres.db),
    }),
    json({
      ...mayConflict,
      method: 'post',
      path,
      summary: 'Add a token',
      body: z.strictObject({ name: nameSchema, scopes: scopesSchema }),
      answer: madeTokenSchema,
      handle: async ({ name, scopes }, request) => ({
        token: await addToken(postgres, actorOf(request), name, scopes),
      }),
    }),
    json({
      ...forAdmins,
      method: 'delete',
      path: `${path}/:name`,
      summary: 'Remove a token, and end its streams',
      params,
      answer: z.null(),
      async handle({ name }, request) {
        await removeToken(postgres, actorOf(request), name);
        await cache.refreshBriefly();
        return null;
      },
    }),
  ];
}
