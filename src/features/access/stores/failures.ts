/**
 * The failed sign-ins of each name, shared by all web processes. Those from the address of its last sign-in are counted
 * apart, so that guesses from elsewhere cannot keep someone from their own desk.
 */
import { eq, inArray, sql } from 'drizzle-orm';
import { ageMs, type Db, rowOf } from '../../../stores/postgres/connection.js';
import { FAILURES_COUNT_FOR_MS, waitAfter } from '../rules/guesses.js';
import { digestOf } from '../secrets.js';
import { signInFailure } from './schema.js';

export const subjectOf = (name: string, isUsualAddress: boolean): string =>
  digestOf(`${isUsualAddress} ${name.toLowerCase()}`);

/**
 * Counts a try as failed before it is checked, so that tries at the same moment cannot pass the limit together. If it
 * must wait, it is not counted, and this says for how long.
 */
export async function countTry(tx: Db, subject: string): Promise<number> {
  const { count, sinceMs } = await rowOf<{ count: number; sinceMs: number }>(
    tx,
    sql`insert into sign_in_failure as failure (subject, count) values (${subject}, 0)
        on conflict (subject) do update set count = failure.count
        returning count, ${ageMs(sql`at`)} as "sinceMs"`,
  );
  const failures = sinceMs < FAILURES_COUNT_FOR_MS ? count : 0;
  const waitMs = waitAfter(failures, sinceMs);
  if (waitMs > 0) return waitMs;

  await tx
    .update(signInFailure)
    .set({ count: failures + 1, at: sql`now()` })
    .where(eq(signInFailure.subject, subject));
  return 0;
}

export async function forgetSubject(db: Db, subject: string): Promise<void> {
  await db.delete(signInFailure).where(eq(signInFailure.subject, subject));
}

export async function forgetFailures(db: Db, name: string): Promise<void> {
  await db.delete(signInFailure).where(inArray(signInFailure.subject, [subjectOf(name, true), subjectOf(name, false)]));
}
