/** Finds the programs that the sandbox runs, or fetches them into a cache folder. It never changes the system. */
import { type ExecFileOptions, execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { homedir, machine } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';

export type Say = (line: string) => void;

export const IS_ROOT: boolean = process.getuid?.() === 0;

/** Root's servers run as nobody, who cannot enter root's home. */
function cacheFolder(): string {
  const own = IS_ROOT ? '/var/cache' : (process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'));

  return process.env.MSGEXCHANGE_CACHE ?? join(own, 'msgexchange');
}

/** Returns what the program printed. If it fails, the error has the most telling of those lines. */
export async function run(program: string, args: string[], options: ExecFileOptions = {}): Promise<string> {
  try {
    const { stdout, stderr } = await promisify(execFile)(program, args, {
      timeout: 600_000,
      maxBuffer: 2 ** 26,
      ...options,
      encoding: 'utf8',
    });
    return stdout + stderr;
  } catch (error) {
    const { stdout = '', stderr = '', message } = error as { stdout?: string; stderr?: string; message: string };
    const lines = `${stdout}\n${stderr}`.trim().split('\n');
    const telling = lines.find((line) => /error|fatal|^E:/i.test(line)) ?? lines.at(-1);
    throw new Error(`${program} failed: ${(telling || message).slice(0, 400)}`, { cause: error });
  }
}

/** Fills a cache entry once. It appears whole or not at all, so an interrupted or concurrent fetch does no harm. */
export async function cached(
  name: string,
  what: string,
  say: Say,
  fill: (folder: string) => Promise<unknown>,
): Promise<string> {
  const entry = join(cacheFolder(), name);
  if (existsSync(entry)) return entry;

  await mkdir(cacheFolder(), { recursive: true });
  const draft = await mkdtemp(`${entry}.draft-`);
  const started = Date.now();
  const progress = setInterval(
    () => say(`  still fetching ${what} (${Math.round((Date.now() - started) / 1000)} s)`),
    10_000,
  );

  try {
    say(`Fetching ${what} into ${entry}`);
    await fill(draft);
    await chmod(draft, 0o755);
    await rename(draft, entry).catch((error: unknown) => existsSync(entry) || Promise.reject(error));
    return entry;
  } finally {
    clearInterval(progress);
    await rm(draft, { recursive: true, force: true });
  }
}

/** Unpacks Debian packages, and those of their dependencies that the system lacks. */
async function unpackDebian(packages: string[], folder: string): Promise<void> {
  const apt = join(folder, 'apt');
  const archives = join(apt, 'archives');
  const settings = [
    `Dir::State::Lists=${apt}/lists`,
    `Dir::Cache=${apt}`,
    `Dir::Cache::archives=${archives}`,
    'Debug::NoLocking=1',
  ];
  const options = settings.flatMap((setting) => ['-o', setting]);

  for (const part of ['lists/partial', 'archives/partial']) await mkdir(join(apt, part), { recursive: true });
  await run('apt-get', [...options, 'update']);
  const download = ['install', '--yes', '--download-only', '--reinstall', '--no-install-recommends'];
  await run('apt-get', [...options, ...download, ...packages]);

  for (const file of await readdir(archives)) {
    if (file.endsWith('.deb')) await run('dpkg', ['-x', join(archives, file), folder]);
  }
  await rm(apt, { recursive: true });
}

export interface Program {
  path: string;
  /** What it needs in its environment in order to find its libraries. */
  env: Record<string, string>;
}

async function locate(name: string, root: string): Promise<string | null> {
  const postgres = join(root, 'usr/lib/postgresql');
  const versions = await readdir(postgres).catch((): string[] => []);
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a)).map((version) => join(postgres, version, 'bin'));
  const onPath = root === '/' ? [process.env.PATH] : [];
  const folders = [...onPath, join(root, 'usr/bin'), join(root, 'usr/sbin'), ...newestFirst];

  return which(name, { path: folders.join(delimiter), nothrow: true });
}

/** An installed program, or else the one from these Debian packages. `install` names the package to suggest. */
export async function program(name: string, packages: string[], install: string, say: Say): Promise<Program> {
  const installed = await locate(name, '/');
  if (installed) return { path: installed, env: {} };

  try {
    const root = await cached(`${install}-${machine()}`, install, say, (folder) => unpackDebian(packages, folder));
    const libraries = ['usr/lib', 'lib'].map((folder) => join(root, folder, `${machine()}-linux-gnu`));
    const path = await locate(name, root);
    if (!path) throw new Error(`its packages have no ${name}`);

    return { path, env: { LD_LIBRARY_PATH: libraries.join(delimiter) } };
  } catch (error) {
    throw new Error(
      `${name} is not installed, and fetching it failed (${(error as Error).message}). ` +
        `Install it with: sudo apt-get install ${install}`,
    );
  }
}

async function required(name: string, install: string, path?: string): Promise<string> {
  const found = await which(name, { nothrow: true, path });
  if (!found) throw new Error(`${name} is not installed. Install it with: sudo apt-get install ${install}`);

  return found;
}

export async function java(): Promise<{ path: string; home: string }> {
  const preferred = process.env.JAVA_HOME ? [join(process.env.JAVA_HOME, 'bin')] : [];
  const path = await required('java', 'default-jre-headless', [...preferred, process.env.PATH].join(delimiter));
  const properties = await run(path, ['-XshowSettings:properties', '-version']);

  if (Number(/java\.specification\.version = (\d+)/.exec(properties)?.[1]) < 17) {
    throw new Error(
      `${path} is older than Java 17. Install a newer one with: sudo apt-get install openjdk-17-jre-headless`,
    );
  }
  return { path, home: /java\.home = (.*)/.exec(properties)?.[1] ?? '' };
}

/** Runs a goal of Maven's dependency plugin in the folder, for a project that needs these `group:artifact:version`s. */
export async function maven(folder: string, artifacts: string[], goal: string, ...settings: string[]): Promise<void> {
  const mvn = await required('mvn', 'maven');
  const coordinates = (id: string): string =>
    id.replace(/(.*):(.*):(.*)/, '<groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version>');
  const listed = artifacts.map((id) => `<dependency>${coordinates(id)}</dependency>`).join('');

  await writeFile(
    join(folder, 'pom.xml'),
    `<project><modelVersion>4.0.0</modelVersion>${coordinates('local:sandbox:1')}
     <dependencies>${listed}</dependencies></project>`,
  );
  const plugin = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1';
  await run(mvn, ['-B', '-q', `${plugin}:${goal}`, ...settings.map((setting) => `-D${setting}`)], { cwd: folder });
}
