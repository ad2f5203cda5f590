/** The one place that sorts errors: an outage only waits, while a timeout or poison counts against a message. */
import { DrizzleQueryError } from 'drizzle-orm';
import { serverFault } from '../texts/libraries.js';
import { type Value, verbatim, WordedError, Words, words } from '../texts/words.js';

/** SQLSTATE classes that blame the data: a bad value, a broken constraint or limit, or a trigger's refusal. */
const POISON_CLASSES: readonly string[] = ['09', '21', '22', '23', '27', '2F', '38', '39', '44', '54', 'P0'];

/** Within those classes, these blame a sequence. Our other keys are overwritten on conflict, so no data can clash. */
const SEQUENCE_FAULTS: readonly string[] = ['23505', '2200H'];

export class Outage extends WordedError {
  constructor(
    readonly server: string,
    cause: unknown,
  ) {
    super(words('{0}: {1}', server, withoutServer(server, cause)), { cause });
  }
}

/** The server was there, and ended a transaction because its work took longer than it was given. */
export class TimedOut extends Outage {
  constructor(readonly limitMs: number) {
    super('postgres', words('the work took more than {0} s', limitMs / 1000));
  }
}

export class ForeignIndex extends Outage {
  constructor(index: string) {
    super(
      'elasticsearch',
      words('the index {0} does not have our mapping, so it is left alone. Set HISTORY_INDEX to a new name', index),
    );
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
  if (!(error instanceof DrizzleQueryError)) return error instanceof Outage;

  const code = codeOf(error) ?? '';
  return !POISON_CLASSES.includes(code.slice(0, 2)) || SEQUENCE_FAULTS.includes(code);
}

/** Whether PostgreSQL itself sent the error. A lost connection's has no severity. */
export const isServersAnswer = (error: unknown): boolean =>
  error instanceof DrizzleQueryError && error.cause instanceof Error && 'severity' in error.cause;

export const isLockWait = (error: unknown): boolean => codeOf(error) === '55P03';

/** An error in words that are safe to log and to show. Drizzle's own message lists every parameter. */
export function wordsOf(error: unknown): Words {
  if (error instanceof DrizzleQueryError) return words('{0}: {1}', 'postgres', wordsOf(error.cause));

  return ownWordsOf(error)
    .map((text) => text.replace(/\/\/[^/\s]*@/g, '//***@'))
    .cut(500);
}

function ownWordsOf(error: unknown): Words {
  if (error instanceof Words) return error;
  if (error instanceof WordedError) return error.words;

  return verbatim(error instanceof Error ? serverFault(error, codeOf(error)) : String(error));
}

export const describe = (error: unknown): string => wordsOf(error).english;

/** For a sentence that names the server already. */
export function withoutServer(server: string, error: unknown): Value {
  const reason = wordsOf(error);
  const [first, rest = ''] = reason.values;

  return reason.key === '{0}: {1}' && first === server ? rest : reason;
}

/**
 * Gives a call to a server its deadline. A call that misses it may still take effect. p-timeout would build an error
 * and its stack for every call, which costs a tenth of a short query.
 */
export function within<T>(server: string, milliseconds: number, call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => {
      const cause = error instanceof DrizzleQueryError ? error.cause : error;
      reject(error instanceof Outage ? error : new Outage(server, cause));
    };
    const timer = setTimeout(() => fail(words('no answer within {0} s', milliseconds / 1000)), milliseconds);

    void call.then(resolve, fail).then(() => clearTimeout(timer));
  });
}
