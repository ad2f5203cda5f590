import { test as base, inject } from 'vitest';
import type { Recipe } from '../../src/sandbox/recipe.js';
import { Sandbox } from '../../src/sandbox/sandbox.js';
import { type Alterations, OwnServer } from './server.js';
import { Site } from './site.js';

type Open = (settings?: Record<string, string>, roles?: string[]) => Promise<Site>;

type StartServer = (recipe: Recipe, alterations?: Alterations) => Promise<OwnServer>;

/** `open` gives a site of the test's own, running the given roles. `site` is one with the defaults. */
export const test = base.extend<{
  sandbox: Sandbox;
  open: Open;
  site: Site;
  realKafka: true;
  historyUrl: string;
  brokerUrl: string;
  startServer: StartServer;
}>({
  sandbox: async ({ skip }, use) => {
    const servers = inject('servers');
    if ('whyNot' in servers) return skip(servers.whyNot);

    await use(await Sandbox.open(servers.dir, () => {}, 'existing'));
  },

  open: async ({ sandbox, task }, use) => {
    const sites: Site[] = [];
    const { mailboxUrl } = inject('servers') as { mailboxUrl?: string };
    const servers = { settings: () => ({ ...sandbox.settings(), ...(mailboxUrl && { MAILBOX_URL: mailboxUrl }) }) };

    await use(async (settings = {}, roles = ['start']) => {
      const site = new Site(servers, settings);
      sites.push(site);
      await site.create();
      await site.run(...roles);
      return site;
    });

    for (const site of sites) {
      if (task.result?.state === 'fail') console.error(site.processes.log.slice(-4000));
      await site.close();
    }
  },

  startServer: async ({ sandbox: _ }, use) => {
    const servers: OwnServer[] = [];

    await use(async (recipe, alterations) =>
      servers[servers.push(await OwnServer.of(recipe, alterations)) - 1].start(),
    );
    await Promise.all(servers.map((server) => server.destroy()));
  },

  site: async ({ open }, use) => use(await open()),

  realKafka: async ({ sandbox, skip }, use) => {
    skip(!sandbox.isReal('kafka'), 'the sandbox could not get Apache Kafka, and its stand-in cannot do this');
    await use(true);
  },

  brokerUrl: async ({ sandbox, skip }, use) => {
    const url = sandbox.settings().MQTT_URL;
    if (!url) return skip('the sandbox could not get Mosquitto');
    await use(url);
  },

  historyUrl: async ({ sandbox, skip }, use) => {
    const url = sandbox.settings().ELASTICSEARCH_URL;
    if (!url) return skip('the sandbox could not get a history server');
    await use(url);
  },
});
