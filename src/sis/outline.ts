/**
 * The first pass over a message: a strict, streaming check that it is well-formed XML, which also notes what the
 * message is and where its records lie. It builds no tree, so its memory does not depend on what the sender wrote.
 */
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { SaxesParser } from 'saxes';
import { xmlFault } from '../texts/libraries.js';
import { excerpt, verbatim, type Words, words } from '../texts/words.js';
import { Invalid } from './invalid.js';

const MAX_DEPTH = 32;
const MAX_RECORDS = 200_000;

/** These tags are not records. Up to `MAX_HEADINGS` of them do not count towards `MAX_RECORDS`. */
const HEADINGS: readonly string[] = ['META', 'RECS'];
const MAX_HEADINGS = 100;

const MAX_ATTRIBUTES = 256;
const MAX_META_TAGS = 100;
const CHUNK_LENGTH = 64 * 1024;

/** A longer text may be dropped, since no record that the second pass accepts can hold one. */
const LONGEST_TEXT = 300_000;

/** A child of the root, or of its `SCHD`. */
export interface XmlPart {
  name: string;
  inSchedule: boolean;
  /** Of a `FLOP` or `FLTR`. */
  flid: string | undefined;
  xml: string;
}

export interface Outline {
  root: string;
  type: string;
  subtype: string;
  /** The text of each tag in `META`. If one comes twice, the first counts. */
  meta: Map<string, string>;
  /** The `FLID` of each `FLOP` and `FLTR`. */
  flids: Set<string>;
  /** Each `FLNO` and `FFID`, by which operators know the flights. */
  flnos: string[];
  ffids: string[];
  hasSchedule: boolean;
  parts: XmlPart[];
  /** Why the text is refused. The rest of the outline then covers what came before the fault. */
  fault?: Invalid;
}

export function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}

class Outliner {
  readonly outline: Outline = {
    root: '',
    type: '',
    subtype: '',
    meta: new Map(),
    flids: new Set(),
    flnos: [],
    ffids: [],
    hasSchedule: false,
    parts: [],
  };
  readonly #parser = new SaxesParser({ xmlns: false, defaultXMLVersion: '1.0', forceXMLVersion: true });
  readonly #path: string[] = [];
  #partStart = 0;
  #partFlid: string | undefined;
  #headings = 0;
  #attributes = 0;
  #text = '';

  constructor(
    private readonly xml: string,
    private readonly linesBefore: number,
  ) {
    this.#parser.on('error', (error) => this.#refuseAsMalformed(error));
    this.#parser.on('doctype', () => this.#refuse('MALFORMED_XML', words('a DOCTYPE is not allowed')));
    this.#parser.on('attribute', () => this.#countAttribute());
    this.#parser.on('opentag', ({ name }) => this.#open(withoutPrefix(name)));
    this.#parser.on('closetag', () => this.#close());
    this.#parser.on('text', (text) => this.#keepText(text));
    this.#parser.on('cdata', (text) => this.#keepText(text));
  }

  async run(): Promise<void> {
    for (let from = 0; from < this.xml.length; from += CHUNK_LENGTH) {
      if (from > 0) await yieldToOthers();
      this.#parser.write(this.xml.slice(from, from + CHUNK_LENGTH));
      this.#dropLongText();
    }
    this.#parser.close();
  }

  /** saxes gathers a text, comment or DOCTYPE in a private field, some 30 bytes a piece. That could fill the heap. */
  #dropLongText(): void {
    const gathering = this.#parser as unknown as { text: string };
    if (gathering.text.length > LONGEST_TEXT) gathering.text = '';
  }

  /** Only the text directly inside a part's child, such as `FLID`, is of use to the outline. */
  #keepText(text: string): void {
    if (this.#path.length === this.#partDepth() + 1 && this.#text.length < LONGEST_TEXT) this.#text += text;
  }

  #refuse(code: 'MALFORMED_XML' | 'TOO_LARGE', why: Words): never {
    throw new Invalid(code, words('line {0}: {1}', this.#parser.line + this.linesBefore, why.cut(80)));
  }

  /** saxes takes all that follows a stray `&` for an entity's name, and so complains of something else, further on. */
  #refuseAsMalformed(error: Error): never {
    const stray = strayAmpersandIn(this.xml.slice(0, this.#parser.position));
    if (stray === undefined)
      this.#refuse('MALFORMED_XML', verbatim(xmlFault(error.message.replace(/^\d+:\d+: |\.$/g, ''))));

    const line = countLines(this.xml.slice(0, stray)) + 1 + this.linesBefore;
    throw new Invalid('MALFORMED_XML', words('line {0}: {1}', line, words('an & must be written as &amp;')));
  }

  #countAttribute(): void {
    this.#attributes += 1;
    if (this.#attributes > MAX_ATTRIBUTES) this.#refuse('TOO_LARGE', words('more than {0} attributes', MAX_ATTRIBUTES));
  }

  #partDepth(): number {
    return this.#path[1] === 'SCHD' ? 3 : 2;
  }

  #atPart(): boolean {
    return this.#path.length === this.#partDepth();
  }

  #open(name: string): void {
    const depth = this.#path.push(name);
    this.#attributes = 0;

    if (depth > MAX_DEPTH) this.#refuse('MALFORMED_XML', words('more than {0} levels of nesting', MAX_DEPTH));
    if (depth === 1) this.outline.root = name;
    if (depth === 2 && name === 'SCHD') this.outline.hasSchedule = true;
    if (this.#atPart()) this.#partStart = this.xml.lastIndexOf('<', this.#parser.position - 1);
  }

  #close(): void {
    const { outline } = this;
    const atPart = this.#atPart();
    const name = this.#path.pop() ?? '';

    if (atPart) {
      const xml = this.xml.slice(this.#partStart, this.#parser.position);
      const count = outline.parts.push({ name, inSchedule: this.#path.length === 2, flid: this.#partFlid, xml });

      this.#partFlid = undefined;
      if (HEADINGS.includes(name) && this.#headings < MAX_HEADINGS) this.#headings += 1;
      if (count - this.#headings > MAX_RECORDS) this.#refuse('TOO_LARGE', words('more than {0} records', MAX_RECORDS));
    } else if (this.#atPart()) {
      this.#noteField(this.#path.at(-1), name);
      this.#text = '';
    }
  }

  #noteField(part: string | undefined, name: string): void {
    const { outline } = this;
    const value = (): string => excerpt(this.#text.trim(), 64);

    if (part === 'META' && outline.meta.size < MAX_META_TAGS && !outline.meta.get(name))
      outline.meta.set(name, value());
    if (part === 'META' && name === 'TYPE') outline.type ||= value().toUpperCase();
    if (part === 'META' && name === 'STYP') outline.subtype ||= value().toUpperCase();
    if (name === 'FLNO' && outline.flnos.length < MAX_RECORDS) outline.flnos.push(value().toUpperCase());
    if (name === 'FFID' && outline.ffids.length < MAX_RECORDS) outline.ffids.push(value());
    if ((part === 'FLOP' || part === 'FLTR') && name === 'FLID' && outline.flids.size < MAX_RECORDS) {
      this.#partFlid = value();
      outline.flids.add(this.#partFlid);
    }
  }
}

export async function outlineOf(text: string): Promise<Outline> {
  // XML forbids blank lines before the declaration, but people's files have them. A byte order mark goes with them.
  const padded = text.trimStart();
  const xml = withoutPadding(padded);
  const outliner = new Outliner(xml, countLines(text.slice(0, text.length - padded.length)));

  try {
    if (xml === '') throw new Invalid('EMPTY_MESSAGE', words('the message is empty'));
    await outliner.run();
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    outliner.outline.fault = error;
  }
  return outliner.outline;
}

/** A sender with fixed buffers fills the rest with NUL. */
function withoutPadding(xml: string): string {
  let end = xml.length;
  while (end > 0 && '\0 \t\r\n'.includes(xml.charAt(end - 1))) end -= 1;

  return xml.slice(0, end);
}

/** The place of the first `&` that begins no entity. In CDATA, a comment or an instruction, any may stand. */
function strayAmpersandIn(xml: string): number | undefined {
  for (const found of xml.matchAll(/<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)|&(?!#?\w{1,32};)/gs)) {
    if (found[0] === '&') return found.index;
  }
  return undefined;
}

function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines += 1;
  return lines;
}

/** One flight's own part of a message that names several. Empty if it has none, and null if broken XML may hide it. */
export async function recordXmlIn(xml: string, flid: string): Promise<string | null> {
  const { parts, fault } = await outlineOf(xml);
  const record = parts.flatMap((part) => (part.flid === flid ? part.xml : [])).join('\n');

  return record === '' && fault ? null : record;
}

/**
 * An outline stops at a fault, such as a stray `&`. Operators must still find the dead letter by the flights after it,
 * so this adds those whose tags stand in the bare text. Nothing is ever applied from it.
 */
export function withFlightsPastFault(outline: Outline, xml: string): Outline {
  if (!outline.fault) return outline;

  const textsOf = (tag: string): string[] => {
    const texts: string[] = [];

    for (const [, text = ''] of xml.matchAll(new RegExp(`<(?:\\w{1,32}:)?${tag}>([^<]{1,200})</`, 'g'))) {
      if (texts.push(excerpt(text.trim(), 64)) >= MAX_RECORDS) break;
    }
    return texts.filter(Boolean);
  };

  return {
    ...outline,
    flids: new Set([...outline.flids, ...textsOf('FLID')]),
    flnos: [...outline.flnos, ...textsOf('FLNO').map((number) => number.toUpperCase())],
    ffids: [...outline.ffids, ...textsOf('FFID')],
  };
}
