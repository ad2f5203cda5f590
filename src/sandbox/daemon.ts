/** One server process, which outlives the command that started it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdir, open, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { IS_ROOT, run } from './programs.js';
import type { Launch } from './recipe.js';

const STOP_LIMIT_MS = 40_000;

/** PostgreSQL and Elasticsearch refuse to run as root, and no server should. */
const NOBODY = 65_534;
const SERVER_USER: { uid?: number; gid?: number } = IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {};

/** When the process began, which tells it from a later one with the same id. Undefined once it has ended. */
async function startTimeOf(pid: number): Promise<string | undefined> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
  const [state, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const hasThreadsLeft = Number(fields[16]) > 1;

  return state === 'Z' && !hasThreadsLeft ? undefined : fields[18];
}

export class Daemon {
  /** The record of the process lies outside the server's folder, where the server's user cannot alter it. */
  constructor(
    private readonly folder: string,
    private readonly pidFile: string,
  ) {}

  async write(name: string, lines: string[]): Promise<string> {
    const path = join(this.folder, name);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, lines.map((line) => `${line}\n`).join(''));

    if (IS_ROOT) for (const owned of [this.folder, dirname(path), path]) await chown(owned, NOBODY, NOBODY);
    return path;
  }

  run({ path, args, env }: Launch): Promise<string> {
    return run(path, args, this.#options(env));
  }

  async pid(): Promise<number | undefined> {
    const [pid, startTime] = (await readFile(this.pidFile, 'utf8').catch(() => '')).split(' ');

    return startTime && (await startTimeOf(Number(pid))) === startTime ? Number(pid) : undefined;
  }

  async start({ path, args, env }: Launch): Promise<void> {
    const log = await open(join(this.folder, 'log'), 'a');
    const child = spawn(path, args, { ...this.#options(env), detached: true, stdio: ['ignore', log.fd, log.fd] });

    await once(child, 'spawn').finally(() => log.close());
    await writeFile(this.pidFile, `${child.pid} ${await startTimeOf(child.pid ?? 0)}`);
    child.unref();
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const pid = await this.pid();
    const deadline = Date.now() + STOP_LIMIT_MS;
    if (pid) process.kill(pid, signal);

    while (pid && (await this.pid())) {
      if (Date.now() > deadline) process.kill(-pid, 'SIGKILL');
      await sleep(50);
    }
    await rm(this.pidFile, { force: true });
  }

  async lastWords(): Promise<string> {
    const log = await readFile(join(this.folder, 'log'), 'utf8').catch(() => '');
    const lines = log.split('\n').filter((line) => line && !/^\s+at /.test(line));

    return lines.slice(-8).join('\n');
  }

  /** Servers see none of the caller's environment, so that no setting meant for production can reach them. */
  #options(env: Record<string, string>): { cwd: string; env: NodeJS.ProcessEnv } {
    const cwd = this.folder;
    const basics = { PATH: '/usr/local/bin:/usr/bin:/bin', LANG: 'C.UTF-8', HOME: cwd, TMPDIR: join(cwd, 'tmp') };

    return { ...SERVER_USER, cwd, env: { ...basics, ...env } };
  }
}
