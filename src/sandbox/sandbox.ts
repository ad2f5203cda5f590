/** The six servers on loopback ports, with their data in one folder. */
import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort, { portNumbers } from 'get-port';
import { KAFKA, KAFKA_STAND_IN } from './brokers.js';
import { Daemon } from './daemon.js';
import { MARIADB, POSTGRES, REDIS } from './databases.js';
import { ELASTICSEARCH, OPENSEARCH } from './history-servers.js';
import { MOSQUITTO } from './mosquitto.js';
import { IS_ROOT, type Say } from './programs.js';
import { type Place, type Recipe, SERVERS, type Server, type Tools } from './recipe.js';

const START_LIMIT_MS = 120_000;

export const SANDBOX_TIME_ZONE = 'Asia/Shanghai';

/** Best first. */
const RECIPES: Record<Server, Recipe[]> = {
  mailbox: [MARIADB],
  postgres: [POSTGRES],
  redis: [REDIS],
  kafka: [KAFKA, KAFKA_STAND_IN],
  elasticsearch: [ELASTICSEARCH, OPENSEARCH],
  mqtt: [MOSQUITTO],
};

/** The servers that the sandbox can go on without. */
const WITHOUT: Partial<Record<Server, string>> = {
  elasticsearch: 'a history server: no flight will be archived',
  mqtt: 'an MQTT broker: no screen will be driven',
};

interface Layout {
  /** Where the servers keep their data. */
  home: string;
  password: string;
  /** A server gets its own at its first start. */
  ports: Partial<Record<Server, [number, number]>>;
  /** The name of the recipe that each server's data belongs to. */
  chosen: Partial<Record<Server, string>>;
}

async function isOpenToAll(folder: string): Promise<boolean> {
  const isOpen = ((await stat(folder)).mode & 0o001) !== 0;

  return isOpen && (folder === dirname(folder) || isOpenToAll(dirname(folder)));
}

/** Below the range that the kernel gives to outgoing connections, which could take a stopped server's port. */
function freePort(): Promise<number> {
  const first = 12_000 + Math.floor(Math.random() * 18_000);

  return getPort({ host: '127.0.0.1', port: portNumbers(first, first + 500) });
}

async function newLayout(dir: string, say: Say): Promise<Layout> {
  await mkdir(dir, { recursive: true });
  const home = IS_ROOT && !(await isOpenToAll(dir)) ? await mkdtemp('/var/tmp/msgexchange-') : dir;

  if (home !== dir) {
    await chmod(home, 0o711);
    say(`The servers run as nobody, who cannot enter ${dir}, so their data is in ${home}`);
  }

  return { home, password: randomBytes(12).toString('hex'), ports: {}, chosen: {} };
}

export class Sandbox {
  private constructor(
    readonly dir: string,
    private readonly layout: Layout,
    private readonly say: Say,
  ) {}

  static async open(folder: string, say: Say, mode: 'create' | 'existing'): Promise<Sandbox> {
    const dir = resolve(folder);
    const file = join(dir, 'sandbox.json');
    if (existsSync(file)) return new Sandbox(dir, JSON.parse(await readFile(file, 'utf8')) as Layout, say);

    if (mode === 'existing')
      throw new Error(`there is no sandbox in ${dir}; make one with: msgexchange sandbox up --dir ${folder}`);
    if (process.platform !== 'linux') throw new Error('the sandbox needs Linux; elsewhere, use compose.yaml');

    const sandbox = new Sandbox(dir, await newLayout(dir, say), say);
    sandbox.#save();
    return sandbox;
  }

  /** Starts whichever servers are not running. */
  async up(): Promise<void> {
    const failures: string[] = [];
    const started: Server[] = [];

    const startOne = async (server: Server): Promise<void> => {
      if (!(await this.pid(server))) started.push(server);

      await this.#start(server).catch(({ message }: Error) => {
        if (WITHOUT[server]) this.say(`${message}\nGoing on WITHOUT ${WITHOUT[server]}.`);
        else failures.push(message);
      });
    };
    await Promise.all(SERVERS.map(startOne));

    if (failures.length > 0) {
      await Promise.all(started.map((server) => this.stop(server)));
      throw new Error(failures.join('\n'));
    }
    await this.#writeSettings();
  }

  async start(server: Server): Promise<void> {
    await this.#start(server);
    await this.#writeSettings();
  }

  stop(server: Server): Promise<void> {
    return this.#daemon(server).stop(this.#chosen(server)?.stopSignal);
  }

  async down(): Promise<void> {
    await Promise.all(SERVERS.map((server) => this.stop(server)));
  }

  /** Stops the servers and deletes their data, with the sandbox's folder. */
  async destroy(): Promise<void> {
    await this.down();
    for (const folder of [this.layout.home, this.dir]) await rm(folder, { recursive: true, force: true });
  }

  /** Each server leads its own process group. */
  pid(server: Server): Promise<number | undefined> {
    return this.#daemon(server).pid();
  }

  folderOf(server: Server): string {
    return join(this.layout.home, server);
  }

  /** Whether the server is the one we would prefer, and not a stand-in or missing. */
  isReal(server: Server): boolean {
    return this.#chosen(server) === RECIPES[server][0];
  }

  settings(): Record<string, string> {
    const all = SERVERS.map((server) => this.#chosen(server)?.settings(this.#place(server)) ?? {});
    const ofServers = Object.fromEntries(all.flatMap((each) => Object.entries(each)));

    return { ...ofServers, AIRPORT_TZ: SANDBOX_TIME_ZONE, ALLOW_ANONYMOUS: 'true' };
  }

  #chosen(server: Server): Recipe | undefined {
    return RECIPES[server].find(({ name }) => name === this.layout.chosen[server]);
  }

  #place(server: Server): Place {
    const { ports, password } = this.layout;

    return { folder: this.folderOf(server), ports: ports[server] ?? [0, 0], password };
  }

  #daemon(server: Server): Daemon {
    return new Daemon(this.folderOf(server), join(this.dir, `${server}.pid`));
  }

  /** A server that has data keeps its recipe. A new one takes the first that works. */
  async #start(server: Server): Promise<void> {
    this.layout.ports[server] ??= [await freePort(), await freePort()];

    const chosen = this.#chosen(server);
    const recipes = chosen ? [chosen] : RECIPES[server];

    for (const recipe of recipes) {
      try {
        const version = await this.#launch(server, recipe);
        this.layout.chosen[server] = recipe.name;
        this.#save();
        return this.say(`${server}: ${`${recipe.name} ${version}`.trim()} is up. ${recipe.caveat ?? ''}`.trim());
      } catch (error) {
        const problem = `${server}: cannot run ${recipe.name}: ${(error as Error).message}`;
        await this.#daemon(server).stop(recipe.stopSignal);

        if (recipe === recipes.at(-1)) throw new Error(problem, { cause: error });
        this.say(problem);
      }
    }
  }

  async #launch(server: Server, recipe: Recipe): Promise<string> {
    const [daemon, place] = [this.#daemon(server), this.#place(server)];
    const tools: Tools = { say: this.say, write: daemon.write.bind(daemon), run: daemon.run.bind(daemon) };

    if (!(await daemon.pid())) {
      await daemon.write('log', []);
      await daemon.write('tmp/keep', []);
      await daemon.start(await recipe.prepare(place, tools));
    }

    for (const deadline = Date.now() + START_LIMIT_MS; ; await sleep(100)) {
      try {
        return await recipe.check(place);
      } catch (error) {
        if (!(await daemon.pid()))
          throw new Error(`it stopped, saying:\n${await daemon.lastWords()}`, { cause: error });
        if (Date.now() > deadline) throw error;
      }
    }
  }

  /** Servers start side by side, and a synchronous write keeps their saves from mixing. */
  #save(): void {
    writeFileSync(join(this.dir, 'sandbox.json'), JSON.stringify(this.layout), { mode: 0o600 });
  }

  async #writeSettings(): Promise<void> {
    const lines = Object.entries(this.settings()).map(([name, value]) => `${name}=${value}\n`);

    await writeFile(join(this.dir, 'env'), lines.join(''), { mode: 0o600 });
  }
}
