/**
 * A sentence of the service's is a key and its values. It is passed around and stored so, and is put into a language
 * only where someone reads it. The key is the English template, such as `flight {0}`. So English needs no table,
 * and a stored sentence still reads in English after its key has been dropped.
 */
import type { EXCHANGE_TEXTS } from './zh-exchange.js';

export type Language = 'en' | 'zh';

/** The Chinese templates, by their English. `{0}` stands for the first value. */
export type Texts = Readonly<Record<string, string>>;

/** A fixed text that is written in both languages where it is declared, such as an alert's title. */
export type Label = Readonly<Record<Language, string>>;

/** A string is a code, an id or someone else's words, and is never translated. A list reads as clauses of one sentence. */
export type Value = string | number | Label | StoredWords | Value[];

export interface StoredWords {
  key: string;
  values: Value[];
  /** It is cut after this many characters, in any language. */
  limit?: number;
}

export type Translate = (value: Value) => string;

/** The start of a text, safe to store: a cut never leaves half a character, and PostgreSQL refuses NUL. */
export function excerpt(text: string, length = 80): string {
  const cut = text.length > length ? `${text.slice(0, length)}…` : text;

  return cut.replace(/\p{Surrogate}/gu, '\uFFFD').replaceAll('\0', '\uFFFD');
}

export function translator(language: Language, texts: Texts): Translate {
  return function translate(value: Value): string {
    if (typeof value !== 'object') return String(value);
    if (Array.isArray(value)) return value.map(translate).join(language === 'zh' ? '；' : '; ');
    if (!('key' in value)) return value[language];

    const { key, values, limit = Infinity } = value;
    const chinese = language === 'zh' && Object.hasOwn(texts, key) ? texts[key] : undefined;
    const filled = (chinese ?? key).replace(/\{(\d)\}/g, (mark, at: string) => translate(values[Number(at)] ?? mark));

    return excerpt(filled, limit);
  };
}

export const inEnglish: Translate = translator('en', {});

/** A plain copy, with each string in it changed. */
function changed(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'number') return value;
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((each) => changed(each, change));
  if (!('key' in value)) return { en: change(value.en), zh: change(value.zh) };

  const { key, values, limit } = value;
  return { key, values: values.map((each) => changed(each, change)), ...(limit && { limit }) };
}

/** It has no `toString`, so the linter refuses it in a template. In JSON it is its English. */
export class Words implements StoredWords {
  constructor(
    readonly key: string,
    readonly values: Value[] = [],
    readonly limit?: number,
  ) {}

  get english(): string {
    return inEnglish(this);
  }

  /** For a `jsonb` column, which refuses NUL and half characters. */
  get stored(): StoredWords {
    return changed(this, (text) => excerpt(text, Infinity)) as StoredWords;
  }

  /** For Redis and zod, which hold only strings. `decoded` reads it. */
  get encoded(): string {
    return JSON.stringify(this.stored);
  }

  /** Changes the strings among its values, at any depth. */
  map(change: (text: string) => string): Words {
    return new Words(this.key, changed(this.values, change) as Value[], this.limit);
  }

  cut(limit: number): Words {
    if (this.english.length <= limit) return this;

    return new Words(this.key, this.values, limit).map((text) => excerpt(text, limit));
  }

  toJSON(): string {
    return this.english;
  }
}

/** Makes sentences from the exchange's texts and a folder's own. A key that has no Chinese does not compile. */
export type WordsFrom<Own> = (key: (keyof typeof EXCHANGE_TEXTS | keyof Own) & string, ...values: Value[]) => Words;

export const wordsByKey = (key: string, ...values: Value[]): Words => new Words(key, values);

export const words: WordsFrom<unknown> = wordsByKey;

/** A value with no words of ours around it. */
export const verbatim = (value: Value): Words => new Words('{0}', [value]);

/** Any other string is someone else's, or an earlier release's. */
export function decoded(text: string): Words {
  if (!text.startsWith('{"key":')) return verbatim(text);

  const { key, values, limit } = JSON.parse(text) as StoredWords;
  return new Words(key, values, limit);
}

/**
 * Reads a text column together with the `jsonb` beside it. Earlier releases write only the text, even over a row of
 * ours during an upgrade. So the key counts only if it gives that same English.
 */
export function restored(english: string, stored: StoredWords | null): Words;
export function restored(english: string | null, stored: StoredWords | null): Words | null;
export function restored(english: string | null, stored: StoredWords | null): Words | null {
  if (english === null) return null;
  if (!stored || inEnglish(stored) !== english) return verbatim(english);

  return new Words(stored.key, stored.values, stored.limit);
}

/** An error that can be told in either language. */
export class WordedError extends Error {
  constructor(
    readonly words: Words,
    options?: ErrorOptions,
  ) {
    super(words.english, options);
  }
}
