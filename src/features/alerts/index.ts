/** How the site is doing: one reading of its health, and the alerts, notifications, metrics and `status` that follow. */
import { sql } from 'drizzle-orm';
import type { Routes } from '../../http/app.js';
import type { Feature, Installed, Uses } from '../feature.js';
import { startMonitor } from './monitor.js';
import { MEASURED_ALERTS } from './rules/measured.js';
import { statusCommand } from './status-command.js';
import { ALERT_TEXTS } from './texts.js';

type Needs = Uses<'settings' | 'log' | 'zone' | 'mailbox' | 'postgres' | 'heartbeat' | 'projection'>;

export type AlertServices = Needs & { installed: Installed };

export const alerts: Feature<Needs> = {
  commands: { 'Operate it:': [statusCommand] },
  alerts: MEASURED_ALERTS,
  texts: ALERT_TEXTS,
  actions: { mute: { en: 'mute', zh: '静默' }, unmute: { en: 'unmute', zh: '取消静默' } },
  stored: { en: 'mutes', zh: '告警静默' },
  prunes: [
    { table: 'alert', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`resolved_at < ${limit} and recovery_sent` },
    { table: 'alert_mute', retention: 'LOG_RETENTION_MS', mayGo: (limit) => sql`until < ${limit}` },
  ],

  open: (services) => ({
    run: (installed) => startMonitor({ ...services, installed }),
    routes: async (installed): Promise<Routes> => (await import('./routes.js')).alertRoutes({ ...services, installed }),
  }),
};
