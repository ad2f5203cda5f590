/** Live flights over HTTP, in a browser or in Node. This file is served as it is, so it imports nothing. */

/** Where the reference data has no name, the code stands in for it. */
export interface Named<Code extends string = string> {
  code: Code;
  en: string;
  zh: string;
}

export type StatusCode =
  | 'scheduled'
  | 'check_in'
  | 'en_route'
  | 'delayed'
  | 'boarding'
  | 'last_call'
  | 'gate_closed'
  | 'no_news'
  | 'departed'
  | 'landed'
  | 'bags'
  | 'bags_done'
  | 'diverted'
  | 'returned'
  | 'cancelled';

/** The public fields of one item of a list, or of a tag that has fields. */
export interface PublicItem {
  [field: string]: string | PublicItem[];
}

/** What a passenger may see of a flight. Times are ISO 8601, with the airport's offset. */
export interface BoardRow {
  flid: string;
  version: number;
  flight: string;
  codeshares: string[];
  airline: Named;
  direction: 'departure' | 'arrival';
  airports: Named[];
  scheduledAt: string;
  estimatedAt: string | null;
  actualAt: string | null;
  terminal: string | null;
  sector: 'domestic' | 'international' | 'mixed' | null;
  gates: string[];
  counters: string[];
  carousels: string[];
  /** Each counter, with the AODB's code for its class. A time is the actual one, or else the planned one. */
  checkIn: { counter: string; class: string | null; opensAt: string | null; closesAt: string | null }[];
  status: Named<StatusCode>;
  /** The AODB's own public status, and its free text. It has `means` if the site's profile maps its code. */
  remark: { code: string | null; en: string | null; zh: string | null; text: string | null; means?: StatusCode } | null;
  /** By tag: the values that the site's profile declares as public. */
  extra: Record<string, string | PublicItem | PublicItem[]>;
}

/** The filters of `GET /flights`. Several codes, with commas between them, match any. */
export interface BoardView {
  direction?: BoardRow['direction'];
  sector?: string;
  terminal?: string;
  gate?: string;
  counter?: string;
  carousel?: string;
  airline?: string;
  flight?: string;
  from?: string;
  to?: string;
  current?: boolean;
  /** Keeps the rows that people are waiting for. */
  limit?: number;
}

/** What a display should point out among its rows. */
export interface Highlights {
  /** At a gate, counter or carousel: the `flid` of the flight to show in large. */
  lead: string | null;
  /** The flights that have just left that place for another. They are no longer among the rows. */
  moved: BoardRow[];
  /** By `flid`: the gates, or for an arrival the carousels, that a flight was moved from. */
  formerPlaces: Record<string, string[]>;
}

export const NO_HIGHLIGHTS: Highlights = { lead: null, moved: [], formerPlaces: {} };

export interface Heartbeat {
  asOf: string | null;
  ageMs: number | null;
}

export type BoardState = 'connecting' | 'live' | 'stale' | 'stopped';

export interface StreamOptions {
  /** Where the service is, such as `http://exchange:3000`. */
  url: string;
  /** One with the scope `rows`, if the site needs it. */
  token?: string;
  /** How old the flights may be before the state is `stale`. The default is 15 seconds. */
  staleAfterMs?: number;
}

const STALE_AFTER_MS = 15_000;

/** The service sends a heartbeat every few seconds, so a connection that is silent for this long is dead. */
const SILENT_SECONDS = 10;

/** While the flights are stale, a new connection is tried this often. It may reach a healthier process. */
const STALE_SECONDS = 60;

const LONGEST_PAUSE_MS = 4000;

/** How much faster than the service's clock ours may run, from one heartbeat to the next. */
const DRIFT_MS = 20;

/** Follows one of the service's streams. It connects at once, and again whenever it has to, until `stop()`. */
export abstract class StreamClient {
  /** The flights show all that the airport's database had sent by this time. */
  asOf: string | null = null;
  state: BoardState = 'connecting';
  /** Why the last connection failed. Null once one works. */
  problem: string | null = null;

  readonly #options: StreamOptions;
  readonly #staleAfterMs: number;
  readonly #ticking: ReturnType<typeof setInterval>;
  #connection = new AbortController();
  #retry: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #secondsOpen = 0;
  #secondsSilent = 0;

  /** `asOf` by this device's clock, which may be wrong by any amount. */
  #freshAt = Date.now();
  /** How far the service's clock is ahead of ours, going by the quickest heartbeat on this connection. */
  #lead = -Infinity;

  constructor(options: StreamOptions) {
    try {
      this.#options = { ...options, url: new URL(options.url).href.replace(/\/$/, '') };
    } catch {
      throw new TypeError('url must be an address such as http://exchange:3000');
    }
    this.#staleAfterMs = options.staleAfterMs ?? STALE_AFTER_MS;
    this.#ticking = setInterval(() => this.#tick(), 1000);

    // By then a subclass has set itself up.
    queueMicrotask(() => this.state === 'stopped' || void this.#connect());
  }

  stop(): void {
    this.state = 'stopped';
    clearInterval(this.#ticking);
    clearTimeout(this.#retry);
    this.#connection.abort();
  }

  /** Called for each new connection. */
  protected abstract pathOfStream(): string;

  /** Gets the events that arrived together. */
  protected abstract take(events: { name: string; data: unknown }[]): void;

  protected abstract changed(): void;

  /** By the service's clock. Undefined until the first heartbeat. */
  protected now(): number | undefined {
    return this.asOf === null ? undefined : Date.parse(this.asOf) + Date.now() - this.#freshAt;
  }

  /** The call belongs to the present connection: it ends with it, and ends it if it fails. */
  protected async call(path: string, body?: object): Promise<Response> {
    const { url, token } = this.#options;
    const connection = this.#connection;

    try {
      const response = await fetch(url + path, {
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
        headers: token ? { authorization: `Bearer ${token}` } : {},
        signal: connection.signal,
        cache: 'no-store',
      } as RequestInit);
      if (response.ok) return response;

      const { err_msg } = (await response.json().catch(() => ({}))) as { err_msg?: string };
      throw new Error(`${response.status}: ${err_msg ?? response.statusText}`);
    } catch (error) {
      if (connection === this.#connection) this.#disconnect(error);
      throw error;
    }
  }

  /** A heartbeat that was slow to arrive is older than it says, and the lead reveals that. */
  protected noteHeartbeat({ asOf, ageMs }: Heartbeat): void {
    this.#failures = 0;
    if (asOf === null || ageMs === null) return;

    const lead = Date.parse(asOf) + ageMs - Date.now();

    // Either the link is far behind, or our clock has been set forward. A new connection mends both.
    if (this.#lead - lead > this.#staleAfterMs) throw new Error('the stream has fallen behind');

    this.#lead = Math.max(this.#lead - DRIFT_MS, lead);
    this.#freshAt = Date.parse(asOf) - this.#lead;
    this.asOf = asOf;
  }

  async #connect(): Promise<void> {
    this.#connection = new AbortController();
    this.#secondsOpen = this.#secondsSilent = 0;
    this.#lead = -Infinity;

    this.#disconnect(await this.#read().catch((error: unknown) => error));
    if (this.state === 'stopped') return;
    this.#announce();

    // A random pause keeps thousands of displays from coming back in the same instant.
    const pauseMs = Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** this.#failures++) * (0.25 + Math.random());
    this.#retry = setTimeout(() => void this.#connect(), pauseMs);
  }

  /** Only the first cause counts, since ending a connection makes all its calls fail. */
  #disconnect(cause: unknown): void {
    if (this.#connection.signal.aborted) return;

    this.problem = cause instanceof Error ? cause.message : 'the service closed the stream';
    this.#connection.abort();
  }

  async #read(): Promise<void> {
    const { body } = await this.call(this.pathOfStream());
    if (!body) return;

    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let unread = '';

    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      this.#secondsSilent = 0;
      unread += piece.value;
      if (!piece.value.includes('\n')) continue;

      const texts = unread.split('\n\n');
      unread = texts.pop() ?? '';
      if (texts.length === 0) continue;

      this.take(texts.map(eventOf));
      this.#announce();
    }
  }

  #stateNow(): BoardState {
    if (this.state === 'stopped') return 'stopped';
    if (Math.abs(Date.now() - this.#freshAt) > this.#staleAfterMs) return 'stale';

    return this.asOf === null ? 'connecting' : 'live';
  }

  #tick(): void {
    const isSilent = ++this.#secondsSilent > SILENT_SECONDS;
    const isLongStale = ++this.#secondsOpen > STALE_SECONDS && this.state === 'stale';

    if (isSilent || isLongStale) this.#disconnect(new Error('the service sends nothing new'));
    if (this.#stateNow() !== this.state) this.#announce();
  }

  /** The listener runs apart from the connection, so that its errors are reported as the page's own. */
  #announce(): void {
    this.state = this.#stateNow();
    queueMicrotask(() => this.state === 'stopped' || this.changed());
  }
}

function eventOf(text: string): { name: string; data: unknown } {
  const [, name = '', json = '{}'] = /^event: (\w+)\ndata: (.*)$/s.exec(text) ?? [];

  return { name, data: JSON.parse(json) };
}

type Listed = { scheduledAt: string } & ({ flid: string } | { FLID: string });

export interface BoardOptions<Flight extends Listed = BoardRow> extends StreamOptions {
  view?: BoardView;
  /** Asks for `highlights` too. */
  highlights?: boolean;
  /** Follows all flights as whole documents. Give their type as `Flight`, and a token with the scope `flights`. */
  documents?: Flight extends BoardRow ? false : true;
  /** Called after `flights`, `highlights`, `asOf`, `state` or `problem` has changed. */
  onChange?: (board: BoardClient<Flight>) => void;
}

const idOf = (flight: Listed): string => ('flid' in flight ? flight.flid : flight.FLID);

export class BoardClient<Flight extends Listed = BoardRow> extends StreamClient {
  /** By scheduled time. It is a new array after each change, and is kept while the service is away. */
  flights: readonly Flight[] = [];
  highlights: Highlights = NO_HIGHLIGHTS;

  readonly #options: BoardOptions<Flight>;
  readonly #byId = new Map<string, Flight>();

  constructor(options: BoardOptions<Flight>) {
    super(options);
    this.#options = options;
  }

  protected pathOfStream(): string {
    const { view, highlights, documents } = this.#options;
    const query = new URLSearchParams();

    for (const [name, value] of Object.entries({ ...view, highlights })) {
      if (value !== undefined) query.set(name, String(value));
    }
    return `${documents ? '/all' : ''}/flights/stream?${query.toString()}`;
  }

  protected take(events: { name: string; data: unknown }[]): void {
    for (const { name, data } of events) {
      const { flights, flight, flid } = data as { flights: Flight[]; flight: Flight; flid: string };

      if (name === 'snapshot') {
        this.#byId.clear();
        for (const each of flights) this.#byId.set(idOf(each), each);
        this.problem = null;
      }
      if (name === 'upsert') this.#byId.set(idOf(flight), flight);
      if (name === 'delete') this.#byId.delete(flid);
      if (name === 'highlights') this.highlights = data as Highlights;
      if (name === 'heartbeat') this.noteHeartbeat(data as Heartbeat);
    }
    if (events.some(({ name }) => name !== 'heartbeat')) this.flights = this.#sorted();
  }

  protected changed(): void {
    this.#options.onChange?.(this);
  }

  #sorted(): Flight[] {
    return [...this.#byId]
      .map(([id, flight]) => ({ id, flight, at: Date.parse(flight.scheduledAt) }))
      .sort((a, b) => a.at - b.at || (a.id < b.id ? -1 : 1))
      .map(({ flight }) => flight);
  }
}
