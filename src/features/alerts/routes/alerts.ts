/** The open alerts, and muting them. */
import { z } from 'zod';
import { actorOf, adminView, type Endpoint, idSchema, json, sentence } from '../../../http/endpoint.js';
import { instant, wording } from '../../../http/views.js';
import { ruleOf } from '../../../rules/alerts.js';
import { recordAction } from '../../../stores/postgres/actions.js';
import { databaseNow } from '../../../stores/postgres/connection.js';
import { restored, verbatim } from '../../../texts/words.js';
import { type Health, openAlertsOf } from '../health.js';
import type { AlertServices } from '../index.js';
import { activeMutes, deleteMute, saveMute } from '../stores/alerts.js';
import { words } from '../texts.js';

const LONGEST_MUTE_MINUTES = 7 * 24 * 60;

export const alertSchema = z
  .object({
    id: z.int(),
    kind: z.string(),
    title: wording,
    detail: wording,
    effect: wording,
    remedy: wording,
    openedAt: instant,
    mutedUntil: instant.nullable(),
  })
  .meta({ id: 'Alert' });

export const mutesSchema = z.array(z.object({ kind: z.string(), until: instant, reason: z.string(), actor: wording }));

export function listAlerts({ installed }: AlertServices, health: Health): z.infer<typeof alertSchema>[] {
  const { stored } = health;
  if (stored instanceof Error) throw stored;

  return openAlertsOf(health, stored).map(({ id, kind, detail, openedAt }) => {
    const { title, effect, remedy } = ruleOf(installed.alerts, kind);
    const mutedUntil = stored.mutes.find((mute) => mute.kind === kind)?.until ?? null;

    return {
      id,
      kind,
      title: verbatim(title),
      detail,
      effect: verbatim(effect),
      remedy: verbatim(remedy),
      openedAt,
      mutedUntil,
    };
  });
}

export function alertEndpoints(services: AlertServices, health: () => Promise<Health>): Endpoint[] {
  const { postgres, zone, installed } = services;
  const listMutes = async (): Promise<z.infer<typeof mutesSchema>> =>
    mutesSchema.parse(
      (await activeMutes(postgres.db)).map((mute) => ({ ...mute, actor: restored(mute.actor, mute.actorWords) })),
    );

  const ofOneKind = {
    path: '/admin/api/mutes/:kind',
    params: z.object({ kind: z.enum(Object.keys(installed.alerts)) }),
    answer: mutesSchema,
    errors: ['DATABASE_UNAVAILABLE'],
  } as const;

  return [
    adminView('alerts', 'The open alerts, newest first', z.array(alertSchema), async () =>
      listAlerts(services, await health()),
    ),
    adminView('mutes', 'The kinds of alert that are muted', mutesSchema, listMutes),
    json({
      ...ofOneKind,
      method: 'put',
      summary: 'Mute a kind of alert, whether it is open or not, for up to a week',
      body: z.strictObject({ minutes: idSchema.max(LONGEST_MUTE_MINUTES), reason: sentence }),
      async handle({ kind, minutes, reason }, request) {
        const actor = actorOf(request);
        const until = (await databaseNow(postgres.db)) + minutes * 60_000;
        const localUntil = zone.localOfInstant(until).replace('T', ' ');

        await postgres.transaction(async (tx) => {
          await saveMute(tx, { kind, until: new Date(until), reason, actor: actor.english, actorWords: actor.stored });
          await recordAction(tx, actor, 'mute', words('{0} until {1}: "{2}"', kind, localUntil, reason));
        });
        return listMutes();
      },
    }),
    json({
      ...ofOneKind,
      method: 'delete',
      summary: 'End a mute',
      async handle({ kind }, request) {
        await postgres.transaction(async (tx) => {
          await deleteMute(tx, kind);
          await recordAction(tx, actorOf(request), 'unmute', verbatim(kind));
        });
        return listMutes();
      },
    }),
  ];
}
