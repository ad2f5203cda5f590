import { describe } from './failure.js';

const TIMEOUT_MS = 5000;

/** The URL is a secret, so no error repeats it. Credentials in it go as HTTP Basic. */
export async function postWebhook(address: string, body: object): Promise<void> {
  const url = new URL(address);
  const headers = new Headers({ 'content-type': 'application/json' });

  if (url.username) {
    const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
    headers.set('authorization', `Basic ${credentials.toString('base64')}`);
    url.username = url.password = '';
  }

  const request: RequestInit = { method: 'POST', headers, body: JSON.stringify(body), redirect: 'manual' };
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error: Error) => {
    throw new Error(`the webhook cannot be reached: ${describe(error.cause ?? error.name)}`);
  });

  await response.body?.cancel();
  if (!response.ok) throw new Error(`the webhook answered ${response.status}`);
}
