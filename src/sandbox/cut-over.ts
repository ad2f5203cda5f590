/** The story of going live, played with the real commands against the simulated AODB and legacy system. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Environment } from '../config.js';
import { say } from '../runtime/terminal.js';
import { CANCELLED } from './aodb/dialect.js';

const PROGRAM = fileURLToPath(new URL('../cli/main.js', import.meta.url));
const SHADOW: Environment = { SHADOW: 'true', NAMESPACE: 'shadow_' };
const PROFILE = 'site.yaml';
const READY_LIMIT_MS = 60_000;

/** Long enough for some traffic to pass. */
const A_WHILE_MS = 4000;

/** `survey` and `compare` exit with 1 when they find something, and so does a command whose feature was deleted. */
const MAY_FAIL = [0, 1];

export class CutOver {
  readonly #running = new Set<ChildProcess>();

  constructor(
    private readonly settings: Environment,
    /** For the files that the story makes. */
    private readonly dir: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Leaves msgexchange live, and the AODB playing. */
  async play(): Promise<void> {
    const { REDIS_URL = '', NAMESPACE = '' } = this.settings;

    say('\n== The legacy system serves the airport.');
    this.#start(['simulate', '--by-the-clock', '--dialect', '--flights', '800', '--rate', '30']);
    await this.#wait(A_WHILE_MS / 2);
    let legacy = this.#start(['simulate-legacy']);
    await this.#wait(A_WHILE_MS);

    say('\n== We survey its mailbox. The simulator spoils a few messages on purpose.');
    await this.#run(['survey', '--draft-profile', PROFILE], {}, MAY_FAIL);

    say("\n== It has tags that we do not know. We add a status code to the survey's draft, prove it, and set it.");
    await appendFile(join(this.dir, PROFILE), `statuses: { ${CANCELLED}: cancelled }\n`);
    await this.#run(['survey', '--profile', PROFILE], {}, MAY_FAIL);
    await this.#run(['migrate'], SHADOW);
    await this.#run(['profile', 'set', PROFILE], SHADOW);
    await this.#run(['profile', 'show'], SHADOW);

    say('\n== We run in its shadow, and compare. It drops the zero from gates, and ignores last calls.');
    const shadow = await this.#serve(SHADOW);
    await this.#run(['compare', '--legacy', REDIS_URL, '--key', `${NAMESPACE}flightInfo`], SHADOW, MAY_FAIL);

    say('\n== We stop both, and take over. The boards keep its flights until ours replace them.');
    await Promise.all([this.#stop(shadow), this.#stop(legacy)]);
    await this.#run(['takeover', '--yes']);
    const live = await this.#serve();
    await this.#wait(A_WHILE_MS);

    say('\n== We roll back: pause, stop, and start the legacy system on the flights that we left.');
    await this.#run(['pause']);
    await this.#stop(live);
    legacy = this.#start(['simulate-legacy']);
    await this.#wait(A_WHILE_MS);

    say('\n== We take over again, and catch up with what it handled meanwhile.');
    await this.#stop(legacy);
    await this.#run(['unpause']);
    await this.#serve();
    await this.#run(['status'], {}, MAY_FAIL);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#running].map((child) => this.#stop(child)));
  }

  #wait(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.signal });
  }

  #start(words: string[], more: Environment = {}, output: 'inherit' | 'ignore' = 'ignore'): ChildProcess {
    this.signal.throwIfAborted();

    const settingsText = Object.entries(more).map(([name, value]) => `${name}=${value} `);
    say(`$ ${settingsText.join('')}msgexchange ${words.join(' ').replace(/\/\/[^@ ]*@/, '//')}`);

    const env = { ...this.settings, ...more };
    const child = spawn(process.execPath, [PROGRAM, ...words], {
      env,
      cwd: this.dir,
      stdio: ['ignore', output, output],
    });

    this.#running.add(child.on('exit', () => this.#running.delete(child)));
    return child;
  }

  async #run(words: string[], more: Environment = {}, expectedCodes = [0]): Promise<void> {
    const [code] = (await once(this.#start(words, more, 'inherit'), 'exit')) as [number | null];

    this.signal.throwIfAborted();
    if (!expectedCodes.includes(code ?? -1)) throw new Error(`${words[0]} failed`);
  }

  /** Starts the service, and waits until it serves its own flights. */
  async #serve(more: Environment = {}): Promise<ChildProcess> {
    const child = this.#start(['start'], more);
    const isServing = (): Promise<boolean> =>
      fetch(`http://127.0.0.1:${this.settings.PORT}/ready`).then(
        ({ ok }) => ok,
        () => false,
      );

    for (const deadline = performance.now() + READY_LIMIT_MS; !(await isServing()); await this.#wait(200)) {
      if (!this.#running.has(child) || performance.now() > deadline) throw new Error('the service did not get ready');
    }
    return child;
  }

  async #stop(child: ChildProcess): Promise<void> {
    if (this.#running.has(child) && child.kill()) await once(child, 'exit');
  }
}
