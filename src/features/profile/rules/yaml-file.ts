/** A YAML file while it is being checked: its entries as text, and the mistakes found so far, each with its line. */
import { closestMatch } from 'leven';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { excerpt, verbatim, type Words } from '../../../texts/words.js';
import { words } from '../texts.js';

export interface Mistake {
  line: number;
  text: Words;
}

/** A key and its value, or an item of a list. */
export interface Entry {
  key: string;
  value: unknown;
  line: number;
}

/** Every value is read as text, so that the status code `07` or `NO` stays what it is. */
export const parseYaml = (text: string, lineCounter?: LineCounter): Document =>
  parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter });

/** Slips of the keyboard that YAML takes for something else. One on a mistake's line is most likely its cause. */
const SLIPS: readonly [pattern: RegExp, hint: Words][] = [
  [
    /[：，｛｝【】\u3000\u00a0]/,
    words('The line has full-width punctuation or a special space: type it in English mode'),
  ],
  [/(^|[\s{[,])@/, words("A name that begins with @ needs quotes, as in '@NAME'")],
  [/^\s*-[^\s-]/, words('A dash needs a space after it')],
  [/\w:[^\s]/, words('A colon needs a space after it')],
];

/** In a word of ours or a name of the AODB's, full-width characters and curly quotes are slips of the keyboard. */
const asMeant = (typed: string): string =>
  typed
    .normalize('NFKC')
    .replace(/[“”‘’]/g, '')
    .trim();

/** Undefined if none is close. */
export function closestTo(typed: string, known: readonly string[]): string | undefined {
  const lowerCase = known.map((name) => name.toLowerCase());
  const closest = closestMatch(typed.toLowerCase(), lowerCase, { maxDistance: typed.length > 3 ? 2 : 1 });

  return known.find((name) => name.toLowerCase() === closest);
}

export class YamlFile {
  readonly mistakes: Mistake[] = [];
  readonly root: Entry;

  readonly #lines: string[];
  readonly #counter = new LineCounter();
  readonly #document: Document;

  constructor(text: string) {
    this.#lines = text.split('\n');
    this.#document = parseYaml(text, this.#counter);
    this.root = { key: '', value: this.#document.contents, line: 1 };

    const control = this.#lines.findIndex((line) => /[^\P{Cc}\t\r]/u.test(line));
    if (control >= 0) this.refuse(control + 1, words('it has a control character. Save the file as UTF-8'));

    // One slip confuses the parser about all that follows it, so only its first error is worth reading.
    const [error] = this.#document.errors;
    if (error && control < 0)
      this.refuse(this.#counter.linePos(error.pos[0]).line, words('it is not valid YAML: {0}', excerpt(error.message)));
  }

  refuse(line: number, text: Words): undefined {
    const withoutComment = this.#lines[line - 1]?.replace(/(^|\s)#.*/s, '') ?? '';
    const [, hint] = SLIPS.find(([pattern]) => pattern.test(withoutComment)) ?? [];

    this.mistakes.push({ line, text: hint ? words('{0}. {1}', text, hint) : text });
  }

  /** The word among `known` that was typed, in whatever case. */
  oneOf<Word extends string>(typed: string, known: readonly Word[], { line, key }: Entry): Word | undefined {
    const word = known.find((each) => each.toLowerCase() === typed.toLowerCase());
    if (word) return word;

    const closest = closestTo(typed, known);
    const what = typed === key ? verbatim(`"${excerpt(typed)}"`) : words('"{0}" for {1}', excerpt(typed), excerpt(key));
    const help = closest ? words('Did you mean {0}?', closest) : words('It must be one of: {0}', known.join(', '));

    return this.refuse(line, words('{0} is unknown. {1}', what, help));
  }

  isText({ value }: Entry): boolean {
    return isScalar(this.#resolved(value));
  }

  textOf({ key, value, line }: Entry): string | undefined {
    const node = this.#resolved(value);
    const text = isScalar(node) ? String(node.value).trim() : '';

    return text || this.refuse(line, words('{0} needs one value', excerpt(key)));
  }

  wordOf(entry: Entry): string | undefined {
    const text = this.textOf(entry);

    return text && asMeant(text);
  }

  choiceOf<Word extends string>(entry: Entry, known: readonly Word[]): Word | undefined {
    const typed = this.wordOf(entry);

    return typed === undefined ? undefined : this.oneOf(typed, known, entry);
  }

  entriesOf(parent: Entry): Entry[] {
    const node = this.#resolved(parent.value);
    if (this.#isEmpty(node)) return [];
    if (!isMap(node)) return this.refuse(parent.line, words('lines such as "name: value" belong here')) ?? [];

    const entries = new Map<string, Entry>();
    for (const pair of node.items) {
      const line = this.#lineOf(pair.key, parent);
      const key = isScalar(pair.key) ? asMeant(String(pair.key.value)) : '';

      if (key === '') this.refuse(line, words('a name is missing'));
      else if (entries.has(key)) this.refuse(line, words('{0} comes twice', excerpt(key)));
      else entries.set(key, { key, value: pair.value, line });
    }
    return [...entries.values()];
  }

  /** The entries under keys of ours. */
  optionsOf<Key extends string>(parent: Entry, keys: readonly Key[]): Partial<Record<Key, Entry>> {
    const options: Partial<Record<Key, Entry>> = {};

    for (const entry of this.entriesOf(parent)) {
      const key = this.oneOf(entry.key, keys, entry);
      if (key && options[key]) this.refuse(entry.line, words('{0} comes twice', key));
      else if (key) options[key] = entry;
    }
    return options;
  }

  /** One value counts as a list of one. */
  itemsOf(parent: Entry): Entry[] {
    const node = this.#resolved(parent.value);
    if (this.#isEmpty(node)) return [];

    return (isSeq(node) ? node.items : [node]).map((value) => ({
      ...parent,
      value,
      line: this.#lineOf(value, parent),
    }));
  }

  #resolved(value: unknown): unknown {
    return isAlias(value) ? (value.resolve(this.#document) ?? value) : value;
  }

  #isEmpty(node: unknown): boolean {
    return node === null || (isScalar(node) && !node.value);
  }

  #lineOf(node: unknown, parent: Entry): number {
    return isNode(node) && node.range ? this.#counter.linePos(node.range[0]).line : parent.line;
  }
}
