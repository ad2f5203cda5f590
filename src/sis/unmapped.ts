/** What a message says that we have no place for. */
import { excerpt, type StoredWords, type Words } from '../texts/words.js';
import type { Element } from './elements.js';
import { type Form, formOf, formOfBoth, formOfTexts } from './form.js';
import { groupBy } from './group-by.js';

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
  /** For a tag. */
  form?: Form;
  count: number;
}

function sampleOf(element: Element): string {
  const attributes = element.attributes.map(([name, value]) => `${name}="${value}"`);
  const children = element.children.slice(0, 8).map((child) => `${child.name}=${sampleOf(child)}`);

  return [element.text, ...attributes, ...children].join(' ').trim();
}

/** Collects that for one message. */
export class Unmapped {
  readonly #byPath = new Map<string, UnmappedField>();

  #note(field: UnmappedField): void {
    const known = this.#byPath.get(field.path);

    if (known) {
      known.count += field.count;
      if (field.form) known.form = known.form && formOfBoth(known.form, field.form);
    } else if (this.#byPath.size < MAX_PATHS) {
      this.#byPath.set(field.path, { ...field, path: shortened(field.path), sample: shortened(field.sample) });
    }
  }

  noteUnreadable(path: string, why: Words): void {
    this.#note({ kind: 'value', path, sample: why.english, sampleWords: why.cut(MAX_LENGTH).stored, count: 1 });
  }

  noteType(type: string, subtype: string): void {
    this.#note({ kind: 'type', path: `META/TYPE=${type}/${subtype}`, sample: '', count: 1 });
  }

  /** For an attribute, or a tag that can hold only text. */
  noteText(path: string, text: string): void {
    this.#note({ kind: 'tag', path, sample: text, form: formOfTexts([text]), count: 1 });
  }

  noteElements(parentPath: string, elements: readonly Element[]): void {
    if (elements.length === 0) return;

    for (const [name, same] of groupBy(elements, (element) => element.name)) {
      const sample = sampleOf(same[0] as Element);
      this.#note({ kind: 'tag', path: `${parentPath}/${name}`, sample, form: formOf(same), count: same.length });
    }
  }

  /** Notes an element's attributes and children, where none were expected. */
  noteInside(path: string, element: Element): void {
    for (const [name, value] of element.attributes) this.noteText(`${path}/@${name}`, value);
    this.noteElements(path, element.children);
  }

  list(): UnmappedField[] {
    return [...this.#byPath.values()];
  }
}
