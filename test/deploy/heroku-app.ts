/** A stand-in for one Heroku app: its command line, its API, and dynos that really run the `Procfile`'s lines. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { onTestFinished } from 'vitest';
import { run } from '../../src/sandbox/programs.js';
import { serveHttp } from '../support/proxy.js';
import { peakMegabytesOf } from '../support/site/processes.js';

const PROCFILE = Object.fromEntries(
  readFileSync('Procfile', 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(': ')),
);

const TOKEN = 'HRKU-rehearsal';

const WITHOUT_EFFECT = ['plugins:install', 'pg:backups:capture'];

export const CANNOT_SCALE = 'Cannot update to more than 1 Basic size dynos per process type.';

/** The shell splits a line into its words, and the one command that the manual nests gives a token. */
const SHELL = `
  heroku() { if [ "$1" = authorizations:create ]; then echo ${TOKEN}; else printf '%s\\0' "$@"; fi; }
  git() { printf '%s\\0' "git:$1"; }`;

interface Services {
  /** By the add-on's name, the variables that it sets. */
  addOns: Record<string, Record<string, string>>;
  createTopic(name: string, partitions: number): Promise<unknown>;
  /** Where the router would send calls. */
  port: string;
  /** The variables of the person who types. */
  shell: Record<string, string>;
}

export class HerokuApp {
  readonly config: Record<string, string> = {};
  readonly dynos: Record<string, ChildProcess[]> = { web: [], poller: [], worker: [] };
  /** The statuses with which the API answers the next calls to scale, before it looks at them. */
  readonly refusals: number[] = [];
  /** Each call to scale, as its quantity and its answer's status. */
  readonly scalings: string[] = [];
  log = '';
  errorOutput = '';
  peakMegabytes = 0;

  #name = '';
  #dynoType = 'basic';
  #isReleased = false;

  constructor(private readonly services: Services) {
    onTestFinished(() => {
      for (const dyno of Object.values(this.dynos).flat()) dyno.kill('SIGKILL');
    });
  }

  /** Types one line. It returns what a one-off dyno printed, and throws if that fails. */
  async type(line: string): Promise<string> {
    const env = { PATH: process.env.PATH, ...this.services.shell };
    const [command, ...words] = (await run('bash', ['--norc', '-c', `${SHELL}\n${line}`], { env }))
      .split('\0')
      .slice(0, -1);
    const pairs = words.map((word) => word.split(/=(.*)/s));

    if (command === 'run') return this.#runToEnd('run', words.slice(words.indexOf('--') + 1).join(' '));

    if (command === 'create') await this.#create(words[0]);
    else if (command === 'addons:create') Object.assign(this.config, this.services.addOns[words[0].split(':')[0]]);
    else if (command === 'kafka:topics:create') await this.services.createTopic(words[0], Number(words[2]));
    else if (command === 'config:set') Object.assign(this.config, Object.fromEntries(pairs));
    else if (command === 'git:push') await this.#release();
    else if (command === 'ps:type') this.#dynoType = words[0];
    else if (command === 'ps:scale') await Promise.all(pairs.map(([role, count]) => this.#scale(role, Number(count))));
    else if (!WITHOUT_EFFECT.includes(command)) throw new Error(`the stand-in does not know: ${line}`);

    return '';
  }

  async #create(name: string) {
    this.#name = name;

    this.config.HEROKU_API_URL = await serveHttp(({ method, url, headers }, body, response) => {
      const answer = (status: number, json: object) => response.writeHead(status).end(JSON.stringify(json));

      if (url !== `/apps/${this.#name}/formation/worker`) return answer(404, { message: "Couldn't find that app." });
      if (headers.authorization !== `Bearer ${TOKEN}`) return answer(401, { message: 'Invalid credentials provided.' });
      if (!headers.accept?.endsWith('version=3')) return answer(400, { message: 'Please specify a version.' });
      if (method === 'GET') return answer(200, { quantity: this.dynos.worker.length });

      const { quantity } = JSON.parse(body);
      const status = this.refusals.shift() ?? (this.#dynoType === 'basic' && quantity > 1 ? 422 : 200);
      this.scalings.push(`${quantity} ${status}`);
      if (status !== 200) return answer(status, { message: status === 422 ? CANNOT_SCALE : 'Try again later.' });

      void this.#scale('worker', quantity);
      return answer(200, { quantity });
    });
  }

  /** The first release starts one web dyno by itself. */
  async #release() {
    await this.#runToEnd('release', PROCFILE.release);

    if (!this.#isReleased) await this.#scale('web', 1);
    this.#isReleased = true;
  }

  async #scale(role: string, count: number) {
    const dynos = this.dynos[role];
    while (dynos.length < count) {
      const dyno = this.#start(`${role}.${dynos.length + 1}`, PROCFILE[role]);

      dyno.stdout.on('data', (text) => (this.log += text));
      dyno.stderr.on('data', (text) => (this.errorOutput += text));
      dynos.push(dyno);
    }

    const stopping = dynos.splice(count).map(async (dyno) => {
      this.peakMegabytes = Math.max(this.peakMegabytes, peakMegabytesOf(dyno));
      dyno.kill('SIGTERM');

      const [code] = await once(dyno, 'close');
      if (code !== 0) this.errorOutput += `a ${role} dyno ended with ${code}\n`;
    });
    await Promise.all(stopping);
  }

  #start(DYNO: string, command: string) {
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    const env = { PATH, NODE_ENV: 'production', DYNO, PORT: this.services.port, ...this.config };

    return spawn('bash', ['--norc', '-c', command], { env });
  }

  async #runToEnd(name: string, command: string) {
    const dyno = this.#start(name, command);
    let output = '';
    for (const stream of [dyno.stdout, dyno.stderr]) stream.on('data', (text) => (output += text));

    const [code] = await once(dyno, 'close');
    if (code !== 0) throw new Error(`${command} ended with ${code}:\n${output}`);
    return output;
  }
}
