import { excerpt, type StoredWords, type Words } from '../texts/words.js';
import type { Element } from './elements.js';

const MAX_PATHS = 100;
const MAX_LENGTH = 200;

const shortened = (text: string): string => excerpt(text, MAX_LENGTH);

export interface UnmappedField {
  /** A tag or a type of message that we do not know, or a value that we cannot read. */
  kind: 'tag' | 'type' | 'value';
  path: string;
  sample: string;
  /** For a value, the sample is our own sentence about it. */
  sampleWords?: StoredWords;
  count: number;
}

function sampleOf(element: Element): string {
  const attributes = element.attributes.map(([name, value]) => `${name}="${value}"`);
  const children = element.children.slice(0, 8).map((child) => `${child.name}=${sampleOf(child)}`);

  return [element.text, ...attributes, ...children].join(' ').trim();
}

/** Collects what one message says that we have no place for. */
export class Unmapped {
  readonly #byPath = new Map<string, UnmappedField>();

  note(path: string, sample: string, kind: UnmappedField['kind'] = 'tag', sampleWords?: StoredWords): void {
    const known = this.#byPath.get(path);

    if (known) {
      known.count += 1;
    } else if (this.#byPath.size < MAX_PATHS) {
      this.#byPath.set(path, { kind, path: shortened(path), sample: shortened(sample), sampleWords, count: 1 });
    }
  }

  noteUnreadable(path: string, why: Words): void {
    this.note(path, why.english, 'value', why.cut(MAX_LENGTH).stored);
  }

  noteType(type: string, subtype: string): void {
    this.note(`META/TYPE=${type}/${subtype}`, '', 'type');
  }

  noteElement(parentPath: string, element: Element): void {
    this.note(`${parentPath}/${element.name}`, sampleOf(element));
  }

  /** Notes an element's attributes and children, where none were expected. */
  noteInside(path: string, element: Element): void {
    this.noteAttributes(path, element);
    for (const child of element.children) this.noteElement(path, child);
  }

  noteAttributes(path: string, element: Element): void {
    for (const [name, value] of element.attributes) this.note(`${path}/@${name}`, value);
  }

  list(): UnmappedField[] {
    return [...this.#byPath.values()];
  }
}
