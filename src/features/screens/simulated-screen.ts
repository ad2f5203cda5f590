/** A simulated screen that keeps to the protocol. */
import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import mqtt, { type MqttClient } from 'mqtt';
import type { BoardRow } from '../../board-client/index.js';
import type { ScreenCommand } from './rules/protocol.js';

export type { ScreenCommand };

export interface ScreenOptions {
  url: string;
  namespace: string;
  deviceNo: string;
  statusEveryMs?: number;
  /** Hears every command, the ignored ones too. */
  onCommand?: (command: ScreenCommand, screen: SimulatedScreen) => void;
}

const RECONNECT_MS = 1000;
const LATE_BY_MS = 7000;

export class SimulatedScreen {
  /** Undefined until its first show, and again after a loss of power. */
  flights: BoardRow[] | undefined;
  /** How it answers commands. */
  manner: 'promptly' | 'late' | 'with an error' | 'never' = 'promptly';

  #sequences: Partial<Record<ScreenCommand['type'], number>> = {};
  #client: MqttClient | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(readonly options: ScreenOptions) {}

  /** It stays connected, through the broker's outages too, until `powerOff`. */
  powerOn(): this {
    if (!this.#client) this.#connect();
    return this;
  }

  /** The broker sends its will. */
  powerOff(): void {
    const client = this.#client;
    this.#client = this.flights = undefined;
    this.#sequences = {};

    clearTimeout(this.#timer);
    client?.stream.destroy();
  }

  say(kind: string, payload: unknown): void {
    if (this.#client?.connected) this.#client.publish(this.#topic(kind), JSON.stringify(payload), { qos: 1 }, () => {});
  }

  #topic(kind: string): string {
    return `${this.options.namespace}screens/${this.options.deviceNo}/${kind}`;
  }

  /** Each connection has a client of its own, since its will names its session. */
  #connect(): void {
    const { url, statusEveryMs = 30_000 } = this.options;
    const session = randomUUID();
    const will = { topic: this.#topic('status'), payload: JSON.stringify({ online: false, session }), qos: 1 } as const;

    const client = mqtt.connect(url, { will, reconnectPeriod: 0, keepalive: 30 }).on('error', () => {});
    if (client.stream instanceof Socket) client.stream.setNoDelay();
    this.#client = client;

    const sayOnline = (): void => {
      if (this.#client !== client) return;

      this.say('status', { online: true, session });
      this.#timer = setTimeout(sayOnline, statusEveryMs);
    };

    client.on('connect', () => client.subscribe(this.#topic('command'), { qos: 1 }, (error) => error ?? sayOnline()));
    client.on('message', (_topic, payload) => this.#take(JSON.parse(payload.toString()) as ScreenCommand));
    client.once('close', () => {
      client.end(true);
      if (this.#client !== client) return;

      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#connect(), RECONNECT_MS);
    });
  }

  #take(command: ScreenCommand): void {
    const { commandId, sequence, type } = command;
    const isOld = sequence < (this.#sequences[type] ?? 0);
    const answer = (status: string, message: string): void => this.say('ack', { commandId, status, message });

    if (!isOld && this.manner !== 'with an error') {
      this.#sequences[type] = sequence;
      if (command.type === 'show') this.flights = command.flights;
    }
    this.options.onCommand?.(command, this);
    if (isOld) return;

    if (this.manner === 'promptly') answer('success', 'shown');
    if (this.manner === 'late') setTimeout(answer, LATE_BY_MS, 'success', 'shown').unref();
    if (this.manner === 'with an error') answer('error', '面板无响应');
  }
}
