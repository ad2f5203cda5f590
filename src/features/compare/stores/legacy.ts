/** Reads the legacy system's flights, and writes nothing there. */
import { unescape } from 'node:querystring';
import { describe } from '../../../stores/failure.js';
import { connectRedis, onRedis } from '../../../stores/redis.js';
import type { TlsOptions } from '../../../stores/sockets.js';
import {
  type FlightSet,
  flightSetOfAnswer,
  flightSetOfHash,
  UnreadableFlights,
} from '../../going-live/rules/plain-flights.js';

const SCHEMES = ['redis:', 'rediss:', 'http:', 'https:'];
const TIMEOUT_MS = 30_000;

async function fromRedis(url: URL, key: string, tls: TlsOptions | undefined): Promise<FlightSet> {
  const redis = connectRedis({ url: url.href, tls: url.protocol === 'rediss:' ? tls : undefined }, 'fail');
  let cause: unknown;
  redis.on('error', (error) => (cause ??= error));

  try {
    const type = await onRedis(redis.type(key), TIMEOUT_MS).catch((error: unknown) => Promise.reject(cause ?? error));

    // After a refused database number, the client goes on in database 0.
    if (cause) throw cause;

    const what = type === 'none' ? 'does not exist' : `is a ${type}, and not a hash`;
    if (type !== 'hash')
      throw new UnreadableFlights(`the key ${JSON.stringify(key)} ${what}. Name the right one with --key`);

    return flightSetOfHash(Object.entries(await onRedis(redis.hgetall(key), TIMEOUT_MS)));
  } finally {
    redis.disconnect();
  }
}

async function fromHttp(url: URL): Promise<FlightSet> {
  const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const headers = { accept: 'application/json', ...(url.username && { authorization: `Basic ${login}` }) };
  const path = url.pathname === '/' ? '/all/flights' : url.pathname;

  const response = await fetch(url.origin + path + url.search, {
    headers,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new UnreadableFlights(`${path} answered ${response.status}`);

  return flightSetOfAnswer(await response.text());
}

/** `key` names the hash, for a Redis address. */
export async function readLegacy(address: string, key: string, tls: TlsOptions | undefined): Promise<FlightSet> {
  // The address may hold a password, so no refusal repeats it.
  const url = URL.parse(address.trim());
  if (!url?.hostname || !SCHEMES.includes(url.protocol))
    throw new Error('--legacy must be a URL such as redis://host:6379 or http://host/all/flights');

  try {
    return await (url.protocol.startsWith('redis') ? fromRedis(url, key, tls) : fromHttp(url));
  } catch (error) {
    const reason = error instanceof UnreadableFlights ? error.message : describe(error);
    throw new Error(`the legacy flights at ${url.host} cannot be read: ${reason}`);
  }
}
