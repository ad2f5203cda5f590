/**
 * A server without internet, played in one folder by an unprivileged user. Each path under `/opt`, `/etc` and `/var/log` is
 * moved into that folder, and what only root could do has a stand-in.
 */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, copyFile, mkdir, mkdtemp, readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import which from 'which';
import { IS_ROOT, program, run } from '../../src/sandbox/programs.js';

const NOBODY = 65_534;

const FOLDERS = ['bin', 'home', 'opt', 'etc/nginx/conf.d', 'etc/systemd/system', 'var/log/nginx', 'tmp'];

/** Besides Node, nginx and PostgreSQL's clients. There is no npm. */
const TOOLS = ['bash', 'tar', 'gzip', 'ln', 'install', 'date'];

const STAND_INS = `
  sudo() { if [ "$1" = -u ]; then shift 2; fi; "$@"; }
  useradd() { :; }`;

const NGINX_MAIN = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
  http { access_log off; include /etc/nginx/conf.d/*.conf;
    ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path tmp/${name};`).join(' ')} }`;

export class OfflineServer {
  /** What `sudoedit` does to a file's text, by the file's name. */
  readonly edits: Record<string, (text: string) => string> = {};
  /** The output of the service and of nginx. */
  log = '';

  readonly #units = new Map<string, ChildProcess>();
  #functions = STAND_INS;

  private constructor(
    readonly root: string,
    readonly env: Record<string, string>,
  ) {}

  /** `files` are put into the user's home, by name. */
  static async with(files: Record<string, string>) {
    const root = await mkdtemp(join(tmpdir(), 'msgexchange-offline-'));
    for (const folder of FOLDERS) await mkdir(join(root, folder), { recursive: true });
    for (const [name, from] of Object.entries(files)) await copyFile(from, join(root, 'home', name));

    const postgres = await program('postgres', ['postgresql'], 'postgresql', () => {});
    const nginx = await program('nginx', ['nginx'], 'nginx', () => {});
    const server = new OfflineServer(root, {
      PATH: `${root}/bin:${dirname(await realpath(postgres.path))}`,
      HOME: join(root, 'home'),
      LD_LIBRARY_PATH: [postgres.env.LD_LIBRARY_PATH, nginx.env.LD_LIBRARY_PATH].filter(Boolean).join(':'),
    });
    onTestFinished(() => server.#destroy());

    // A copy, since Node may lie in a home that the user cannot enter.
    await copyFile(process.execPath, join(root, 'bin/node'));
    for (const tool of TOOLS) await symlink(await which(tool), join(root, 'bin', tool));

    const main = join(root, 'etc/nginx/nginx.conf');
    await writeFile(main, server.#moved(NGINX_MAIN));
    await writeFile(join(root, 'bin/nginx'), `#!/bin/sh\nexec ${nginx.path} -p ${root} -c ${main} -e stderr "$@"`);
    await chmod(join(root, 'bin/nginx'), 0o755);

    if (IS_ROOT) await run('chown', ['-Rh', `${NOBODY}:${NOBODY}`, root]);
    return server;
  }

  read(path: string) {
    return readFile(this.#moved(path), 'utf8');
  }

  /** Types one line of the guide, and returns what it printed. It throws if the command fails. */
  async type(line: string, input = ''): Promise<string> {
    const [, verb, unit] = /^sudo systemctl (\w+) (?:--now )?(\w+)$/.exec(line) ?? [];

    if (verb) await this.#systemctl(verb, unit);
    else if (line.startsWith('sudoedit ')) await this.#edit(line.split(' ').slice(1));
    else if (/^\w+\(\) /.test(line)) this.#functions += `\n${line}`;
    else return this.#runToEnd(line.replace(' -g msgexchange', ''), input);

    return '';
  }

  #moved(text: string) {
    return text.replace(/(?<![\w/-])\/(opt|etc|var\/log)\//g, `${this.root}/$1/`);
  }

  #spawn(line: string, onOutput: (text: string) => void) {
    // Without a terminal, psql reads passwords from its input.
    const options = { cwd: this.env.HOME, env: this.env, detached: true, ...(IS_ROOT && { uid: NOBODY, gid: NOBODY }) };
    const child = spawn('bash', ['--norc', '-c', this.#moved(`${this.#functions}\n${line}`)], options);

    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', onOutput);
    return child;
  }

  async #runToEnd(line: string, input: string) {
    let output = '';
    const child = this.#spawn(line, (text) => (output += text));
    child.stdin.on('error', () => {}).end(input);

    const [code] = await once(child, 'close');
    if (code !== 0) throw new Error(`${line} ended with ${code}:\n${output}`);
    return output;
  }

  async #edit(paths: string[]) {
    for (const path of paths) {
      const edit = this.edits[path.split('/').at(-1)!];
      await writeFile(this.#moved(path), this.#moved(edit(await this.read(path))));
    }
  }

  async #systemctl(verb: string, unit: string) {
    const running = this.#units.get(unit);
    this.#units.delete(unit);
    if (running?.kill()) await once(running, 'close');
    if (verb === 'stop') return;

    const command =
      unit === 'nginx' ? 'nginx' : /^ExecStart=(.*)/m.exec(await this.read(`/etc/systemd/system/${unit}.service`))![1];
    this.#units.set(
      unit,
      this.#spawn(`exec ${command}`, (text) => (this.log += text)),
    );
  }

  async #destroy() {
    for (const child of this.#units.values()) if (child.kill('SIGKILL')) await once(child, 'close');
    await rm(this.root, { recursive: true });
  }
}
