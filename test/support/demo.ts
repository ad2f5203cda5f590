import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { eventually } from './eventually.js';
import { CLI } from './site/processes.js';
import { SiteWeb } from './site/web.js';
import { freePort } from './site.js';

/** Runs `demo` until the test ends. Its six servers need the machine to themselves, as in a test of faults. */
export async function playDemo(...options: string[]) {
  const PORT = String(await freePort());
  const demo = spawn(process.execPath, [CLI, 'demo', ...options], { env: { ...process.env, PORT, LC_ALL: 'C' } });
  const ended = once(demo, 'exit');
  onTestFinished(async () => {
    demo.kill('SIGINT');
    await ended;
  });

  let output = '';
  for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (text) => (output += text));
  await eventually(() => expect(output).toContain('The demo is playing'), 180_000);

  return { PORT, web: new SiteWeb({ PORT }), output };
}
