/** The site's profile: its file, its commands, and the console's page of what it leaves unknown. */
import type { Routes } from '../../http/app.js';
import type { Feature, Uses } from '../feature.js';
import { profileCommand } from './command.js';
import { PROFILE_TEXTS } from './texts.js';

export type ProfileServices = Uses<'log' | 'postgres' | 'profileCache'>;

export const profile: Feature<ProfileServices> = {
  commands: { 'Go live:': [profileCommand] },
  texts: PROFILE_TEXTS,
  actions: { profile: { en: 'set the profile', zh: '设置站点配置' } },
  stored: { en: "the site's profile", zh: '站点配置' },
  pages: ['/unmapped'],

  open: (services) => ({
    routes: async (): Promise<Routes> => ({ endpoints: (await import('./routes.js')).profileEndpoints(services) }),
  }),
};
