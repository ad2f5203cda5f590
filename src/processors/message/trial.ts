/**
 * A made-up message that takes the same path as a real one, and is rolled back. If even that fails, the failure would
 * strike any message, and is an outage.
 */

import { randomUUID } from 'node:crypto';
import { isReferenceLane, type PlannedGroup, timeLimitAfter } from '../../rules/lanes.js';
import type { LedgerEntry } from '../../rules/message.js';
import type { Services } from '../../runtime/services.js';
import { UTF8 } from '../../sis/encoding.js';
import { writeMessage, type XmlNode } from '../../sis/write.js';
import { Outage } from '../../stores/failure.js';
import { databaseNow } from '../../stores/postgres/connection.js';
import { loadLedgerBounds } from '../../stores/postgres/trail.js';
import { applyGroup } from './group.js';

type Needs = Pick<Services, 'settings' | 'zone' | 'postgres' | 'postgresFailures' | 'flightCache' | 'profileCache'>;

const KEY = 'msgexchange-trial';

const FLIGHT = { FLID: KEY, ALCD: 'ZZ', FLNO: 'ZZ1', MVIN: 'D', SODT: '01JAN990000' };

class TrialPassed extends Error {}

function entryOf(type: string, subtype: string, body: XmlNode, now: number): LedgerEntry {
  const raw = Buffer.from(writeMessage({ sender: 'OSH5', seqn: 0, local: '2099-01-01T00:00:00', type, subtype }, body));
  const job = { seq: Number.MAX_SAFE_INTEGER, mailboxId: 0, digest: '', type, subtype, lane: KEY, replays: 0 };
  const text = { raw, encoding: UTF8, bytes: raw.length, truncated: false };

  const history = { dismissed: false, isReplay: false, isAppliedSnapshot: false, receivedAt: null, waitingSince: now };

  return { ...job, ...text, ...history, wasMarked: false, askedBy: null, profileNumber: 0 };
}

/** Throws an outage unless an ordinary message like the group's would commit now. */
export async function runTrial(services: Needs, { messages }: PlannedGroup): Promise<void> {
  const { postgres, settings, postgresFailures } = services;

  const trying = postgres.transaction(
    async (tx) => {
      const now = await databaseNow(tx);
      const entry = isReferenceLane(messages[0]?.lane ?? null)
        ? entryOf('GLST', 'ADD', { GLST: { GCOD: KEY } }, now)
        : entryOf('SCHD', 'ADFT', { SCHD: { FLTR: FLIGHT } }, now);

      const batch = { entries: [entry], isBarrier: true, bounds: await loadLedgerBounds(tx), attemptId: randomUUID() };
      await applyGroup(services, tx, { ...batch, failureOf: () => undefined, clock: () => now });
      throw new TrialPassed();
    },
    { limitMs: timeLimitAfter([], settings.MESSAGE_TIME_LIMIT_MS) },
  );

  await trying.catch((error: unknown) => {
    if (error instanceof TrialPassed) return;

    postgresFailures.note('apply', error);
    throw new Outage('postgres', error);
  });
}
