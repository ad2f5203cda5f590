import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { ChaosOptions } from './chaos.js';

export interface Guard {
  /** In the built program: a file, the guard's words in it, and what replaces them. */
  cut: [file: string, sound: string, broken: string];
  /** The chaos run that must fail without it, or, for a race too narrow for chance, words from a test's title. */
  proof: Pick<ChaosOptions, 'rounds' | 'flights'> | string;
  /** What the failure must say. */
  symptom: RegExp;
}

const repeated = (times: number, ...faults: string[]) => Array.from({ length: times }, () => faults);

const WRONG_RESULT =
  /differs for|given an outcome once|the state of message|the version of flight|went back|was not shown/;

/** The guards that the promises rest on. Each can be cut out of a copy of the program, to show that a run notices. */
export const GUARDS: Record<string, Guard> = {
  'late-rows': {
    cut: ['processors/message/later-messages.js', 'first.seq > lastTrailSeq', 'true'],
    proof: { rounds: [], flights: 400 },
    symptom: /Redis differs/,
  },
  'lane-locks': {
    cut: ['stores/postgres/locks.js', 'where not pg_try_advisory', 'where false and not pg_try_advisory'],
    proof: { rounds: repeated(1, 'slow the link to postgres'), flights: 200 },
    symptom: WRONG_RESULT,
  },
  'master-locks': {
    cut: ['processors/message/group-state.js', 'isBarrier ? [] : await lockMasters(tx, masters)', '[]'],
    proof: 'while another worker has its master',
    symptom: /AssertionError/,
  },
  barriers: {
    cut: [
      'rules/lanes.js',
      'const barrierAt = pending.findIndex((message) => message.lane === null)',
      'const barrierAt = -1',
    ],
    proof: { rounds: repeated(2, 'freeze worker'), flights: 400 },
    symptom:
      /differs for|given an outcome once|the state of message|the version of flight|went back|was not shown|did not recover/,
  },
  'version-fence': {
    cut: ['stores/projection.js', "tonumber(version) > tonumber(redis.call('HGET', versions, flid) or 0)", 'true'],
    proof: 'is held up on its way to Redis',
    symptom: /AssertionError/,
  },
  'whole-hash': {
    cut: ['stores/projection.js', 'ran == run() and not altered', 'not altered'],
    proof: 'Redis restored from an old dump',
    symptom: /AssertionError/,
  },
  'own-entries': {
    cut: ['stores/projection.js', 'if not isOurs(flid, document) then', 'if false then'],
    proof: 'is left alone during a pause',
    symptom: /AssertionError/,
  },
  'epoch-fence': {
    cut: ['operations/rebuild.js', 'epoch === (await epochOf(postgres.db, PROJECTION))', 'true'],
    proof: 'a whole but older hash',
    symptom: /AssertionError/,
  },
  'former-primary': {
    cut: ['features/displays/live-flights.js', 'since(this.#edition, shownThrough)', 'since(this.#edition)'],
    proof: 'is left on a former primary',
    symptom: /AssertionError/,
  },
  'shown-before-written-back': {
    cut: ['outputs/write-back.js', 'behind: PROJECTION,', ''],
    proof: { rounds: repeated(4, 'fill redis'), flights: 600 },
    symptom: /was written back, and was not shown/,
  },
  'as-of': {
    cut: ['operations/as-of.js', ' && lastSeq < firstUnshown', ''],
    proof: { rounds: repeated(4, 'freeze worker'), flights: 300 },
    symptom: /as of claimed/,
  },
  'job-recovery': {
    cut: ['queues/lost-jobs.js', 'await queues.add(pending);', ''],
    proof: 'after a flush, the flights',
    symptom: /rows are unprocessed/,
  },
  'redis-reconnection': {
    cut: ['stores/redis.js', "error.message.includes('READONLY')", 'false'],
    proof: 'the old primary stays as a replica',
    symptom: /AssertionError/,
  },
  'kafka-resend': {
    cut: ['stores/kafka.js', 'retry: { retries: 0 }', 'retry: { retries: 5, initialRetryTime: 100 }'],
    proof: 'leaders move between two sends',
    symptom: /every event reached msg/,
  },
  trial: {
    cut: ['processors/message/trial.js', 'error instanceof TrialPassed', 'true'],
    proof: 'would strike any message',
    symptom: /AssertionError/,
  },
};

export async function buildWithout(guard: string): Promise<string> {
  const [file, sound, broken] = GUARDS[guard].cut;
  const copy = resolve('node_modules/.cache', `without-${guard}`);

  await rm(copy, { recursive: true, force: true });
  await mkdir(copy, { recursive: true });
  for (const part of ['dist', 'drizzle', 'package.json']) await cp(part, `${copy}/${part}`, { recursive: true });

  const code = await readFile(`${copy}/dist/${file}`, 'utf8');
  if (!code.includes(sound)) throw new Error(`${file} no longer has the guard ${guard} in the expected words`);
  await writeFile(`${copy}/dist/${file}`, code.replace(sound, broken));

  return `${copy}/dist/cli/main.js`;
}
