import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** `npm run guards` sets TESTED_CLI, to run a test against a build that lacks a guard. */
export const CLI = process.env.TESTED_CLI ?? fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

/**
 * What the quick program multiplies its waits by. A lease then lasts 3 s. With less, a process on a busy machine would
 * lose it.
 */
export const TIMER_SCALE = 0.5;

/** Node's arguments for a process whose clock jumps at each SIGUSR2: two hours ahead, two behind, then right again. */
export const WRONG_CLOCK = ['--import', fileURLToPath(new URL('../wrong-clock.mjs', import.meta.url))];

export function peakMegabytesOf({ pid }: ChildProcess) {
  return (Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}

export interface Running {
  role: string;
  /** What it was given besides the site's settings. */
  own: Record<string, string>;
  child: ChildProcess;
  ended: Promise<{ code: number | null; stdout: string; stderr: string }>;
}

/** A site's processes. They run the built program. */
export class Processes {
  readonly running = new Set<Running>();
  log = '';
  /** Node's arguments, before the command's words. By default the program runs as it is shipped, with its real timers. */
  program = [CLI];

  #input: string | Buffer | undefined;

  constructor(private readonly settings: Record<string, string>) {}

  /** Starts `msgexchange <words>`, in a time zone that is neither the airport's nor UTC. */
  spawn(...words: string[]): Running {
    return this.spawnWith({}, ...words);
  }

  spawnWith(own: Record<string, string>, ...words: string[]): Running {
    const env = { PATH: process.env.PATH, TZ: 'America/St_Johns', ...this.settings, ...own };
    const child = spawn(process.execPath, [...this.program, ...words], { env, stdio: 'pipe' });
    child.stdin.on('error', () => {}).end(this.#input);
    this.#input = undefined;
    const output = { stdout: '', stderr: '' };

    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        if (output[name].length < 5_000_000) output[name] += text;
        this.log = (this.log.length > 600_000 ? this.log.slice(-300_000) : this.log) + text;
      });
    }

    const ended = once(child, 'close').then(([code]) => {
      this.running.delete(running);
      return { code, ...output };
    });
    const running = { role: words[0], own, child, ended };
    this.running.add(running);
    return running;
  }

  command(...words: string[]) {
    return this.spawn(...words).ended;
  }

  /** Runs a command with this on its standard input. */
  pipe(input: string | Buffer, ...words: string[]) {
    this.#input = input;
    return this.command(...words);
  }

  /** Runs a command with `--json`. */
  async json(...words: string[]) {
    const { code, stdout, stderr } = await this.command(...words, '--json');

    return { code, stderr, json: stdout ? JSON.parse(stdout) : undefined };
  }

  /** Asks all processes to stop, and waits for them. */
  async stop() {
    await Promise.all([...this.running].map(({ child, ended }) => (child.kill(), ended)));
  }

  /** Kills the processes of one role, or all. */
  async kill(role?: string) {
    const victims = [...this.running].filter((each) => !role || each.role === role);

    for (const { child } of victims) child.kill('SIGKILL');
    await Promise.all(victims.map(({ ended }) => ended));
  }

  /** The most memory that the first process of a role has had. */
  peakMegabytes(role: string) {
    return peakMegabytesOf([...this.running].find((each) => each.role === role)!.child);
  }
}
