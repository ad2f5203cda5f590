/** The open alerts, and muting them. */
import { z } from 'zod';
import { currentAlerts } from '../../../operations/status.js';
import { ALERT_KINDS, ALERTS } from '../../../rules/alerts.js';
import type { Services } from '../../../runtime/services.js';
import { activeMutes } from '../stores/alerts.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { operatorOf, type Web } from '../../../http/context.js';
import { adminView, type Endpoint, idSchema, json, sentence } from '../../../http/endpoint.js';
import { instant } from '../../../http/views.js';

const LONGEST_MUTE_MINUTES = 7 * 24 * 60;

export const alertKindSchema = z.enum(ALERT_KINDS);

export const alertSchema = z
  .object({
    id: z.int(),
    kind: alertKindSchema,
    title: z.string(),
    detail: z.string(),
    effect: z.string(),
    remedy: z.string(),
    openedAt: instant,
    mutedUntil: instant.nullable(),
  })
  .meta({ id: 'Alert' });

export const mutesSchema = z.array(
  z.object({ kind: alertKindSchema, until: instant, reason: z.string(), actor: z.string() }),
);

export async function listAlerts(services: Services): Promise<z.infer<typeof alertSchema>[]> {
  const [open, mutes] = await Promise.all([currentAlerts(services), activeMutes(services.postgres.db)]);

  return open.map(({ id, kind, detail, openedAt }) => {
    const { title, effect, remedy } = ALERTS[kind];
    const mutedUntil = mutes.find((mute) => mute.kind === kind)?.until ?? null;

    return { id, kind, title, detail, effect, remedy, openedAt, mutedUntil };
  });
}

export function alertEndpoints(web: Web): Endpoint[] {
  const { db } = web.postgres;
  const listMutes = async (): Promise<z.infer<typeof mutesSchema>> => mutesSchema.parse(await activeMutes(db));

  const ofOneKind = {
    path: '/admin/api/mutes/:kind',
    params: z.object({ kind: alertKindSchema }),
    answer: mutesSchema,
    errors: ['DATABASE_UNAVAILABLE'],
  } as const;

  return [
    adminView('alerts', 'The open alerts, newest first', z.array(alertSchema), () => listAlerts(web)),
    adminView('mutes', 'The kinds of alert that are muted', mutesSchema, listMutes),
    json({
      ...ofOneKind,
      method: 'put',
      summary: 'Mute a kind of alert, whether it is open or not, for up to a week',
      body: z.strictObject({ minutes: idSchema.max(LONGEST_MUTE_MINUTES), reason: sentence }),
      async handle({ kind, minutes, reason }, request) {
        await operatorOf(web, request).mute(kind, {
          until: new Date((await databaseNow(db)) + minutes * 60_000),
          reason,
        });
        return listMutes();
      },
    }),
    json({
      ...ofOneKind,
      method: 'delete',
      summary: 'End a mute',
      handle: ({ kind }, request) => operatorOf(web, request).mute(kind).then(listMutes),
    }),
  ];
}
