/**
 * The MQTT broker. Sending and listening have a connection each, so that a flood of reports cannot hold commands up.
 * Both use MQTT 5, in which a broker says when it refuses.
 */
import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import mqtt, { type IClientOptions, type MqttClient } from 'mqtt';
import pLimit, { type LimitFunction } from 'p-limit';
import { Outage, within, wordsOf } from '../../../stores/failure.js';
import { gatherWrites } from '../../../stores/gather-writes.js';
import type { TlsOptions } from '../../../stores/tls.js';
import { WordedError } from '../../../texts/words.js';
import { type RawReport, REPORT_KINDS, type ReportKind } from '../rules/reports.js';
import { words } from '../texts.js';

const TIMEOUT_MS = 5000;
const KEEP_ALIVE_SECONDS = 10;
const MOST_IN_FLIGHT = 500;

/** While no poller listens, the broker keeps what screens send for this long. */
const SESSION_SECONDS = 3600;

/** A broker queues only so much beyond this window, and Mosquitto's default would drop most of a mass reconnection. */
const RECEIVE_WINDOW = 20_000;

/** The broker drops anything larger, so it never takes our memory. */
const MAX_PACKET_BYTES = 2 * 1024 * 1024;

/** No screen can have this name. */
const NO_SCREEN = '_probe';

export interface BrokerAddress {
  url: string;
  tls: (TlsOptions & { cert?: string; key?: string }) | undefined;
  namespace: string;
}

export interface Outgoing {
  deviceNo: string;
  payload: string;
}

export interface Listener {
  readonly isOpen: boolean;
  close(): void;
}

/** The next report is taken once what this returns has resolved. */
export type Hear = (report: RawReport) => Promise<unknown> | undefined;

interface Connection {
  client: MqttClient;
  /** Rejects when the connection ends. It is never used again. */
  ended: Promise<never>;
  /** The client itself does not keep to the broker's limit on unacknowledged messages. */
  inWindow: LimitFunction;
}

export class Broker {
  #sending: Promise<Connection> | undefined;

  constructor(private readonly address: BrokerAddress) {}

  /** A round trip that needs no rights. */
  async probe(): Promise<void> {
    const { client, ended } = await this.#sender();

    await this.#orDrop(client, Promise.race([client.unsubscribeAsync(this.#topic(NO_SCREEN, 'ack')), ended]));
  }

  /** Throws unless we may send commands. */
  async probeRights(): Promise<void> {
    const [failure] = (await this.send([{ deviceNo: NO_SCREEN, payload: '{}' }])).values();
    if (failure) throw failure;
  }

  /** Returns those that the broker did not take, each with the reason. */
  async send<Each extends Outgoing>(messages: readonly Each[]): Promise<Map<Each, unknown>> {
    const unsent = new Map<Each, unknown>(messages.map((each) => [each, undefined]));

    try {
      await this.#sendAll(await this.#sender(), unsent);
    } catch (error) {
      for (const each of unsent.keys()) unsent.set(each, error);
    }
    return unsent;
  }

  /** A site has one client id for this, so a new leader takes over the session, and what has gathered in it. */
  async listen(hear: Hear): Promise<Listener> {
    const options: IClientOptions = {
      clientId: `${this.address.namespace}msgexchange`,
      clean: false,
      properties: {
        sessionExpiryInterval: SESSION_SECONDS,
        receiveMaximum: RECEIVE_WINDOW,
        maximumPacketSize: MAX_PACKET_BYTES,
      },
    };

    const { client, ended } = await this.#connect(options, ({ topic, payload, retain }, done) => {
      const [deviceNo = '', kind] = topic.split('/').slice(-2);
      const waiting = hear({ deviceNo, kind: kind as ReportKind, payload: payload as Buffer, isRetained: retain });

      if (waiting) void waiting.then(() => done());
      else done();
    });

    const topics = REPORT_KINDS.map((kind) => this.#topic('+', kind));
    await this.#orDrop(client, Promise.race([client.subscribeAsync(topics, { qos: 1 }), ended]));

    return {
      get isOpen(): boolean {
        return client.connected;
      },
      close: () => client.stream.destroy(),
    };
  }

  async close(): Promise<void> {
    (await this.#sending)?.client.stream.destroy();
  }

  #topic(deviceNo: string, kind: ReportKind | 'command'): string {
    return `${this.address.namespace}screens/${deviceNo}/${kind}`;
  }

  #sender(): Promise<Connection> {
    if (!this.#sending) {
      this.#sending = this.#connect({ clientId: `${this.address.namespace}msgexchange-${randomUUID()}` });
      void this.#sending.then(({ ended }) => ended).catch(() => (this.#sending = undefined));
    }
    return this.#sending;
  }

  async #sendAll<Each extends Outgoing>({ client, inWindow }: Connection, unsent: Map<Each, unknown>): Promise<void> {
    const silence = setTimeout(() => client.stream.destroy(), TIMEOUT_MS);

    const publish = async (each: Each): Promise<void> => {
      const topic = this.#topic(each.deviceNo, 'command');
      try {
        if (!client.connected) throw new WordedError(words('the connection is lost'));
        await client.publishAsync(topic, each.payload, { qos: 1 });
        unsent.delete(each);
      } catch (error) {
        unsent.set(each, new Outage('mqtt', words('{0}: {1}', topic, wordsOf(error))));
      }
      silence.refresh();
    };

    await Promise.all([...unsent.keys()].map((each) => inWindow(publish, each)));
    clearTimeout(silence);
  }

  async #connect(options: IClientOptions, handleMessage?: MqttClient['handleMessage']): Promise<Connection> {
    const { url, tls } = this.address;
    const { protocol, hostname, port, username, password } = new URL(url);

    const client = mqtt.connect({
      protocol: tls || protocol === 'mqtts:' ? 'mqtts' : 'mqtt',
      host: hostname.replace(/[[\]]/g, ''),
      ...(port && { port: Number(port) }),
      ...(username && { username: decodeURIComponent(username), password: decodeURIComponent(password) }),
      ...tls,
      protocolVersion: 5,
      keepalive: KEEP_ALIVE_SECONDS,
      reconnectPeriod: 0,
      ...options,
    });
    if (handleMessage) client.handleMessage = handleMessage;
    client.on('packetsend', () => gatherWrites(client.stream));
    if (client.stream instanceof Socket) client.stream.setNoDelay();

    const ended = new Promise<never>((_, reject) => {
      client.on('error', reject).on('close', () => reject(new WordedError(words('the connection was closed'))));
    });

    // Ending the client fails the messages that are in flight, which would otherwise wait for ever.
    void ended.catch(() => client.end(true));

    const greeting = new Promise<mqtt.IConnackPacket>((resolve) => client.once('connect', resolve));
    const { properties } = await this.#orDrop(client, Promise.race([greeting, ended]));

    return { client, ended, inWindow: pLimit(Math.min(MOST_IN_FLIGHT, properties?.receiveMaximum ?? Infinity)) };
  }

  async #orDrop<T>(client: MqttClient, call: Promise<T>): Promise<T> {
    try {
      return await within('mqtt', TIMEOUT_MS, call);
    } catch (error) {
      client.stream.destroy();
      throw error;
    }
  }
}
