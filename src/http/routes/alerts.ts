import { z } from 'zod';
import { currentAlerts } from '../../operations/status.js';
import { ALERTS } from '../../rules/alerts.js';
import type { Services } from '../../runtime/services.js';
import { type Endpoint, json } from '../endpoint.js';
import { instant } from '../views.js';

export const alertSchema = z
  .object({ id: z.int(), kind: z.enum(Object.keys(ALERTS)), title: z.string(), detail: z.string(), openedAt: instant })
  .meta({ id: 'Alert' });

export async function listAlerts(services: Services): Promise<z.infer<typeof alertSchema>[]> {
  const open = await currentAlerts(services);

  return open.map(({ id, kind, detail, openedAt }) => ({ id, kind, title: ALERTS[kind].title, detail, openedAt }));
}

export function alertsEndpoint(services: Services): Endpoint {
  return json({
    method: 'get',
    path: '/admin/api/alerts',
    summary: 'The open alerts, newest first',
    answer: z.array(alertSchema),
    errors: ['DATABASE_UNAVAILABLE'],
    handle: () => listAlerts(services),
  });
}
