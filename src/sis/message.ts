/** XML text → one typed message. */

import { excerpt, type Words, words } from '../texts/words.js';
import { CATEGORY_BY_CODE, type Category } from './categories.js';
import { type Element, forEachElement, soleText } from './elements.js';
import { groupBy } from './group-by.js';
import { type Instruction, readFlop, readRecord, type ScheduleRecord } from './instructions.js';
import { Invalid, type InvalidCode, invalidValue } from './invalid.js';
import { type Outline, outlineOf } from './outline.js';
import { type ReferenceRecord, readReferenceRecord } from './reference.js';
import { BUILT_IN_TABLE, profilePathOf, type TagTable } from './tag-table.js';
import { Unmapped, type UnmappedField } from './unmapped.js';

type ReferenceAction = 'list' | 'put' | 'delete';

/** What a message is, going by its `TYPE` and `STYP` alone. */
type MessageKind =
  | { is: 'snapshot' | 'adft' | 'flop' | 'fdel' | 'error' | 'unsupported' }
  | { is: 'reference'; category: Category; action: ReferenceAction };

function referenceAction(category: Category, subtype: string): ReferenceAction | undefined {
  if (subtype === 'DNLD' || subtype === 'RESP') return 'list';
  if (subtype === 'DEL') return 'delete';

  return subtype === 'ADD' || subtype === 'UPD' || category.status ? 'put' : undefined;
}

export function kindOf(type: string, subtype: string): MessageKind {
  if (type === 'FDEL' || (type === 'FLOP' && subtype === 'FDEL')) return { is: 'fdel' };
  if (type === 'FLOP') return { is: 'flop' };
  if (type === 'ADFT' || (type === 'SCHD' && subtype === 'ADFT')) return { is: 'adft' };
  if (type === 'SCHD' && (subtype === 'DNLD' || subtype === 'RESP')) return { is: 'snapshot' };
  if (type === 'EROR') return { is: 'error' };

  const category = CATEGORY_BY_CODE.get(type);
  const action = category && referenceAction(category, subtype);

  return category && action ? { is: 'reference', category, action } : { is: 'unsupported' };
}

export const META_TAGS: readonly string[] = ['SNDR', 'SEQN', 'DTTM', 'TYPE', 'STYP'];

export type Meta = Record<string, string>;

export interface ReferenceBody {
  is: 'reference';
  category: Category;
  action: ReferenceAction;
  records: ReferenceRecord[];
  /** `RECS`, when it disagrees with the records in a way that is only worth a log line. */
  wrongCount: string | undefined;
}

export interface ErrorBody {
  is: 'error';
  seqn: string | undefined;
  type: string | undefined;
  text: string;
}

export type Body =
  | { is: 'changes'; byFlight: Map<string, Instruction[]> }
  | { is: 'snapshot'; records: Map<string, ScheduleRecord> }
  | ReferenceBody
  | ErrorBody
  | { is: 'unsupported' }
  | { is: 'invalid'; code: InvalidCode; detail: Words };

export interface SisMessage {
  type: string;
  subtype: string;
  meta: Meta;
  body: Body;
  unmapped: UnmappedField[];
}

class Reader {
  readonly meta: Meta = {};
  readonly unmapped = new Unmapped();
  /** The text of `RECS`, which says how many records the message should have. */
  #recs: string | undefined;

  constructor(
    private readonly outline: Outline,
    private readonly tags: TagTable,
  ) {}

  async body(): Promise<Body> {
    const { fault, root, type, subtype } = this.outline;
    if (fault) throw fault;
    if (root !== 'MSG') throw new Invalid('INVALID_MESSAGE', words('the root tag is {0}, not MSG', excerpt(root)));
    if (!type || !subtype)
      throw new Invalid('INVALID_MESSAGE', words('{0} is missing', type ? 'META/STYP' : 'META/TYPE'));

    const kind = kindOf(type, subtype);
    switch (kind.is) {
      case 'flop':
      case 'fdel':
        return this.#changes('FLOP', (flop) => readFlop(flop, subtype, kind.is === 'fdel', this.tags, this.unmapped));
      case 'adft':
        return this.#changes('FLTR', (fltr, position) => readRecord(fltr, position, this.tags, this.unmapped));
      case 'snapshot':
        return this.#snapshot();
      case 'reference':
        return this.#reference(kind.category, kind.action);
      case 'error':
        return readError((await this.#records('EROR', (element) => element)).flatMap(descendants));
      case 'unsupported':
        this.unmapped.noteType(type, subtype);
        return { is: 'unsupported' };
    }
  }

  /** Reads each record with this name, and on the way `RECS` and whatever else stands beside them. */
  async #records<T>(name: string, read: (element: Element, position: number) => T): Promise<T[]> {
    const inSchedule = name === 'FLTR';
    const records: T[] = [];
    const parts = this.outline.parts.filter((part) => part.name !== 'META' || part.inSchedule);
    const counts: Element[] = [];

    await forEachElement(parts, (element, part) => {
      if (part.name === name && part.inSchedule === inSchedule) records.push(read(element, records.length + 1));
      else if (part.name === 'RECS') counts.push(element);
      else this.unmapped.noteElements(part.inSchedule ? 'SCHD' : 'MSG', [element]);
    });

    this.#recs = soleText(counts, 'RECS') || undefined;
    this.#readMeta();
    return records;
  }

  #readMeta(): void {
    const { meta, type, subtype } = this.outline;

    for (const [name, text] of meta) {
      if (!META_TAGS.includes(name)) this.unmapped.noteText(`META/${name}`, text);
      else if (text) this.meta[name] = text;
    }
    this.meta.TYPE = type;
    this.meta.STYP = subtype;
  }

  async #changes(name: string, read: (element: Element, position: number) => Instruction): Promise<Body> {
    const instructions = await this.#records(name, read);
    if (instructions.length === 0) {
      throw new Invalid('INVALID_MESSAGE', words('{0} is missing', name === 'FLTR' ? 'SCHD/FLTR' : name));
    }
    return { is: 'changes', byFlight: groupBy(instructions, ({ flid }) => flid) };
  }

  async #snapshot(): Promise<Body> {
    if (!this.outline.hasSchedule) throw new Invalid('INVALID_MESSAGE', words('{0} is missing', 'SCHD'));

    const records = await this.#records('FLTR', (fltr, position) =>
      readRecord(fltr, position, this.tags, this.unmapped),
    );
    if (!/^\d*$/.test(this.#recs ?? '')) {
      throw invalidValue('{0} "{1}" is not {2}', 'SCHD/RECS', excerpt(this.#recs ?? ''), words('a whole number'));
    }
    this.#checkFullList('FLID', records, ({ flid }) => flid);

    return { is: 'snapshot', records: new Map(records.map((record) => [record.flid, record])) };
  }

  async #reference(category: Category, action: ReferenceAction): Promise<Body> {
    const records = await this.#records(category.code, (element, position) =>
      readReferenceRecord(category, element, position),
    );
    if (action === 'list') this.#checkFullList(category.key.join(':'), records, ({ code }) => code);

    const wrongCount = Number(this.#recs ?? records.length) === records.length ? undefined : this.#recs;
    return { is: 'reference', category, action, records, wrongCount };
  }

  /** A full list removes whatever it lacks, so it must be provably whole. */
  #checkFullList<T>(keyName: string, records: readonly T[], keyOf: (record: T) => string): void {
    const keys = records.map(keyOf);
    const count = this.#recs ?? '0';

    // Records under a misspelt tag must not pass for an empty list.
    const unknown = this.unmapped.list().find(({ path }) => /^(MSG|SCHD)\//.test(path));
    if (keys.length === 0 && unknown)
      throw new Invalid('INVALID_MESSAGE', words('the list has no records, but has {0}', unknown.path));

    // Separators of thousands are dropped. Otherwise `1,004` would be no number, and any list would pass.
    if (keys.length < Number(count.normalize('NFKC').replace(/[\s,.'_](?=\d{3}(\D|$))/g, ''))) {
      throw new Invalid('INCOMPLETE_LIST', words('RECS is {0}, but the list holds {1}', excerpt(count), keys.length));
    }

    const seen = new Set<string>();
    for (const key of keys) {
      if (seen.has(key)) throw new Invalid('DUPLICATE_KEY', words('{0} "{1}" comes twice', keyName, excerpt(key)));
      seen.add(key);
    }
  }
}

function descendants(element: Element): Element[] {
  return [element, ...element.children.flatMap(descendants)];
}

/** The fields of an `EROR` are not specified, so its `SEQN` and `TYPE` count at any depth. */
function readError(elements: Element[]): ErrorBody {
  const filled = elements.filter((element) => element.text !== '');
  const textOf = (name: string): string | undefined => filled.find((element) => element.name === name)?.text;
  const text = filled.map((element) => `${element.name}=${element.text}`).join(' ');

  return { is: 'error', seqn: textOf('SEQN'), type: textOf('TYPE')?.toUpperCase(), text: excerpt(text, 500) };
}

export function invalidMessage(type: string, subtype: string, fault: Invalid): SisMessage {
  return { type, subtype, meta: {}, body: { is: 'invalid', code: fault.code, detail: fault.words }, unmapped: [] };
}

/** Bad input never throws: it gives a message whose body is `invalid`. */
export async function readMessage(xml: string, tags: TagTable = BUILT_IN_TABLE): Promise<SisMessage> {
  const outline = await outlineOf(xml);
  const { type, subtype } = outline;
  const reader = new Reader(outline, tags);

  try {
    const body = await reader.body();
    const unmapped = reader.unmapped.list().filter(({ path }) => !tags.ignores(profilePathOf(path)));

    return { type, subtype, meta: reader.meta, body, unmapped };
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    return invalidMessage(type, subtype, error);
  }
}

/** Some flights' records from a snapshot that was applied earlier. The others, and its count, are not looked at. */
export async function recordsIn(
  xml: string,
  tags: TagTable,
  isWanted: (flid: string) => boolean,
): Promise<ScheduleRecord[]> {
  const { parts } = await outlineOf(xml);
  const wanted = parts.filter(({ name, inSchedule, flid = '' }) => name === 'FLTR' && inSchedule && isWanted(flid));
  const records: ScheduleRecord[] = [];
  const unmapped = new Unmapped();

  await forEachElement(wanted, (fltr) => records.push(readRecord(fltr, records.length + 1, tags, unmapped)));
  return records;
}
