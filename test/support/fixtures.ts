import { test as base, inject } from 'vitest';
import type { Recipe } from '../../src/sandbox/recipe.js';
import { Sandbox } from '../../src/sandbox/sandbox.js';
import type { Prepared } from './global-setup.js';
import { type Alterations, OwnServer } from './server.js';
import { Site } from './site.js';

export type Open = (settings?: Record<string, string>, roles?: string[]) => Promise<Site>;

export type StartServer = (recipe: Recipe, alterations?: Alterations) => Promise<OwnServer>;

type NewSite = (settings: Record<string, string>, template?: string) => Promise<Site>;

/**
 * `open` gives a migrated site of the test's own, running the given roles, and `site` is one with the defaults.
 * `emptySite` gives one whose PostgreSQL has no tables yet, for the tests of migrating.
 */
export const test = base.extend<{
  prepared: Prepared;
  sandbox: Sandbox;
  newSite: NewSite;
  open: Open;
  emptySite: (settings?: Record<string, string>) => Promise<Site>;
  site: Site;
  realKafka: true;
  historyUrl: string;
  brokerUrl: string;
  startServer: StartServer;
}>({
  prepared: async ({ skip }, use) => {
    const prepared = inject('prepared');
    if ('whyNot' in prepared) return skip(prepared.whyNot);

    await use(prepared);
  },

  sandbox: async ({ prepared }, use) => use(await Sandbox.open(prepared.sandboxDir, () => {}, 'existing')),

  newSite: async ({ prepared: { mailboxUrl, quickProgram }, sandbox, task }, use) => {
    const sites: Site[] = [];
    const servers = { settings: () => ({ ...sandbox.settings(), ...(mailboxUrl && { MAILBOX_URL: mailboxUrl }) }) };

    await use(async (settings, template) => {
      const site = new Site(servers, { SCHD_INTERVAL_MS: '1000', ...settings });
      sites.push(site);

      // The tests of faults measure memory and the time to recover, so they keep the program as it is shipped.
      if (task.file.projectName === 'site') site.processes.program = quickProgram;
      await site.create(template);
      return site;
    });

    for (const site of sites) {
      if (task.result?.state === 'fail') console.error(site.processes.log.slice(-4000));
      await site.close();
    }
  },

  open: async ({ newSite, prepared }, use) =>
    use(async (settings = {}, roles = ['start']) => {
      const site = await newSite(settings, prepared.template);
      await site.run(...roles);
      return site;
    }),

  emptySite: async ({ newSite }, use) => use((settings = {}) => newSite(settings)),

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
