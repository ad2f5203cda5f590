/** What we and the screens say to each other, whatever carries it. */
import { z } from 'zod';
import type { Heartbeat } from '../../../board-client/index.js';
import { decodeStrictly, UTF8 } from '../../../sis/encoding.js';
import { excerpt } from '../../../texts/words.js';
import { boardRowSchema, highlightsSchema } from '../../displays/rules/row.js';
import { deviceNoSchema, screenViewSchema } from './screen.js';

/** The types of command, each with its fields. One that has an `until` is not sent after that time. */
const COMMAND_FIELDS = {
  show: z.object({
    flights: z.array(boardRowSchema),
    view: screenViewSchema.nullable().describe('Null once the screen is retired'),
    highlights: highlightsSchema,
  }),
  notice: z.object({
    text: z.string().describe('Empty to end the previous notice'),
    until: z.iso.datetime({ offset: true }),
  }),
};

export type CommandType = keyof typeof COMMAND_FIELDS;

export const COMMAND_TYPES = Object.keys(COMMAND_FIELDS) as CommandType[];
export const COMMAND_STATES = ['pending', 'sent', 'acked', 'failed', 'superseded'] as const;

/** What any number of screens are sent alike: a command without its id, sequence and type. */
export interface Content<Type extends CommandType = CommandType> {
  id: string;
  body: z.infer<(typeof COMMAND_FIELDS)[Type]>;
  /** By `FLID`: the version of each flight that it shows, or that has just left it. */
  versions: Record<string, number>;
}

export interface Command<Type extends CommandType = CommandType> {
  commandId: string;
  sequence: number;
  type: Type;
}

/** As a screen gets it. */
export type ScreenCommand = { [Type in CommandType]: Command<Type> & Content<Type>['body'] }[CommandType];

const commandSchemaOf = (type: CommandType): z.ZodObject =>
  z.object({
    commandId: z.uuid().describe('The same each time that it is sent again'),
    sequence: z.int().describe('Ignore a command whose sequence is lower than the last of its type. It needs 64 bits.'),
    type: z.literal(type),
    ...COMMAND_FIELDS[type].shape,
  });

export const commandPayloadSchema = z.discriminatedUnion('type', COMMAND_TYPES.map(commandSchemaOf) as [z.ZodObject]);

/** The body is spliced in as text, so that thousands of screens can share it without its being parsed for each. */
export function payloadOf({ commandId, sequence, type }: Command, bodyJson: string): string {
  const head = JSON.stringify({ commandId, sequence, type });

  return bodyJson === '{}' ? head : `${head.slice(0, -1)},${bodyJson.slice(1)}`;
}

export const MAX_REPORT_BYTES = 8 * 1024;

/** Devices write codes and sessions as numbers too. */
const storable = (length: number): z.ZodType<string, string | number> =>
  z.union([z.string(), z.number()]).transform((value) => excerpt(String(value), length));

export const REPORT_SCHEMAS = {
  status: z.object({
    online: z.boolean(),
    session: storable(100).nullish().describe('New for each connection, and the same in its will'),
    showsMoved: z.boolean().optional().describe('Asks for `highlights.moved`, which is otherwise empty'),
  }),
  data: z.unknown().describe('Any JSON. The latest is kept.'),
  error: z.object({ code: storable(64), message: storable(500).nullish() }),
  ack: z.object({ commandId: z.uuid(), status: z.enum(['success', 'error']), message: storable(500).nullish() }),
};

export type ReportKind = keyof typeof REPORT_SCHEMAS;

export const REPORT_KINDS = Object.keys(REPORT_SCHEMAS) as ReportKind[];

/** The transport that a screen speaks. */
export type Via = 'mqtt' | 'http';

export type Report<Kind extends ReportKind = ReportKind> = {
  [Each in Kind]: {
    kind: Each;
    deviceNo: string;
    value: z.output<(typeof REPORT_SCHEMAS)[Each]>;
    /** As it came. */
    json: string;
    /** The broker had kept it, so it may be of any age. */
    isRetained: boolean;
    via: Via;
  };
}[Kind];

export const DROP_REASONS = [
  'invalid',
  'oversized',
  'queue_full',
  'unknown_screen',
  'unknown_command',
  'name_in_use',
] as const;

export type DropReason = (typeof DROP_REASONS)[number];

export interface RawReport {
  deviceNo: string;
  kind: ReportKind;
  payload: Buffer;
  isRetained: boolean;
  via: Via;
}

/** Undefined if it is invalid. */
export function reportOf({ payload, ...raw }: RawReport): Report | undefined {
  try {
    const json = decodeStrictly(payload, UTF8) ?? '';
    deviceNoSchema.parse(raw.deviceNo);

    return { ...raw, value: REPORT_SCHEMAS[raw.kind].parse(JSON.parse(json)), json } as Report;
  } catch {
    return undefined;
  }
}

export interface Outgoing extends Command {
  deviceNo: string;
  bodyJson: string;
}

/** If it returns a promise, the next report waits for that. */
export type Hear = (report: RawReport) => Promise<void> | undefined;

export interface Subscription {
  isOpen(): boolean;
  close(): void;
}

/** How commands and reports travel. It is all that the driver knows of MQTT and of HTTP. */
export interface Transport {
  readonly via: Via;
  listen(hear: Hear): Promise<Subscription>;
  /** Returns those that it could not pass on. */
  send(commands: readonly Outgoing[]): Promise<Outgoing[]>;
  /** Tells these screens, which are all that it reaches, how current their flights are. */
  announce(heartbeat: Heartbeat, deviceNos: readonly string[]): Promise<void>;
}
