import { isDeepStrictEqual } from 'node:util';
import { readMessage } from '../../src/sis/message.js';
import { BUILT_IN_TABLE, type TagTable } from '../../src/sis/tag-table.js';

const KEYS = { DELY: 'CODE', SRVT: 'SRTC', VIPF: 'VPCD', PORT: 'POID', TIPT: 'TRST', PSHT: 'PUST', CREW: 'ROLE' };
const NEEDS = { PORT: 'POTM', TIPT: 'TRTM', PSHT: 'PSTM' };

/** A message, or a run of the archive job that takes the flights for which this is true. */
export type Happening = string | ((flight: { tags: any; live: boolean }) => boolean);

const yearOf = (tags: any) => 2000 + Number(tags.SODT.slice(5, 7));

/**
 * The plainest account of what the product must do: one message at a time, in id order, in memory. It shares the XML
 * reader with the product, and none of its rules. It knows nothing of requests, and of a time only the year.
 */
export class Model {
  readonly flights = new Map<string, { tags: any; live: boolean }>();
  /** By `<year>-<FLID>`: the tags of each history document. */
  readonly history = new Map<string, any>();
  readonly reference = new Map<string, unknown>();
  /** How many messages changed each flight itself. A master's version also counts its codeshares' changes. */
  readonly versions = new Map<string, number>();
  /** The state that each message should end in. */
  readonly states: string[] = [];
  readonly #archived = new Map<string, { tags: any; live: boolean }>();

  #table = BUILT_IN_TABLE;

  constructor(private readonly provisionalFlights: boolean) {}

  /** `tableAt` gives the tags that a message is read with, by its place among the messages. */
  static async after(
    story: Iterable<Happening>,
    { provisionalFlights = false, tableAt = (_at: number): TagTable => BUILT_IN_TABLE } = {},
  ): Promise<Model> {
    const model = new Model(provisionalFlights);

    for (const each of story) {
      if (typeof each === 'string') {
        model.#table = tableAt(model.states.length);
        model.states.push(model.#apply((await readMessage(each, model.#table)).body));
      } else {
        model.#archive(each);
      }
    }
    return model;
  }

  /** The published flights' tags by FLID, each with its codeshares' tags. */
  published(): Record<string, any> {
    const live = [...this.flights.values()].filter((flight) => flight.live).map((flight) => flight.tags);
    const codeshares = live
      .filter(({ MAID, FLID }) => MAID && MAID !== FLID)
      .sort((a, b) => (a.FLID < b.FLID ? -1 : 1));
    const inside = (master: any) =>
      codeshares.filter(({ MAID }) => MAID === master.FLID).map((tags) => ({ ...tags, codeshares: [] }));

    return Object.fromEntries(
      live
        .filter((tags) => !codeshares.includes(tags))
        .map((tags) => [tags.FLID, { ...tags, codeshares: inside(tags) }]),
    );
  }

  /** A flight that a message reaches loses the tags and fields that are now ignored. */
  #store(flid: string, tags: any, live: boolean) {
    const kept = (values: any, prefix: string) =>
      Object.fromEntries(
        Object.entries<any>(values)
          .filter(([name]) => !this.#table.ignored.has(prefix + name))
          .map(([name, value]) => [name, Array.isArray(value) ? value.map((item) => kept(item, `${name}/`)) : value]),
      );
    this.flights.set(flid, { tags: kept(tags, ''), live });
  }

  #archive(isFinished: Exclude<Happening, string>) {
    for (const [flid, flight] of [...this.flights].filter(([, each]) => isFinished(each))) {
      this.history.set(`${yearOf(flight.tags)}-${flid}`, flight.tags);
      this.versions.set(flid, this.versions.get(flid)! + Number(flight.live));
      this.#archived.set(flid, flight);
      this.flights.delete(flid);
    }
  }

  #isHeld(named: Set<string>): boolean {
    const upcoming = Object.values(this.published()).filter(
      (tags) => !tags.ACTT && !tags.CNCL && yearOf(tags) > new Date().getFullYear(),
    );
    const lacking = upcoming.filter(({ FLID }) => !named.has(FLID)).length;

    return lacking > 20 && lacking > upcoming.length / 5;
  }

  #apply(body: any): string {
    if (body.is === 'invalid') return 'dead';
    if (body.is === 'unsupported' || (body.is === 'snapshot' && body.records.size === 0)) return 'skipped';
    if (body.is === 'reference') return this.#applyReference(body);

    const instructions = [...(body.byFlight ?? body.records).values()].flat();
    const named = new Set<string>(instructions.map(({ flid }: any) => flid));
    const removes = body.is === 'snapshot' && !this.#isHeld(named);
    const concerned = removes ? [...new Set([...named, ...this.flights.keys()])] : [...named];
    const before = concerned.map((flid) => this.flights.get(flid));

    const followed = instructions.filter((instruction: any) => this.#follow(instruction, body.is === 'snapshot'));
    for (const flid of concerned)
      if (!named.has(flid) && this.flights.get(flid)!.live) this.#store(flid, this.flights.get(flid)!.tags, false);

    const changed = concerned.filter((flid, at) => !isDeepStrictEqual(before[at], this.flights.get(flid)));
    for (const flid of changed) this.versions.set(flid, (this.versions.get(flid) ?? 0) + 1);

    if (followed.length === 0) return 'skipped';
    return changed.length > 0 ? 'applied' : 'unchanged';
  }

  #follow({ kind, flid, ffid, tags, unreadable }: any, inSnapshot: boolean): boolean {
    let old = this.flights.get(flid);
    const archived = old ? undefined : this.#archived.get(flid);

    if (kind === 'record') {
      const keeps = (name: string) => ['CTOT', 'PSHT', ...Object.keys(unreadable)].includes(name) && !(name in tags);
      const after = (stored = {}) =>
        merge(Object.fromEntries(Object.entries(stored).filter(([name]) => keeps(name))), tags);

      const isRepeat = inSnapshot && archived?.live && isDeepStrictEqual(after(archived.tags), archived.tags);
      const { CTOT = null, PSHT = null } = archived && yearOf(archived.tags) === yearOf(tags) ? archived.tags : {};

      if (!isRepeat) this.#store(flid, after(old?.tags ?? { CTOT, PSHT }), true);
      return true;
    }
    if (!old && !archived && this.provisionalFlights && kind === 'patch' && ffid) {
      const [ALCD, FLNO, MVIN, SODT, FLIN] = ffid.split('-');
      old = { tags: { FLID: flid, ALCD, FLNO, MVIN, SODT, FLIN }, live: true };
    }
    if (!old?.live || kind === 'unsupported') return false;

    this.#store(flid, kind === 'remove' ? old.tags : merge(old.tags, tags), kind !== 'remove');
    return true;
  }

  #applyReference({ category, action, records }: any): string {
    const before = new Map(this.reference);

    for (const key of before.keys())
      if (action === 'list' && key.startsWith(`${category.code} `)) this.reference.delete(key);
    for (const { code, fields } of records) {
      if (action === 'delete') this.reference.delete(`${category.code} ${code}`);
      else this.reference.set(`${category.code} ${code}`, fields);
    }
    return isDeepStrictEqual(before, this.reference) ? 'unchanged' : 'applied';
  }
}

function merge(stored: any, tags: any) {
  const result = { ...stored, ...tags };

  for (const [name, key] of Object.entries(KEYS)) {
    if (!tags[name]) continue;
    const byKey = new Map([...(stored[name] ?? []), ...tags[name]].map((item) => [item[key], item]));
    const items = [...byKey.keys()].sort((a, b) => (a < b ? -1 : 1)).map((each) => byKey.get(each));
    result[name] = items.filter((item) => !NEEDS[name] || item[NEEDS[name]]);
  }
  return Object.fromEntries(Object.entries<any>(result).filter(([, value]) => value !== null && value.length !== 0));
}

/** A document without our own fields, as the model has it. */
export function tagsOf(document: any): any {
  const tags = Object.entries(document).filter(([name]) => /^[A-Z]+$/.test(name));

  return { ...Object.fromEntries(tags), codeshares: document.codeshares.map(tagsOf) };
}

export const tagsOfAll = (flights: Record<string, any>) =>
  Object.fromEntries(Object.entries(flights).map(([flid, document]) => [flid, tagsOf(document)]));
