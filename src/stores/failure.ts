/** The one place that sorts errors into outages, which wait, and poison, which counts against a message. */
import { DrizzleQueryError } from 'drizzle-orm';
import pTimeout from 'p-timeout';
import { excerpt } from '../sis/invalid.js';

export const SERVERS = ['mailbox', 'postgres', 'redis', 'kafka', 'elasticsearch'] as const;

export type Server = (typeof SERVERS)[number];

/** SQLSTATE classes that blame the data: a bad value, a broken constraint or limit, or a trigger's refusal. */
const POISON_CLASSES: readonly string[] = ['09', '21', '22', '23', '27', '2F', '38', '39', '44', '54', 'P0'];

export class Outage extends Error {
  constructor(
    readonly server: Server,
    cause: unknown,
  ) {
    super(`${server}: ${describe(cause)}`, { cause });
  }
}

export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;

  return 'code' in error && typeof error.code === 'string' ? error.code : codeOf(error.cause);
}

/**
 * A missing table, a refused login or a full disk is an outage too: it is no message's fault, and someone will mend it.
 */
export function isOutage(error: unknown): boolean {
  if (error instanceof DrizzleQueryError) return !POISON_CLASSES.includes(codeOf(error)?.slice(0, 2) ?? '');

  return error instanceof Outage;
}

/** An error in words that are safe to log and to show. Drizzle's own message lists every parameter. */
export function describe(error: unknown): string {
  if (error instanceof DrizzleQueryError) return `postgres: ${describe(error.cause)}`;
  if (!(error instanceof Error)) return excerpt(String(error), 500);

  return excerpt((error.message || (codeOf(error) ?? error.name)).replace(/\/\/[^/\s]*@/g, '//***@'), 500);
}

/** Gives a call to a server its deadline. A call that misses it may still take effect. */
export async function within<T>(server: Server, milliseconds: number, call: Promise<T>): Promise<T> {
  try {
    return await pTimeout(call, { milliseconds, message: `no answer within ${milliseconds / 1000} s` });
  } catch (error) {
    throw error instanceof Outage
      ? error
      : new Outage(server, error instanceof DrizzleQueryError ? error.cause : error);
  }
}
