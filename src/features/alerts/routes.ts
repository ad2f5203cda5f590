/** The state of the pipeline, the open alerts, and muting them. */

import { z } from 'zod';
import type { Routes } from '../../http/app.js';
import { actorOf } from '../../http/callers.js';
import { adminView, type Endpoint, idSchema, json, sentence } from '../../http/endpoint.js';
import { instant, wording } from '../../http/views.js';
import { ruleOf } from '../../rules/alerts.js';
import { PHASES } from '../../rules/phase.js';
import { ROLES } from '../../rules/status.js';
import { shared } from '../../runtime/loop.js';
import { recordAction } from '../../stores/postgres/actions.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { recentThroughput } from '../../stores/postgres/counters.js';
import { restored, verbatim, type Words } from '../../texts/words.js';
import { type Health, openAlertsOf, readHealth, type StoredHealth } from './health.js';
import type { AlertServices } from './index.js';
import { metricsEndpoint } from './metrics.js';
import { type Evidence, VERDICTS, verdictOf } from './rules/verdict.js';
import { activeMutes, deleteMute, saveMute } from './stores/alerts.js';
import { words } from './texts.js';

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

function storedOf({ stored }: Health): StoredHealth {
  if (stored instanceof Error) throw stored;
  return stored;
}

function listAlerts({ installed }: AlertServices, health: Health): z.infer<typeof alertSchema>[] {
  const stored = storedOf(health);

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

function muteEndpoints({ postgres, zone, installed }: AlertServices): Endpoint[] {
  const listMutes = async (): Promise<z.infer<typeof mutesSchema>> =>
    mutesSchema.parse(
      (await activeMutes(postgres.db)).map((mute) => ({ ...mute, actor: restored(mute.actor, mute.actorWords) })),
    );

  const nameOf = (kind: string): Words => words('{0} ({1})', ruleOf(installed.alerts, kind).title, kind);

  const ofOneKind = {
    path: '/admin/api/mutes/:kind',
    needs: 'operator',
    params: z.object({ kind: z.enum(Object.keys(installed.alerts)) }),
    answer: mutesSchema,
    errors: ['DATABASE_UNAVAILABLE'],
  } as const;

  return [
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
          await saveMute(tx, {
            kind,
            until: new Date(until),
            reason,
            actor: actor.words.english,
            actorWords: actor.words.stored,
          });
          await recordAction(tx, actor, 'mute', words('{0} until {1}: "{2}"', nameOf(kind), localUntil, reason));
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
          await recordAction(tx, actorOf(request), 'unmute', nameOf(kind));
        });
        return listMutes();
      },
    }),
  ];
}

export const overviewSchema = z.object({
  asOf: instant.nullable().describe('Redis shows all that had reached the mailbox by this time'),
  dataAgeMs: z.number().nullable(),
  missingRoles: z.array(z.enum(ROLES)),
  isShadow: z.boolean(),
  isPaused: z.boolean(),
  phase: z.enum(PHASES).describe('How far the site has come in going live'),
  isCatchingUp: z.boolean().describe('Nothing is published until it has caught up with the mailbox'),
  stages: z.record(z.string(), z.object({ count: z.int(), oldestMs: z.number().nullable() }).nullable()),
  stageLabels: z.record(z.string(), wording),
  deadLetters: z.int(),
  hasSnapshot: z.boolean(),
  hasPoller: z.boolean(),
  silentMs: z.number().describe('Since the last message from the AODB'),
  alerts: z.array(alertSchema),
  throughput: z.array(z.object({ at: z.number(), perSecond: z.number(), delay: z.number().nullable() })),
});

const serversSchema = z.array(
  z.object({ server: z.string(), problem: wording.nullable(), alert: z.string().nullable() }),
);

export const verdictSchema = z.object({
  verdict: z
    .enum(VERDICTS)
    .describe('doubtful: current, but an alert touches the boards. stopped: the next change will not arrive.'),
  causes: z.array(z.string()).describe('Gravest first. Each is named like its alert, which may not have opened yet.'),
  asOf: instant.nullable(),
  ageMs: z.number().nullable(),
  servers: serversSchema,
});

/** The alerts whose causes the reading shows, whether they have opened yet or not. */
function causesSeenIn({ servers, stored }: Health): string[] {
  const down = servers.flatMap(({ alert }) => alert ?? []);

  // Without PostgreSQL no role can show that it runs, so none is blamed.
  if (stored instanceof Error) return [...down, 'DATABASE_UNAVAILABLE'];
  if (down.includes('DATABASE_UNAVAILABLE')) return down;

  const { missingRoles, isPaused } = stored.status;
  if (missingRoles.includes('poller')) down.push('POLLER_MISSING');
  if (missingRoles.includes('worker')) down.push('WORKER_MISSING');
  if (isPaused) down.push('PAUSED');
  return down;
}

function judge({ settings, installed }: AlertServices, health: Health): z.infer<typeof verdictSchema> {
  const { stored, servers, asOf, dataAgeMs: ageMs } = health;
  const { alerts = [], status, mayBeReset }: Partial<StoredHealth> = stored instanceof Error ? {} : stored;
  const evidence: Evidence = {
    ageMs,
    limitMs: settings.ALERT_AFTER_MS,
    seen: causesSeenIn(health),
    openAlerts: alerts.map(({ kind }) => kind),
    phase: status?.phase,
    mayBeReset,
  };

  return { ...verdictOf(evidence, installed.alerts), asOf, ageMs, servers };
}

async function overviewOf(services: AlertServices, health: Health): Promise<z.infer<typeof overviewSchema>> {
  return {
    ...storedOf(health).status,
    alerts: listAlerts(services, health),
    throughput: await recentThroughput(services.postgres.db),
  };
}

export function alertRoutes(services: AlertServices): Routes {
  // All callers share one reading at a time. It must answer while the console's connections are all in use.
  const onReserve: AlertServices = { ...services, postgres: services.postgres.reserve };
  const health = shared(() => readHealth(onReserve));

  // The Overview and the alerts come from PostgreSQL, so they do not wait for the other servers' probes.
  const database = services.installed.servers.filter(({ name }) => name === 'postgres');
  const storedHealth = shared(() => readHealth(onReserve, database));

  const verdict = adminView('verdict', 'Whether the boards are right, and if not, why', verdictSchema, async () =>
    judge(services, await health()),
  );
  const overview = adminView(
    'overview',
    'What waits at each stage, recent throughput, and the open alerts',
    overviewSchema,
    async () => overviewOf(services, await storedHealth()),
  );
  const servers = adminView(
    'servers',
    'Whether each server does our work',
    serversSchema,
    async () => (await health()).servers,
  );
  const alerts = adminView('alerts', 'The open alerts, newest first', z.array(alertSchema), async () =>
    listAlerts(services, await storedHealth()),
  );

  // The verdict and the servers answer without PostgreSQL, so they list no errors.
  return {
    endpoints: [
      metricsEndpoint(onReserve, health),
      { ...verdict, isUrgent: true, errors: [] },
      overview,
      { ...servers, errors: [] },
      alerts,
      ...muteEndpoints(services),
    ],
  };
}
