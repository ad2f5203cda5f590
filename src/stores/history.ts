/** The flight history in Elasticsearch. */
import { Client, type ClientOptions, type estypes, Transport } from '@elastic/elasticsearch';
import type { HistoryEntry, PastFlight } from '../rules/archive.js';
import { flidOf, flightNumberOf, spellingsOf } from '../rules/spelling.js';
import { ForeignIndex, Outage, within } from './failure.js';
import type { TlsOptions } from './sockets.js';

const REQUEST_TIMEOUT_MS = 15_000;

/** Elasticsearch pages no further than this. */
export const MAX_RESULTS = 10_000;

const KEYWORD = { type: 'keyword', ignore_above: 256 } as const;
const INDEXED_TAGS = ['FLID', 'FLNO', 'ALCD', 'MVIN', 'RENO', 'TRML', 'STND', 'MAID'];
const INDEXED_TIMES = ['scheduledAt', 'estimatedAt', 'actualAt', 'updatedAt', 'archivedAt'];

/** Every other field is stored but not indexed, so no tag can exhaust the field limit or fail a write. */
const MAPPINGS: estypes.MappingTypeMapping = {
  dynamic: false,
  properties: {
    ...Object.fromEntries(INDEXED_TAGS.map((tag) => [tag, KEYWORD])),
    ...Object.fromEntries(INDEXED_TIMES.map((name) => [name, { type: 'date' }])),
    operatingDay: { type: 'date', format: 'strict_date' },
    removedReason: KEYWORD,
    version: { type: 'integer' },
    GTDT: { properties: { GATE: KEYWORD } },
    PSDT: { properties: { PSST: KEYWORD } },
    codeshares: { properties: { FLID: KEYWORD, FLNO: KEYWORD } },
  },
};

/** No flight's document has this id. */
const PROBE_ID = 'msgexchange-probe';

/** Whether a mapping has all of ours. Someone may have added fields of their own to it. */
function covers(actual: unknown, ours: unknown): boolean {
  if (typeof ours !== 'object' || ours === null) return String(actual) === String(ours);
  if (typeof actual !== 'object' || actual === null) return false;

  return Object.entries(ours).every(([key, value]) => covers(Reflect.get(actual, key), value));
}

interface HistoryOptions {
  url: string;
  tls: TlsOptions | undefined;
  auth: ClientOptions['auth'];
  flavour: 'elasticsearch' | 'opensearch';
  index: string;
  timeZone: string;
}

interface HistoryQuery {
  /** As typed. It finds a codeshare's master too. */
  flightNumber?: string;
  flid?: string;
  /** Exactly as stored. */
  flids?: string[];
  flightOrFlid?: string;
  /** Only flights that were archived after this instant. */
  archivedAfter?: number;
  from?: string;
  to?: string;
  page: number;
  size: number;
}

/** By id, with the reason: every document that the server did not confirm, even if its reply left the document out. */
type Failures = Map<string, string>;

/** OpenSearch refuses the client's own media types, and lacks the header by which the client knows Elasticsearch. */
class PlainTransport extends Transport {
  constructor({ productCheck, vendoredHeaders, ...options }: ConstructorParameters<typeof Transport>[0]) {
    super(options);
  }
}

const ask = <T>(call: Promise<T>): Promise<T> => within('elasticsearch', REQUEST_TIMEOUT_MS + 1000, call);

const failureOf = (item: estypes.BulkResponseItem | undefined): string =>
  `${item?.status ?? 'no answer'} ${item?.error?.type ?? ''} ${item?.error?.reason ?? ''}`.trim();

const hasStatus = (item: estypes.BulkResponseItem | undefined, ...statuses: number[]): boolean =>
  statuses.includes(item?.status ?? 0);

type Query = estypes.QueryDslQueryContainer;

const anyOf = (...should: Query[]): Query => ({ bool: { should } });

function withNumber(field: string, typed: string): Query {
  const value = spellingsOf(flightNumberOf(typed));

  return value ? { regexp: { [field]: { value, case_insensitive: true, flags: 'NONE' } } } : { match_none: {} };
}

const withFlid = (typed: string): Query => ({ terms: { FLID: [typed, flidOf(typed)] } });

export class History {
  readonly #client: Client;
  readonly #index: string;
  readonly #timeZone: string;

  constructor({ url, tls, auth, flavour, index, timeZone }: HistoryOptions) {
    this.#index = index;
    this.#timeZone = timeZone;
    this.#client = new Client({
      node: url,
      tls,
      auth,
      requestTimeout: REQUEST_TIMEOUT_MS,
      maxRetries: 0,
      ...(flavour === 'opensearch' && { Transport: PlainTransport }),
    });
  }

  /** By index: an alias may stand for several. */
  mappings(): Promise<estypes.IndicesGetMappingResponse> {
    return ask(this.#client.indices.getMapping({ index: this.#index, ignore_unavailable: true }));
  }

  /** False if there is no index yet. Throws if it is another system's, which we neither write into nor search. */
  async #hasOwnIndex(): Promise<boolean> {
    const indexes = Object.values(await this.mappings());
    if (!indexes.every(({ mappings }) => covers(mappings, MAPPINGS))) throw new ForeignIndex(this.#index);

    return indexes.length > 0;
  }

  /** Updating a document that does not exist changes nothing, but meets whatever would refuse a write. */
  async probe(): Promise<void> {
    if (!(await this.#hasOwnIndex())) return;

    const operations = [{ update: { _id: PROBE_ID } }, { doc: {} }];
    const { items } = await ask(this.#client.bulk({ index: this.#index, operations, timeout: '2s' }));
    if (items[0]?.update?.status !== 404) throw new Outage('elasticsearch', failureOf(items[0]?.update));
  }

  /** Call it before each write: Elasticsearch would make a missing index by itself, with a mapping that it guesses. */
  async ensureIndex(): Promise<void> {
    if (await this.#hasOwnIndex()) return;

    const settings = { auto_expand_replicas: '0-1' };
    await ask(this.#client.indices.create({ index: this.#index, mappings: MAPPINGS, settings }));
  }

  async write(flights: readonly HistoryEntry[]): Promise<Failures> {
    await this.ensureIndex();

    const operations = flights.flatMap(({ id, version, document }) => [
      { index: { _id: id, version, version_type: 'external' } },
      document,
    ]);
    const { items } = await ask(this.#client.bulk({ index: this.#index, operations }));
    const byId = new Map(items.map(({ index }) => [index?._id, index]));

    // A conflict should mean that an earlier write landed and its reply was lost. The flight will be deleted, so check.
    const stored = await this.#versionsOf(flights.map(({ id }) => id).filter((id) => byId.get(id)?.status === 409));

    const unconfirmed = flights.filter(({ id }) => !hasStatus(byId.get(id), 200, 201));
    const failed = unconfirmed.filter(({ id, version }) => (stored.get(id) ?? 0) < version);
    return new Map(failed.map(({ id }) => [id, failureOf(byId.get(id))]));
  }

  async #versionsOf(ids: string[]): Promise<Map<string, number>> {
    if (ids.length === 0) return new Map();
    const { docs } = await ask(this.#client.mget({ index: this.#index, ids, _source: false }));

    return new Map(docs.map((doc) => [doc._id, ('found' in doc && doc.found && doc._version) || 0]));
  }

  /** Takes back documents whose flights turned out not to be finished. A newer version of one stays. */
  async withdraw(documents: readonly Omit<HistoryEntry, 'document'>[]): Promise<Failures> {
    const operations = documents.map(({ id, version }) => ({
      delete: { _id: id, version, version_type: 'external_gte' as const },
    }));
    const { items } = await ask(this.#client.bulk({ index: this.#index, operations }));
    const byId = new Map(items.map((item) => [item.delete?._id, item.delete]));
    const failed = documents.filter(({ id }) => !hasStatus(byId.get(id), 200, 404, 409));

    return new Map(failed.map(({ id }) => [id, failureOf(byId.get(id))]));
  }

  /** The caller's text goes only into term queries, and into a pattern that takes only letters and digits from it. */
  async search(query: HistoryQuery): Promise<{ total: number; flights: PastFlight[] }> {
    const { flightNumber, flid, flids, flightOrFlid, archivedAfter, from, to, page, size } = query;
    if (!(await this.#hasOwnIndex())) return { total: 0, flights: [] };

    const filter: Query[] = [];
    if (flightNumber) filter.push(anyOf(withNumber('FLNO', flightNumber), withNumber('codeshares.FLNO', flightNumber)));
    if (flid) filter.push(withFlid(flid));
    if (flids) filter.push({ terms: { FLID: flids } });
    if (flightOrFlid) filter.push(anyOf(withNumber('FLNO', flightOrFlid), withFlid(flightOrFlid)));
    if (archivedAfter) filter.push({ range: { archivedAt: { gt: new Date(archivedAfter).toISOString() } } });
    if (from ?? to) filter.push(this.#inDays(from, to));

    const { hits } = await ask(
      this.#client.search<PastFlight>({
        index: this.#index,
        ignore_unavailable: true,
        allow_partial_search_results: false,
        query: { bool: { filter } },
        sort: [
          { scheduledAt: { order: 'desc', unmapped_type: 'date' } },
          { FLID: { order: 'asc', unmapped_type: 'keyword' } },
        ],
        from: (page - 1) * size,
        size,
        track_total_hits: true,
      }),
    );
    const total = typeof hits.total === 'object' ? hits.total.value : (hits.total ?? 0);

    return { total, flights: hits.hits.flatMap((hit) => hit._source ?? []) };
  }

  /** A provisional flight has no operating day, and counts on the day of its scheduled time. */
  #inDays(from: string | undefined, to: string | undefined): Query {
    const scheduled = { gte: from && `${from}||/d`, lte: to && `${to}||/d`, time_zone: this.#timeZone };
    const provisional = {
      must_not: { exists: { field: 'operatingDay' } },
      filter: { range: { scheduledAt: scheduled } },
    };

    return anyOf({ range: { operatingDay: { gte: from, lte: to } } }, { bool: provisional });
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
