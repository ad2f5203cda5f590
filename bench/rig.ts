/** What the measures share: a site with default settings, clocks, and the check of a run's final state. */
import { strict as assert } from 'node:assert';
import { readFileSync } from 'node:fs';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { eventually } from '../test/support/eventually.js';
import { type Model, tagsOfAll } from '../test/support/model.js';
import { Site } from '../test/support/site.js';

export const PATIENCE_MS = 900_000;

export interface Rig {
  sandbox: Pick<Sandbox, 'settings'>;
  repeats: number;
  /** The `dist/cli/main.js` of another build, to drain beside this one. */
  earlierCli?: string;
  report: (measure: string, figure: string) => void;
}

export async function withSite<T>(
  { sandbox }: Rig,
  work: (site: Site) => Promise<T>,
  settings: Record<string, string> = {},
): Promise<T> {
  const { ELASTICSEARCH_URL = '' } = sandbox.settings();
  const site = new Site(sandbox, { SCHD_INTERVAL_MS: '', KAFKA_PARTITIONS: '', ELASTICSEARCH_URL, ...settings });

  await site.create();
  try {
    return await work(site);
  } finally {
    await site.close();
  }
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();

  return (performance.now() - started) / 1000;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)];
}

export const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** The median, and the range. */
export function spread(values: readonly number[]): string {
  return `${figure(percentile(values, 0.5))} (${figure(Math.min(...values))} to ${figure(Math.max(...values))})`;
}

export function servicePid(site: Site): number {
  return [...site.processes.running][0].child.pid ?? 0;
}

export function peakMegabytes(pid: number): number {
  return (Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}

export function processorSeconds(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);

  return (Number(user) + Number(system)) / 100;
}

/** Watches the one row, since counting all of them again and again would load the machine. */
export async function writtenBack(site: Site, id: number): Promise<void> {
  const query = 'SELECT 1 FROM CMINMSGS WHERE CMINMSGS_ID = ? AND CMINMSGS_DATE_PROCESSED IS NOT NULL';

  await eventually(async () => assert.ok((await site.mailbox.query(query, id)).length > 0), PATIENCE_MS);
}

export function allSent(site: Site): Promise<void> {
  return eventually(
    async () => assert.equal((await site.web.http('/admin/api/overview')).body.stages.msg.count, 0),
    PATIENCE_MS,
  );
}

export const eventsSent = (site: Site): Promise<number> => site.db.count('msg_receipt, json_array_elements(events)');

export async function recordsOnMsg(site: Site): Promise<number> {
  const admin = site.topics.kafka.admin();
  const partitions = await admin.fetchTopicOffsets(`${site.name}_msg`).finally(() => admin.disconnect());

  return partitions.reduce((sum, { high }) => sum + Number(high), 0);
}

export async function checkFinalState(site: Site, model: Model): Promise<void> {
  const shown = Object.entries(await site.redis.hgetall(`${site.name}_flightInfo`)).map(([flid, text]) => [
    flid,
    JSON.parse(text),
  ]);

  assert.deepEqual(await site.mailbox.unprocessed(), []);
  assert.deepEqual(tagsOfAll(Object.fromEntries(shown)), model.published());
}
