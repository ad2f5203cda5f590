import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { program } from '../../../src/sandbox/programs.js';
import { commandsOn } from '../../support/manual.js';
import type { Site } from '../../support/site.js';

/** Runs the wanted commands of `docs/going-live.md`, in its order, with the two settings files that it names. */
export async function manualFor(site: Site, isWanted: (line: string) => boolean) {
  const lines = commandsOn('docs/going-live.md').filter(isWanted);
  const cwd = await mkdtemp(join(tmpdir(), 'msgexchange-manual-'));
  onTestFinished(() => rm(cwd, { recursive: true }));

  const reader = Object.assign(new URL(site.settings.MAILBOX_URL), { username: site.name, password: 'secret' });
  await site.mailbox.query(`CREATE USER ${site.name} IDENTIFIED BY 'secret'`);
  await site.mailbox.query(`GRANT SELECT ON ${site.name}.* TO ${site.name}`);

  const shadow = { SHADOW: 'true', NAMESPACE: `${site.name}_shadow_`, MAILBOX_URL: reader.href };
  for (const [name, more] of Object.entries({ live: {}, shadow })) {
    const settings = Object.entries<string>({ ...site.settings, ...more });
    await writeFile(join(cwd, `${name}.env`), settings.map(([key, value]) => `${key}="${value}"\n`).join(''));
  }

  const postgres = await program('postgres', ['postgresql'], 'postgresql', () => {});
  const PATH = `${dirname(await realpath(postgres.path))}:${process.env.PATH}`;
  const env = { ...postgres.env, PATH, LEGACY_URL: site.settings.REDIS_URL, DATABASE_URL: site.settings.DATABASE_URL };

  const msgexchange = [process.execPath, ...site.processes.program].map((word) => `"${word}"`).join(' ');

  const begin = (expected: string) => {
    const line = lines.shift() ?? '';
    expect(line).toContain(expected);

    const words = line.replace(/^msgexchange/, msgexchange).replace('flightInfo', `${site.name}_flightInfo`);
    const child = spawn('sh', ['-c', `exec ${words}`], { cwd, env });
    onTestFinished(() => void child.kill('SIGKILL'));

    let output = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => ((output += text), (site.processes.log += text)));

    const ended = once(child, 'close').then(([code]) => ({ code, output }));
    return { ended, stop: () => (child.kill(), ended) };
  };

  const run = async (expected: string, code = 0) => {
    const ended = await begin(expected).ended;
    expect(ended.code, ended.output).toBe(code);
    return ended.output;
  };
  return { lines, cwd, env, begin, run };
}
