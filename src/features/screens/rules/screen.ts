/** A screen's name, its view, and what it is sent. */
import { z } from 'zod';
import type { BoardRow, BoardView } from '../../../board-client/index.js';
import { boardRowSchema } from '../../displays/rules/row.js';
import { shortText, VIEW_FIELDS } from '../../displays/rules/view.js';
import { words } from '../texts.js';

const DEFAULT_ROWS = 20;
const MOST_ROWS = 100;

/** It is one level of a topic and of a path, so it has none of their special characters. */
export const deviceNoSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,63}$/u,
    words('must be up to 64 letters, digits, dots, colons, dashes or underscores').encoded,
  );

const limit = z.coerce.number().int().min(1).max(MOST_ROWS).describe(`The most rows. The default is ${DEFAULT_ROWS}.`);

export const screenViewSchema = z.strictObject({ ...VIEW_FIELDS, limit }).partial();

export interface ScreenView extends BoardView {
  limit?: number;
}

export const assignmentSchema = z.strictObject({
  view: screenViewSchema.describe('`current` is true unless it is given'),
  group: shortText.nullish().describe('Such as a pier. Left out, it stays as it is.'),
});

export type Assignment = z.infer<typeof assignmentSchema> & { deviceNo: string };

export const withDefaults = (view: ScreenView): ScreenView & { limit: number } => ({
  current: true,
  limit: DEFAULT_ROWS,
  ...view,
});

export const COMMAND_STATES = ['pending', 'sent', 'acked', 'failed', 'superseded'] as const;

export type CommandState = (typeof COMMAND_STATES)[number];
export type CommandType = 'show' | 'notice';

/** What any number of screens are sent alike: a command without its id, sequence and type. */
export interface Content {
  id: string;
  body: { flights: BoardRow[] } | { text: string; until: string };
  /** By `FLID`: the version of each flight that it shows, or that has just left it. */
  versions: Record<string, number>;
}

export interface Command {
  commandId: string;
  sequence: number;
  type: CommandType;
}

const command = z.object({
  commandId: z.uuid().describe('The same each time that it is sent again'),
  sequence: z.int().describe('Ignore a command whose sequence is lower than the last of its type. It needs 64 bits.'),
});

export const commandPayloadSchema = z.discriminatedUnion('type', [
  command.extend({ type: z.literal('show'), flights: z.array(boardRowSchema) }),
  command.extend({ type: z.literal('notice'), text: z.string(), until: z.iso.datetime({ offset: true }) }),
]);

/** The body comes as JSON, since many screens share it. */
export function payloadOf({ commandId, sequence, type }: Command, bodyJson: string): string {
  return `${JSON.stringify({ commandId, sequence, type }).slice(0, -1)},${bodyJson.slice(1)}`;
}
