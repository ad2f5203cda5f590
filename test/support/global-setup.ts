import type { TestProject } from 'vitest/node';
import { MAILBOX_RECIPE } from './oracle-mysql.js';
import { borrowSandbox } from './sandbox.js';
import { OwnServer } from './server.js';

declare module 'vitest' {
  interface ProvidedContext {
    servers: { dir: string; mailboxUrl?: string } | { whyNot: string };
  }
}

/** Outside CI, tests that need what the sandbox could not get are skipped. In CI, that is a failure. */
export default async function setup(project: TestProject) {
  if (project.vitest.projects.every(({ name }) => name === 'unit')) return undefined;

  try {
    const { sandbox, release } = await borrowSandbox();
    if (
      process.env.CI &&
      !(sandbox.isReal('kafka') && sandbox.settings().ELASTICSEARCH_URL && sandbox.settings().MQTT_URL)
    ) {
      await release();
      throw new Error('CI needs the real Kafka broker, a history server and Mosquitto');
    }

    const mailbox = process.env.ORACLE_MYSQL ? await (await OwnServer.of(MAILBOX_RECIPE)).start() : undefined;
    project.provide('servers', { dir: sandbox.dir, mailboxUrl: mailbox?.settings().MAILBOX_URL });

    return async () => {
      await mailbox?.destroy();
      await release();
    };
  } catch (error) {
    if (process.env.CI) throw error;
    console.error(`Skipping every test that needs servers: ${(error as Error).message}`);
    project.provide('servers', { whyNot: (error as Error).message });
    return undefined;
  }
}
