import { expect, onTestFinished } from 'vitest';
import { type FeedOptions, FlightFeed } from '../../src/client/index.js';
import { eventually } from './eventually.js';
import type { Site } from './site.js';

export function feedOf(site: Site, options: Partial<FeedOptions> = {}) {
  const warnings: string[] = [];
  const feed = new FlightFeed({
    url: site.web.url,
    namespace: site.settings.NAMESPACE,
    kafka: { brokers: [site.settings.KAFKA_BROKERS] },
    logger: { warn: (line) => warnings.push(line) },
    ...options,
  });
  onTestFinished(() => feed.stop());

  const agrees = () =>
    eventually(async () => expect(Object.fromEntries(feed.flights)).toEqual(await site.web.flights()), 60_000);
  return { feed, warnings, agrees };
}
