/** The screens' routes: looking at screens, and the description of their protocol. */
import { z } from 'zod';
import type { BoardRow } from '../../../board-client/index.js';
import type { Routes } from '../../../http/app.js';
import type { Channel } from '../../../http/descriptions.js';
import { type Endpoint, found, json, listLimit, typedText } from '../../../http/endpoint.js';
import { instant, wording } from '../../../http/views.js';
import { refreshFlights } from '../../displays/routes.js';
import { boardRowSchema, heartbeatSchema } from '../../displays/rules/row.js';
import type { ScreenServices } from '../index.js';
import { type CheckedScreen, checkScreens } from '../overview.js';
import { codeFaultIn, type SiteCodes } from '../rules/codes.js';
import { differencesOf, type RowField } from '../rules/differences.js';
import { SCREEN_STATES, type ScreenState } from '../rules/presence.js';
import { COMMAND_STATES, COMMAND_TYPES, commandPayloadSchema, REPORT_SCHEMAS } from '../rules/protocol.js';
import { screenViewSchema } from '../rules/screen.js';
import { ScreenSearch } from '../rules/search.js';
import { loadSiteCodes } from '../stores/codes.js';
import { commandsOf, runningNotices } from '../stores/history.js';
import { errorsOf } from '../stores/register.js';
import { words } from '../texts.js';
import { findScreens, SCREEN_PATH, screenActionEndpoints, screenParams } from './actions.js';
import { assignmentEndpoints } from './assignments.js';
import { deviceRoutes } from './devices.js';

const FLIGHTS_IN_BRIEF = 3;

const screenSchema = z.object({
  deviceNo: z.string(),
  group: z.string().nullable(),
  view: screenViewSchema.nullable(),
  viewFault: wording.nullable().describe('A code of its view that the airport does not have'),
  state: z.enum(SCREEN_STATES),
  isOnline: z.boolean(),
  via: z.enum(['mqtt', 'http']).nullable().describe('The transport on which it was last heard'),
  isStale: z.boolean().describe('A command has failed, and it has not confirmed current content since'),
  silentMs: z.number().nullable(),
  expected: z.array(boardRowSchema).nullable().describe('What it should show'),
  confirmed: z.array(boardRowSchema).nullable().describe('What it last said that it shows'),
  confirmedAt: instant.nullable(),
});

const briefRows = z.array(boardRowSchema.pick({ flid: true, flight: true, status: true })).nullable();

const differenceSchema = z.object({
  flid: z.string(),
  flight: z.string(),
  kind: z.enum(['missing', 'extra', 'changed']).describe('Not confirmed, no longer to be shown, or with other values'),
  fields: z.array(boardRowSchema.omit({ flid: true, version: true }).keyof() satisfies z.ZodType<RowField>),
});

const briefSchema = screenSchema.extend({
  expected: briefRows,
  confirmed: briefRows,
  differences: z.array(differenceSchema).describe('The first flights in which the two differ'),
  totals: z.object({ expected: z.int(), confirmed: z.int(), differences: z.int() }).describe('Of those three lists'),
});

export const screenListSchema = z.object({
  isDriven: z.boolean().describe('False in a shadow'),
  notices: z
    .array(z.object({ noticeId: z.uuid(), text: z.string(), until: instant, screens: z.int(), confirmed: z.int() }))
    .describe('Those that are running, each with how many screens have it and how many of them confirmed it'),
  counts: z.record(z.enum(SCREEN_STATES), z.int()),
  groups: z.array(z.string()),
  withViewFault: z.array(z.string()).describe('The deviceNo of each screen that has a viewFault'),
  total: z.int().describe('How many match'),
  screens: z.array(briefSchema),
});

export const screenPageSchema = screenSchema.extend({
  status: z.string().nullable().describe('Its latest status, as it sent it'),
  data: z.string().nullable(),
  errors: z.array(z.object({ code: z.string(), message: z.string().nullable(), count: z.int(), lastAt: instant })),
});

export const commandSchema = z.object({
  commandId: z.uuid(),
  sequence: z.int(),
  type: z.enum(COMMAND_TYPES),
  state: z.enum(COMMAND_STATES),
  attempts: z.int(),
  message: z.string().nullable().describe("From the screen's ack"),
  createdAt: instant,
  sentAt: instant.nullable(),
  confirmedAt: instant.nullable(),
  flights: z.array(z.string()).optional().describe("A show's flight numbers"),
  text: z.string().optional(),
  until: instant.nullable(),
});

function screenView(checked: CheckedScreen, codes: SiteCodes): z.infer<typeof screenSchema> {
  const { confirmed, isAssigned, hasConnected, ...screen } = checked;

  return {
    ...screen,
    viewFault: codeFaultIn(screen.view ?? {}, codes) ?? null,
    confirmed: confirmed?.rows ?? null,
    confirmedAt: confirmed ? new Date(confirmed.at) : null,
  };
}

/** A flight that was searched for comes first, so that one sees why the screen was found. */
function inBrief(screen: z.infer<typeof screenSchema>, search: ScreenSearch | undefined): z.infer<typeof briefSchema> {
  const { expected, confirmed, state } = screen;
  const differences = expected && confirmed && state !== 'current' ? differencesOf(expected, confirmed) : [];

  const brief = (rows: BoardRow[]): z.infer<typeof briefRows> =>
    [...new Set([...(search?.flightsIn(rows) ?? []), ...rows])]
      .slice(0, FLIGHTS_IN_BRIEF)
      .map(({ flid, flight, status }) => ({ flid, flight, status }));

  return {
    ...screen,
    expected: expected && brief(expected),
    confirmed: confirmed && brief(confirmed),
    differences: differences.slice(0, FLIGHTS_IN_BRIEF),
    totals: { expected: expected?.length ?? 0, confirmed: confirmed?.length ?? 0, differences: differences.length },
  };
}

function screenEndpoints(services: ScreenServices): Endpoint[] {
  const { postgres, screenStates, settings, liveFlights } = services;
  const reading = {
    method: 'get',
    needs: 'viewer',
    errors: ['DATABASE_UNAVAILABLE', 'PROJECTION_UNAVAILABLE'],
  } as const;

  const check = (only?: string): Promise<CheckedScreen[]> =>
    refreshFlights(services, 'rowJson').then(() => checkScreens(services, only));

  return [
    json({
      ...reading,
      path: '/admin/api/screens',
      summary: 'The screens, each with the first flights that it should show and that it last confirmed',
      query: z.strictObject({
        state: z.enum(SCREEN_STATES).optional(),
        text: typedText.optional().describe('Part of a name or a group, a code of a view, or a flight that is shown'),
        limit: listLimit,
      }),
      answer: screenListSchema,
      async handle({ state, text, limit }) {
        const all = await check();
        const codes = await loadSiteCodes(postgres.db, liveFlights);
        const search = text ? new ScreenSearch(text) : undefined;
        const chosen = all.filter((screen) => (!state || screen.state === state) && (!search || search.finds(screen)));
        const counts = SCREEN_STATES.map((each) => [each, all.filter((screen) => screen.state === each).length]);

        return {
          isDriven: !settings.SHADOW,
          notices: (await runningNotices(postgres.db)).map(({ deviceNos, until, ...notice }) => ({
            ...notice,
            until: new Date(until),
            screens: deviceNos.length,
          })),
          counts: Object.fromEntries(counts) as Record<ScreenState, number>,
          groups: [...new Set(all.flatMap(({ group }) => group ?? []))].sort(),
          withViewFault: all.filter(({ view }) => view && codeFaultIn(view, codes)).map(({ deviceNo }) => deviceNo),
          total: chosen.length,
          screens: chosen.slice(0, limit).map((screen) => inBrief(screenView(screen, codes), search)),
        };
      },
    }),
    json({
      ...reading,
      path: `${SCREEN_PATH}/commands`,
      summary: "A screen's latest 100 commands, newest first",
      params: screenParams,
      answer: z.array(commandSchema),
      async handle({ deviceNo }) {
        await findScreens(postgres.db, { deviceNo });

        return (await commandsOf(postgres.db, deviceNo)).map(({ body, ...command }) =>
          commandSchema.parse({
            ...command,
            ...('text' in body && { text: body.text, until: new Date(body.until) }),
            ...('flights' in body && { flights: body.flights.map(({ flight }) => flight) }),
          }),
        );
      },
    }),
    json({
      ...reading,
      path: SCREEN_PATH,
      summary: 'One screen, with its latest reports and its errors',
      params: screenParams,
      answer: screenPageSchema,
      handle: async ({ deviceNo }) => ({
        ...screenView(
          found((await check(deviceNo))[0], words('screen {0}', deviceNo)),
          await loadSiteCodes(postgres.db, liveFlights),
        ),
        ...(await screenStates.latestReports(deviceNo)),
        errors: (await errorsOf(postgres.db, deviceNo)).map(({ deviceNo: _, ...error }) => error),
      }),
    }),
  ];
}

function channelsOf(namespace: string): Channel[] {
  const channel = (name: string, payload: z.ZodType): Omit<Channel, 'operation' | 'action'> => ({
    name,
    address: `${namespace}screens/{deviceNo}/${name}`,
    description: 'MQTT, with QoS 1, and never retained',
    parameters: { deviceNo: "The screen's own name" },
    payload,
  });
  const reports = Object.entries(REPORT_SCHEMAS).map(
    ([kind, schema]): Channel => ({ ...channel(kind, schema), operation: `receive_${kind}`, action: 'receive' }),
  );

  const asOf: Channel = {
    name: 'asOf',
    operation: 'sendAsOf',
    action: 'send',
    address: `${namespace}screens/_all/asOf`,
    description: 'MQTT, every 3 seconds, with QoS 0',
    parameters: {},
    payload: heartbeatSchema,
  };

  return [{ ...channel('command', commandPayloadSchema), operation: 'sendCommand', action: 'send' }, asOf, ...reports];
}

export function screenRoutes(services: ScreenServices): Routes {
  const devices = deviceRoutes(services);

  return {
    ...devices,
    endpoints: [
      ...devices.endpoints,
      ...assignmentEndpoints(services),
      ...screenActionEndpoints(services),
      ...screenEndpoints(services),
    ],
    channels: channelsOf(services.settings.NAMESPACE),
  };
}
