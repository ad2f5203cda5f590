/** A screen that speaks HTTP, in a browser or in Node. The board page draws what it holds. */
import { type Heartbeat, StreamClient, type StreamOptions } from '../../board-client/index.js';
import type { CommandType, ScreenCommand } from './rules/protocol.js';

/** A heartbeat with no *as of* means that the service does not count us as online, so then we say it sooner. */
const STATUS_EVERY_MS = { known: 50_000, unknown: 10_000 };

/** Screens that connected at the same moment must not all report at the same moment for ever after. */
const randomShare = (): number => 0.3 + 0.7 * Math.random();

/** A screen with a view gets its show when it comes online. If *as of* moves on this often without one, it has no view. */
const ADVANCES_BEFORE_SHOW = 10;

type CommandOf<Type extends CommandType> = Extract<ScreenCommand, { type: Type }>;

export interface ScreenClientOptions extends StreamOptions {
  deviceNo: string;
  onChange: (screen: ScreenClient) => void;
}

export class ScreenClient extends StreamClient {
  /** Undefined while it has no view. It is kept while the service is away. */
  show: CommandOf<'show'> | undefined;

  readonly #options: ScreenClientOptions;
  readonly #sequences: Partial<Record<CommandType, number>> = {};
  readonly #unacked = new Map<CommandType, string>();
  #notice: CommandOf<'notice'> | undefined;
  #session = '';
  #saidOnlineAt = -Infinity;
  #shareOfPause = 1;
  /** Each *as of* that this connection has heard. Undefined once its first show has come. */
  #heardWithoutShow: Set<string | null> | undefined;

  constructor(options: ScreenClientOptions) {
    super(options);
    this.#options = options;
  }

  /** The text to show now, if any. This device's own clock plays no part. */
  get notice(): string {
    const hasRunOut = Date.parse(this.#notice?.until ?? '') <= (this.now() ?? -Infinity);

    return hasRunOut ? '' : (this.#notice?.text ?? '');
  }

  /** Returns the function to call once what the screen holds now has been drawn. It sends the acks. */
  drawing(): () => void {
    const held = [...this.#unacked];

    return () => {
      for (const [type, commandId] of held.filter(([type, commandId]) => this.#unacked.get(type) === commandId)) {
        this.#unacked.delete(type);
        this.#say('ack', { commandId, status: 'success', message: 'shown' });
      }
    };
  }

  protected pathOfStream(): string {
    // A page that is not served over TLS has no `randomUUID`.
    this.#session = crypto.getRandomValues(new Uint32Array(2)).join('-');
    this.#saidOnlineAt = -Infinity;
    this.#heardWithoutShow = new Set();

    return `${this.#pathOf('command')}?session=${this.#session}`;
  }

  protected take(events: { name: string; data: unknown }[]): void {
    for (const { name, data } of events) {
      if (name === 'command') this.#takeCommand(data as ScreenCommand);
      if (name === 'heartbeat') this.#takeHeartbeat(data as Heartbeat);
    }
  }

  protected changed(): void {
    this.#options.onChange(this);
  }

  #takeCommand(command: ScreenCommand): void {
    if (command.sequence < (this.#sequences[command.type] ?? 0)) return;

    this.#sequences[command.type] = command.sequence;
    this.#unacked.set(command.type, command.commandId);

    if (command.type === 'notice') this.#notice = command;
    if (command.type === 'show') {
      this.show = command.view ? command : undefined;
      this.#heardWithoutShow = undefined;
    }
  }

  #takeHeartbeat(heartbeat: Heartbeat): void {
    const isKnown = heartbeat.asOf !== null;

    if (performance.now() - this.#saidOnlineAt > this.#shareOfPause * STATUS_EVERY_MS[isKnown ? 'known' : 'unknown']) {
      this.#saidOnlineAt = performance.now();
      this.#shareOfPause = randomShare();
      this.#say('status', { online: true, session: this.#session, showsMoved: true });
    }
    if (!isKnown) return;

    // Flights from an earlier connection may have changed since, so a heartbeat says nothing about them.
    if (this.show && this.#heardWithoutShow) {
      if (this.#heardWithoutShow.add(heartbeat.asOf).size <= ADVANCES_BEFORE_SHOW) return;
      this.show = undefined;
    }
    this.noteHeartbeat(heartbeat);
  }

  /** If it fails, the connection ends. On the next one we are sent everything again. */
  #say(kind: 'status' | 'ack', payload: object): void {
    this.call(this.#pathOf(kind), payload)
      .then((response) => response.arrayBuffer())
      .then(
        () => (this.problem = null),
        () => {},
      );
  }

  #pathOf(topic: string): string {
    return `/screens/${encodeURIComponent(this.#options.deviceNo)}/${topic}`;
  }
}
