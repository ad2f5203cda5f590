import { REDIS } from '../../src/sandbox/databases.js';
import type { Open, StartServer } from './fixtures.js';
import { TcpProxy } from './proxy.js';
import { adft } from './sis.js';

/** A running site with one flight. Its name for Redis has just been moved, and its connections are still to `before`. */
export async function siteWithMovedRedisName(open: Open, startServer: StartServer) {
  const [before, after] = [await startServer(REDIS), await startServer(REDIS)];
  const name = await TcpProxy.before(before.settings().REDIS_URL);
  const site = await open({ REDIS_URL: name.url }, ['web', 'poller', 'worker']);
  await site.deliver(adft(1));

  name.pointAt(after.port);
  return { site, before, after };
}
