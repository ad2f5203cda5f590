/** Who is calling: people with accounts and roles, programs with tokens and scopes, and the credentials in the settings. */

import { sql } from 'drizzle-orm';
import { hasAged } from '../../stores/postgres/connection.js';
import type { Feature, Uses } from '../feature.js';
import { tokenCommand, userCommand } from './commands.js';
import type { CredentialCache } from './credential-cache.js';
import type { Guessing } from './guessing.js';
import { FAILURES_COUNT_FOR_MS } from './rules/guesses.js';
import type { Sessions } from './sessions.js';
import { ACCESS_TEXTS } from './texts.js';
import type { TokenUses } from './token-uses.js';

export type AccessServices = Uses<'settings' | 'log' | 'zone' | 'postgres' | 'signals'>;

/** With what one web process keeps about its callers. */
export interface Access extends AccessServices {
  cache: CredentialCache;
  sessions: Sessions;
  guessing: Guessing;
  tokenUses: TokenUses;
}

export const access: Feature<AccessServices> = {
  commands: { 'Operate it:': [userCommand, tokenCommand] },
  texts: ACCESS_TEXTS,
  actions: {
    'sign in': { en: 'sign in', zh: '登录' },
    'failed sign-in': { en: 'failed sign-in', zh: '登录失败' },
    'sign out': { en: 'sign out', zh: '退出登录' },
    'add account': { en: 'add account', zh: '添加账号' },
    'change account': { en: 'change account', zh: '修改账号' },
    'remove account': { en: 'remove account', zh: '删除账号' },
    'add token': { en: 'add token', zh: '添加令牌' },
    'remove token': { en: 'remove token', zh: '删除令牌' },
  },
  stored: { en: 'accounts, passwords and tokens', zh: '账号、密码和令牌' },
  pages: ['/access', '/account'],
  prunes: [
    { table: 'account_session', retention: 'LOG_RETENTION_MS', mayGo: () => sql`expires_at < now()` },
    { table: 'ended_session', retention: 'LOG_RETENTION_MS', mayGo: () => sql`expires_at < now()` },
    {
      table: 'sign_in_failure',
      retention: 'LOG_RETENTION_MS',
      mayGo: () => hasAged(sql`at`, FAILURES_COUNT_FOR_MS),
    },
  ],
  redis: { keys: [], signals: ['signed-out'] },

  open: (services) => ({ routes: async () => (await import('./routes/index.js')).accessRoutes(services) }),
};
