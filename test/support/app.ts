import pino from 'pino';
import { onTestFinished } from 'vitest';
import { wire } from '../../src/cli/wiring.js';
import { loadSettings } from '../../src/config.js';
import type { Site } from './site.js';

/** The site's connections and parts in the test's own process, for a test that plays one of them. No role runs. */
export async function appOf(site: Site) {
  const app = await wire(loadSettings(site.settings), pino({ enabled: false }));
  onTestFinished(() => app.close());

  return app;
}
