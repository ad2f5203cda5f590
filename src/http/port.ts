/** The web role's port. What answers on it can change while it listens, so that no caller is refused in between. */
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { Logger } from 'pino';
import type { Settings } from '../config.js';
import type { Stoppable } from '../runtime/loop.js';
import { limitConnections } from './limits.js';

export class Port implements Stoppable {
  readonly #server: Server;
  #listening: Promise<void> | undefined;

  constructor(
    private readonly settings: Pick<Settings, 'HOST' | 'PORT' | 'TRUST_PROXY'>,
    private readonly log: Logger,
  ) {
    this.#server = limitConnections(createServer(), Boolean(settings.TRUST_PROXY));
  }

  /** It begins to listen, unless it does so already. */
  serve(handler: RequestListener): Promise<void> {
    this.#server.removeAllListeners('request').on('request', handler);

    return (this.#listening ??= this.#listen());
  }

  /** For a stand-in, which must never take the place of the real handler. */
  serveFirst(handler: RequestListener): Promise<void> {
    return this.#listening ?? this.serve(handler);
  }

  async #listen(): Promise<void> {
    const { HOST, PORT } = this.settings;

    await once(this.#server.listen({ port: PORT, host: HOST, backlog: 4096 }), 'listening').catch((error: Error) => {
      this.#listening = undefined;
      throw new Error(`cannot listen on HOST=${HOST} PORT=${PORT}: ${error.message}`);
    });
    this.log.info(`listening on http://${HOST}:${PORT}`);
  }

  async stop(): Promise<void> {
    const draining = setInterval(() => this.#server.closeIdleConnections(), 100);

    await once(this.#server.close(), 'close');
    clearInterval(draining);
  }
}
