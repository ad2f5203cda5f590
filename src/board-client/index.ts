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
  | 'departed'
  | 'landed'
  | 'bags'
  | 'bags_done'
  | 'diverted'
  | 'returned'
  | 'cancelled';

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
  gates: string[];
  counters: string[];
  carousels: string[];
  status: Named<StatusCode>;
  /** The AODB's own public status, and its free text. */
  remark: { code: string | null; en: string | null; zh: string | null; text: string | null } | null;
}

/** The filters of `GET /flights`. */
export interface BoardView {
  direction?: BoardRow['direction'];
  terminal?: string;
  gate?: string;
  counter?: string;
  carousel?: string;
  airline?: string;
  flight?: string;
  from?: string;
  to?: string;
  current?: boolean;
}

export type BoardState = 'connecting' | 'live' | 'stale' | 'stopped';

type Listed = { scheduledAt: string } & ({ flid: string } | { FLID: string });

const STALE_AFTER_MS = 15_000;

export interface BoardOptions<Flight extends Listed = BoardRow> {
  /** Where the service is, such as `http://exchange:3000`. */
  url: string;
  /** The site's `DISPLAY_TOKEN`, if it has one. */
  token?: string;
  view?: BoardView;
  /** Follows all flights as whole documents. Give their type as `Flight`, and `API_TOKEN` as the token. */
  documents?: Flight extends BoardRow ? false : true;
  /** How old the flights may be before the state is `stale`. The default is 15 seconds. */
  staleAfterMs?: number;
  /** Called after `flights`, `asOf`, `state` or `problem` has changed. */
  onChange?: (board: BoardClient<Flight>) => void;
}

interface Heartbeat {
  asOf: string | null;
  ageMs: number | null;
}

/** The service sends a heartbeat every few seconds, so a connection that is silent for this long is dead. */
const SILENT_SECONDS = 10;

/** While the flights are stale, a new connection is tried this often. It may reach a healthier process. */
const STALE_SECONDS = 60;

const LONGEST_PAUSE_MS = 4000;

/** How much faster than the service's clock ours may run, from one heartbeat to the next. */
const DRIFT_MS = 20;

const idOf = (flight: Listed): string => ('flid' in flight ? flight.flid : flight.FLID);

/** It connects at once, and again whenever it has to, until `stop()`. */
export class BoardClient<Flight extends Listed = BoardRow> {
  /** By scheduled time. It is a new array after each change, and is kept while the service is away. */
  flights: readonly Flight[] = [];
  /** The flights show all that the airport's database had sent by this time. */
  asOf: string | null = null;
  state: BoardState = 'connecting';
  /** Why the last connection failed. Null once one works. */
  problem: string | null = null;

  readonly #options: BoardOptions<Flight>;
  readonly #url: URL;
  readonly #staleAfterMs: number;
  readonly #byId = new Map<string, Flight>();
  readonly #ticking = setInterval(() => this.#tick(), 1000);
  #connection = new AbortController();
  #retry: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #secondsOpen = 0;
  #secondsSilent = 0;

  /** `asOf` by this device's clock, which may be wrong by any amount. */
  #freshAt = Date.now();
  /** How far the service's clock is ahead of ours, going by the quickest heartbeat on this connection. */
  #lead = -Infinity;

  constructor(options: BoardOptions<Flight>) {
    const { url, view = {}, documents } = options;
    this.#options = options;
    this.#staleAfterMs = options.staleAfterMs ?? STALE_AFTER_MS;

    try {
      this.#url = new URL(`${url.replace(/\/$/, '')}${documents ? '/all' : ''}/flights/stream`);
    } catch {
      clearInterval(this.#ticking);
      throw new TypeError('url must be an address such as http://exchange:3000');
    }
    for (const [name, value] of Object.entries(view)) {
      if (value !== undefined) this.#url.searchParams.set(name, String(value));
    }
    void this.#connect();
  }

  stop(): void {
    this.state = 'stopped';
    clearInterval(this.#ticking);
    clearTimeout(this.#retry);
    this.#connection.abort();
  }

  async #connect(): Promise<void> {
    this.#connection = new AbortController();
    this.#secondsOpen = this.#secondsSilent = 0;
    this.#lead = -Infinity;

    const failure = await this.#read().catch((error: unknown) => error);
    this.#connection.abort();
    if (this.state === 'stopped') return;

    this.problem = failure instanceof Error ? failure.message : 'the service closed the stream';
    this.#announce();

    // A random pause keeps thousands of displays from coming back in the same instant.
    const pauseMs = Math.min(LONGEST_PAUSE_MS, 1000 * 2 ** this.#failures++) * (0.25 + Math.random());
    this.#retry = setTimeout(() => void this.#connect(), pauseMs);
  }

  async #read(): Promise<void> {
    const { token } = this.#options;
    const response = await fetch(this.#url, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      signal: this.#connection.signal,
      cache: 'no-store',
    } as RequestInit);

    if (!response.ok || !response.body) {
      const { err_msg } = (await response.json().catch(() => ({}))) as { err_msg?: string };
      throw new Error(`${response.status}: ${err_msg ?? response.statusText}`);
    }

    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unread = '';

    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      this.#secondsSilent = 0;
      unread += piece.value;
      if (!piece.value.includes('\n')) continue;

      const events = unread.split('\n\n');
      unread = events.pop() ?? '';
      if (events.map((event) => this.#take(event)).includes(true)) this.flights = this.#sorted();
      if (events.length > 0) this.#announce();
    }
  }

  /** True if the flights changed. */
  #take(event: string): boolean {
    const [, name, json = '{}'] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
    const data = JSON.parse(json) as { flights: Flight[]; flight: Flight; flid: string } & Heartbeat;

    if (name === 'snapshot') {
      this.#byId.clear();
      for (const flight of data.flights) this.#byId.set(idOf(flight), flight);
      this.problem = null;
    }
    if (name === 'upsert') this.#byId.set(idOf(data.flight), data.flight);
    if (name === 'delete') this.#byId.delete(data.flid);
    if (name === 'heartbeat') this.#noteAge(data);

    return name !== 'heartbeat';
  }

  /** A heartbeat that was slow to arrive is older than it says, and the lead reveals that. */
  #noteAge({ asOf, ageMs }: Heartbeat): void {
    this.#failures = 0;
    if (asOf === null || ageMs === null) return;

    const lead = Date.parse(asOf) + ageMs - Date.now();

    // Either the link is far behind, or our clock has been set forward. A new connection mends both.
    if (this.#lead - lead > this.#staleAfterMs) throw new Error('the stream has fallen behind');

    this.#lead = Math.max(this.#lead - DRIFT_MS, lead);
    this.#freshAt = Date.parse(asOf) - this.#lead;
    this.asOf = asOf;
  }

  #sorted(): Flight[] {
    return [...this.#byId]
      .map(([id, flight]) => ({ id, flight, at: Date.parse(flight.scheduledAt) }))
      .sort((a, b) => a.at - b.at || (a.id < b.id ? -1 : 1))
      .map(({ flight }) => flight);
  }

  #stateNow(): BoardState {
    if (this.state === 'stopped') return 'stopped';
    if (Math.abs(Date.now() - this.#freshAt) > this.#staleAfterMs) return 'stale';

    return this.asOf === null ? 'connecting' : 'live';
  }

  #tick(): void {
    const isSilent = ++this.#secondsSilent > SILENT_SECONDS;
    const isLongStale = ++this.#secondsOpen > STALE_SECONDS && this.state === 'stale';

    if (isSilent || isLongStale) this.#connection.abort(new Error('the service sends nothing new'));
    if (this.#stateNow() !== this.state) this.#announce();
  }

  /** The listener runs apart from the connection, so that its errors are reported as the page's own. */
  #announce(): void {
    this.state = this.#stateNow();
    queueMicrotask(() => this.state === 'stopped' || this.#options.onChange?.(this));
  }
}
