import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';

type Verdict = 'drop-reply' | 'hold-reply' | 'drop-request' | undefined;

/** A loopback TCP proxy in front of one of our own servers, for the faults that a network has. */
export class TcpProxy {
  /** Sees what a client sends. It may have the server's reply to it dropped, or the request itself. */
  inspect: ((sent: string) => Verdict) | undefined;
  url = '';
  /** Added to each round trip. With `isUneven`, each piece is held for a random part of twice that. */
  latencyMs = 0;
  isUneven = false;

  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((client) => this.#link(client));
  #target = new URL('tcp://127.0.0.1');
  #mode: 'open' | 'hung' | 'cut' = 'open';

  static async before(url: string): Promise<TcpProxy> {
    const proxy = new TcpProxy();
    await once(proxy.#server.listen(0, '127.0.0.1').unref(), 'listening');

    proxy.#target = new URL(url);
    proxy.url = url.replace(`:${proxy.#target.port}`, `:${(proxy.#server.address() as AddressInfo).port}`);
    return proxy;
  }

  get port() {
    return Number(new URL(this.url).port);
  }

  /** As when a host name is moved: new connections go there, and open ones stay where they are. */
  pointAt(port: number) {
    this.#target.port = String(port);
  }

  /** Sockets stay open and nothing passes. Those that were open never work again, as after a firewall forgets them. */
  hang() {
    this.#mode = 'hung';
    for (const socket of this.#sockets)
      socket
        .removeAllListeners('data')
        .removeAllListeners('close')
        .on('data', () => {});
  }

  cut() {
    this.#mode = 'cut';
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.clear();
  }

  mend() {
    this.#mode = 'open';
  }

  close() {
    this.cut();
    this.#server.close();
  }

  #link(client: Socket) {
    this.#sockets.add(client.on('error', () => {}).setNoDelay());
    if (this.#mode === 'cut') client.destroy();
    if (this.#mode !== 'open') return;

    const server = connect(Number(this.#target.port), '127.0.0.1')
      .on('error', () => {})
      .setNoDelay();
    this.#sockets.add(server);
    const [outward, back] = [this.#delayLine(), this.#delayLine()];
    let verdict: Verdict;

    client.on('data', (bytes) => {
      verdict ??= this.inspect?.(bytes.toString('latin1'));
      if (verdict === 'drop-request') client.destroy();
      else outward(() => server.write(bytes));
    });
    server.on('data', (bytes) => {
      if (verdict === 'drop-reply') client.destroy();
      else if (!verdict) back(() => client.write(bytes));
    });

    client.on('close', () => outward(() => server.end()));
    server.on('close', () => back(() => client.end()));
    for (const socket of [client, server]) socket.on('close', () => this.#sockets.delete(socket));
  }

  /** One direction of one connection. Its steps keep their order, whatever each one's delay. */
  #delayLine() {
    const waiting: { step: () => void; isDue: boolean }[] = [];

    return (step: () => void) => {
      if (this.latencyMs === 0 && waiting.length === 0) return step();

      const entry = { step, isDue: false };
      waiting.push(entry);
      setTimeout(
        () => {
          entry.isDue = true;
          while (waiting[0]?.isDue) waiting.shift()!.step();
        },
        this.latencyMs * (this.isUneven ? Math.random() : 0.5),
      );
    };
  }
}

export type HttpHandler = (request: IncomingMessage, body: string, response: ServerResponse) => unknown;

/** A loopback HTTP server, for webhooks, stand-ins and proxies. */
export async function serveHttp(handle: HttpHandler) {
  const server = createHttpServer((request, response) => {
    text(request)
      .then((body) => handle(request, body, response))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
