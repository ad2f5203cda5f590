/** What screens send, checked. */
import { z } from 'zod';
import { decodeStrictly, UTF8 } from '../../../sis/encoding.js';
import { excerpt } from '../../../texts/words.js';
import { deviceNoSchema } from './screen.js';

export const MAX_REPORT_BYTES = 8 * 1024;

/** Devices write codes and sessions as numbers too. */
const storable = (length: number): z.ZodType<string, string | number> =>
  z.union([z.string(), z.number()]).transform((value) => excerpt(String(value), length));

export const REPORT_SCHEMAS = {
  status: z.object({
    online: z.boolean(),
    session: storable(100).nullish().describe('New for each connection, and the same in its will'),
  }),
  data: z.unknown().describe('Any JSON. The latest is kept.'),
  error: z.object({ code: storable(64), message: storable(500).nullish() }),
  ack: z.object({ commandId: z.uuid(), status: z.enum(['success', 'error']), message: storable(500).nullish() }),
};

export type ReportKind = keyof typeof REPORT_SCHEMAS;

export const REPORT_KINDS = Object.keys(REPORT_SCHEMAS) as ReportKind[];

export type Report<Kind extends ReportKind = ReportKind> = {
  [Each in Kind]: {
    kind: Each;
    deviceNo: string;
    value: z.output<(typeof REPORT_SCHEMAS)[Each]>;
    /** As it came. */
    json: string;
    /** The broker had kept it, so it may be of any age. */
    isRetained: boolean;
  };
}[Kind];

export const DROP_REASONS = ['invalid', 'oversized', 'queue_full', 'unknown_screen', 'unknown_command'] as const;

export type DropReason = (typeof DROP_REASONS)[number];

export interface RawReport {
  deviceNo: string;
  kind: ReportKind;
  payload: Buffer;
  isRetained: boolean;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Undefined if it is invalid. */
export function reportOf({ payload, ...raw }: RawReport): Report | undefined {
  const json = decodeStrictly(payload, UTF8) ?? '';
  const given = parsed(json);
  const value = REPORT_SCHEMAS[raw.kind].safeParse(given).data;

  return value === undefined || !deviceNoSchema.safeParse(raw.deviceNo).success
    ? undefined
    : ({ ...raw, value, json } as Report);
}
