import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KAFKA } from '../../src/sandbox/brokers.js';
import { Daemon } from '../../src/sandbox/daemon.js';
import type { Launch, Place, Recipe } from '../../src/sandbox/recipe.js';
import { eventually } from './eventually.js';
import { TcpProxy } from './proxy.js';
import { freePort } from './site.js';

export interface Alterations {
  /** Further arguments. */
  args?: string[];
  /** Changes Kafka's properties. */
  lines?: (lines: string[]) => string[];
  /** Changes the commands that prepare its data. */
  setUp?: (launch: Launch) => Launch;
}

/** One more server, beside the sandbox's: one of its recipes, altered. */
export class OwnServer {
  alterations: Alterations = {};
  readonly daemon: Daemon;

  private constructor(
    readonly recipe: Recipe,
    readonly place: Place,
    private readonly home: string,
  ) {
    this.daemon = new Daemon(place.folder, join(home, 'pid'));
  }

  static async of(recipe: Recipe, alterations: Alterations = {}) {
    const home = await mkdtemp(join(tmpdir(), 'msgexchange-server-'));
    await chmod(home, 0o711);

    const place: Place = { folder: join(home, 'server'), ports: [await freePort(), await freePort()], password: 'p' };
    const server = Object.assign(new OwnServer(recipe, place, home), { alterations });
    await server.daemon.write('tmp/keep', []);

    return server;
  }

  get port() {
    return this.place.ports[0];
  }

  settings() {
    return this.recipe.settings(this.place);
  }

  /** Starts it without waiting for it to answer. */
  async launch() {
    const { args = [], lines, setUp } = this.alterations;

    const launch = await this.recipe.prepare(this.place, {
      say: () => {},
      write: (name, text) => this.daemon.write(name, name === 'server.properties' ? (lines?.(text) ?? text) : text),
      run: (each) => this.daemon.run(setUp?.(each) ?? each),
    });
    await this.daemon.start({ ...launch, args: [...launch.args, ...args] });
  }

  async start() {
    await this.launch();
    await eventually(() => this.recipe.check(this.place), 120_000).catch(async (error) => {
      throw new Error(`${this.recipe.name} does not answer: ${await this.daemon.lastWords()}`, { cause: error });
    });
    return this;
  }

  stop() {
    return this.daemon.stop(this.recipe.stopSignal);
  }

  /** SIGQUIT is PostgreSQL's own way to die at once, with all its backends and no checkpoint. */
  crash() {
    return this.daemon.stop(this.recipe.name === 'PostgreSQL' ? 'SIGQUIT' : 'SIGKILL');
  }

  async destroy() {
    await this.crash();
    await rm(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * Clients go to the address that a broker advertises, so a proxy must be advertised. This gives the broker a second
 * listener for it, and the first stays direct. `more` are further properties.
 */
export async function brokerBehindProxy(more: string[] = []) {
  const [broker, inner] = [await OwnServer.of(KAFKA), await freePort()];
  const link = await TcpProxy.before(`tcp://127.0.0.1:${inner}`);
  const isOnlyBroker = more.includes('process.roles=broker');
  const controller = isOnlyBroker ? '' : `,CONTROLLER://127.0.0.1:${broker.place.ports[1]}`;

  broker.alterations.lines = (lines) => [
    ...lines,
    `listeners=PLAINTEXT://127.0.0.1:${broker.port},PROXIED://127.0.0.1:${inner}${controller}`,
    `advertised.listeners=PLAINTEXT://127.0.0.1:${broker.port},PROXIED://127.0.0.1:${link.port}`,
    'listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT',
    ...more,
  ];
  return { broker, link };
}
