/**
 * The MQTT broker. Sending and listening have a connection each, so that a flood of reports cannot hold commands up.
 * Both use MQTT 5, in which a broker says when it refuses.
 */
import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import mqtt, { type IClientOptions, type MqttClient } from 'mqtt';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Heartbeat } from '../../../board-client/index.js';
import type { Settings } from '../../../config.js';
import type { ServerCheck } from '../../../operations/servers.js';
import { Outage, within, wordsOf } from '../../../stores/failure.js';
import { gatherWrites, tlsOptions } from '../../../stores/sockets.js';
import { WorkFailures } from '../../../stores/work-failures.js';
import { WordedError, type Words } from '../../../texts/words.js';
import type { ScreenServices } from '../index.js';
import {
  type Hear,
  type Outgoing,
  payloadOf,
  REPORT_KINDS,
  type ReportKind,
  type Subscription,
  type Transport,
} from '../rules/protocol.js';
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

/** No screen can have these names. */
const NO_SCREEN = '_probe';
const ALL_SCREENS = '_all';

interface Message {
  topic: string;
  payload: string;
}

interface Connection {
  client: MqttClient;
  /** Rejects when the connection ends. It is never used again. */
  ended: Promise<never>;
  /** The client itself does not keep to the broker's limit on unacknowledged messages. */
  inWindow: LimitFunction;
}

/** Waits for the broker's answer, and drops the connection if there is none. */
async function orDrop<T>(client: MqttClient, ended: Promise<never>, call: Promise<T>): Promise<T> {
  try {
    return await within('mqtt', TIMEOUT_MS, Promise.race([call, ended]));
  } catch (error) {
    client.stream.destroy();
    throw error;
  }
}

export class Broker implements Transport {
  readonly via = 'mqtt';
  readonly #settings: Settings;
  readonly #failures: WorkFailures<'commands' | 'reports'>;
  #sending: Promise<Connection> | undefined;

  constructor({ settings, redis }: ScreenServices) {
    this.#settings = settings;
    this.#failures = new WorkFailures(redis, settings.NAMESPACE, 'mqtt', {
      commands: words('sending to screens fails'),
      reports: words('listening to screens fails'),
    });
  }

  serverCheck(): ServerCheck {
    const rights = words("Give our user the rights that deploy/mosquitto/acl lists, on every screen's topics.");

    // A broker refuses a heartbeat in silence, as it has QoS 0. So one that says nothing is tried here with QoS 1.
    const trySending = async (): Promise<Words> => {
      const command = { topic: this.#topic(NO_SCREEN, 'command'), payload: '{}' };
      const heartbeat = { topic: this.#topic(ALL_SCREENS, 'asOf'), payload: '{"asOf":null,"ageMs":null}' };

      await this.#publish(new Set([command, heartbeat]));
      return words('may be sent');
    };

    return {
      name: 'mqtt',
      label: { en: 'mqtt', zh: 'MQTT' },
      alert: 'MQTT_UNAVAILABLE',
      probe: () => this.#failures.probe(this.#greet()),
      greet: () => this.#greet(),
      settings: words('MQTT_URL with its password, the MQTT_TLS settings, and that the broker speaks MQTT 5'),
      whenItRefuses: rights,
      examinations: [{ name: words('mqtt commands'), fix: rights, look: trySending }],
    };
  }

  async send(commands: readonly Outgoing[]): Promise<Outgoing[]> {
    const unsent = new Set(
      commands.map((each) => ({
        ...each,
        topic: this.#topic(each.deviceNo, 'command'),
        payload: payloadOf(each, each.bodyJson),
      })),
    );

    // The note lapses by itself.
    if (unsent.size > 0) await this.#publish(unsent).catch((error: unknown) => this.#failures.note('commands', error));
    return [...unsent];
  }

  async announce(heartbeat: Heartbeat): Promise<void> {
    const { client, ended } = await this.#sender();

    await orDrop(client, ended, client.publishAsync(this.#topic(ALL_SCREENS, 'asOf'), JSON.stringify(heartbeat)));
  }

  async listen(hear: Hear): Promise<Subscription> {
    try {
      const client = await this.#subscribe(hear);
      this.#failures.clear('reports');

      return { isOpen: () => client.connected, close: () => client.stream.destroy() };
    } catch (error) {
      this.#failures.note('reports', error);
      throw error;
    }
  }

  async close(): Promise<void> {
    (await this.#sending)?.client.stream.destroy();
  }

  /** A round trip that needs no rights. */
  async #greet(): Promise<void> {
    const { client, ended } = await this.#sender();

    await orDrop(client, ended, client.unsubscribeAsync(this.#topic(NO_SCREEN, 'ack')));
  }

  /** A site has one client id for this, so a new leader takes over the session, and what has gathered in it. */
  async #subscribe(hear: Hear): Promise<MqttClient> {
    const options: IClientOptions = {
      clientId: `${this.#settings.NAMESPACE}msgexchange`,
      clean: false,
      properties: {
        sessionExpiryInterval: SESSION_SECONDS,
        receiveMaximum: RECEIVE_WINDOW,
        maximumPacketSize: MAX_PACKET_BYTES,
      },
    };

    const { client, ended } = await this.#connect(options, ({ topic, payload, retain }, done) => {
      const [deviceNo = '', kind] = topic.split('/').slice(-2);
      const waiting = hear({
        deviceNo,
        kind: kind as ReportKind,
        payload: payload as Buffer,
        isRetained: retain,
        via: this.via,
      });

      if (waiting) void waiting.then(() => done());
      else done();
    });

    const topics = REPORT_KINDS.map((kind) => this.#topic('+', kind));
    await orDrop(client, ended, client.subscribeAsync(topics, { qos: 1 }));
    return client;
  }

  #topic(deviceNo: string, kind: ReportKind | 'command' | 'asOf'): string {
    return `${this.#settings.NAMESPACE}screens/${deviceNo}/${kind}`;
  }

  #sender(): Promise<Connection> {
    if (!this.#sending) {
      this.#sending = this.#connect({ clientId: `${this.#settings.NAMESPACE}msgexchange-${randomUUID()}` });
      void this.#sending.then(({ ended }) => ended).catch(() => (this.#sending = undefined));
    }
    return this.#sending;
  }

  /** Removes from the set each that the broker takes. If any is left, it throws the reason. */
  async #publish(unsent: Set<Message>): Promise<void> {
    const { client, inWindow } = await this.#sender();
    const silence = setTimeout(() => client.stream.destroy(), TIMEOUT_MS);
    let failure: Outage | undefined;

    await inWindow.map([...unsent], async (each) => {
      const { topic, payload } = each;
      try {
        if (!client.connected) throw new WordedError(words('the connection is lost'));
        await client.publishAsync(topic, payload, { qos: 1 });
        unsent.delete(each);
      } catch (error) {
        failure ??= new Outage('mqtt', words('{0}: {1}', topic, wordsOf(error)));
      }
      silence.refresh();
    });

    clearTimeout(silence);
    if (failure) throw failure;
  }

  async #connect(options: IClientOptions, handleMessage?: MqttClient['handleMessage']): Promise<Connection> {
    const { MQTT_URL: url = '', MQTT_CERT_FILE: cert, MQTT_KEY_FILE: key, MQTT_TLS, MQTT_CA_FILE } = this.#settings;
    const tls = tlsOptions(MQTT_TLS ?? (cert ? 'verify' : undefined), MQTT_CA_FILE);
    const { protocol, hostname, port, username, password } = new URL(url);

    const client = mqtt.connect({
      protocol: tls || protocol === 'mqtts:' ? 'mqtts' : 'mqtt',
      host: hostname.replace(/[[\]]/g, ''),
      ...(port && { port: Number(port) }),
      ...(username && { username: decodeURIComponent(username), password: decodeURIComponent(password) }),
      ...(tls && { ...tls, cert, key }),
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
    const { properties } = await orDrop(client, ended, greeting);

    return { client, ended, inWindow: pLimit(Math.min(MOST_IN_FLIGHT, properties?.receiveMaximum ?? Infinity)) };
  }
}
