import { strict as assert } from 'node:assert';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { MAILBOX_RECIPE } from './oracle-mysql.js';
import { buildQuickProgram } from './quick-program.js';
import { borrowSandbox } from './sandbox.js';
import { OwnServer } from './server.js';
import { Site } from './site.js';

export interface Prepared {
  sandboxDir: string;
  /** Set when the mailbox is not the sandbox's. */
  mailboxUrl?: string;
  /** A migrated database, for sites to copy. */
  template: string;
  quickProgram: string[];
}

declare module 'vitest' {
  interface ProvidedContext {
    prepared: Prepared | { whyNot: string };
  }
}

type Undo = (() => Promise<unknown>)[];

/** Outside CI, tests that need what the sandbox could not get are skipped. In CI, that is a failure. */
async function startServers(undo: Undo) {
  const { sandbox, release } = await borrowSandbox();
  undo.push(release);

  const { ELASTICSEARCH_URL, MQTT_URL } = sandbox.settings();
  if (process.env.CI && !(sandbox.isReal('kafka') && ELASTICSEARCH_URL && MQTT_URL))
    throw new Error('CI needs the real Kafka broker, a history server and Mosquitto');
  if (!process.env.ORACLE_MYSQL) return { sandbox };

  const mailbox = await OwnServer.of(MAILBOX_RECIPE);
  undo.push(() => mailbox.destroy());
  await mailbox.start();

  return { sandbox, mailboxUrl: mailbox.settings().MAILBOX_URL };
}

async function makeTemplate(sandbox: Sandbox, undo: Undo) {
  const site = new Site(sandbox);
  await site.create();
  undo.push(() => site.close());

  const { code, stderr } = await site.processes.command('migrate');
  assert.equal(code, 0, stderr);
  return site.name;
}

async function prepare(undo: Undo): Promise<Prepared | { whyNot: string }> {
  const servers = await startServers(undo).catch((error: Error) => error);

  if (servers instanceof Error) {
    if (process.env.CI) throw servers;
    console.error(`Skipping every test that needs servers: ${servers.message}`);
    return { whyNot: servers.message };
  }

  const { sandbox, mailboxUrl } = servers;
  const folder = await mkdtemp(join(tmpdir(), 'msgexchange-program-'));
  undo.push(() => rm(folder, { recursive: true }));

  const [template, quickProgram] = await Promise.all([makeTemplate(sandbox, undo), buildQuickProgram(folder)]);
  return { sandboxDir: sandbox.dir, mailboxUrl, template, quickProgram };
}

export default async function setup(project: TestProject) {
  if (project.vitest.projects.every(({ name }) => name === 'unit')) return undefined;

  const undo: Undo = [];
  const tearDown = async () => {
    for (const step of undo.toReversed()) await step().catch(console.error);
  };

  try {
    project.provide('prepared', await prepare(undo));
  } catch (error) {
    await tearDown();
    throw error;
  }
  return tearDown;
}
