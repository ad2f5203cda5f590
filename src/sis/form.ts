/** What an unknown element or attribute has looked like so far. A declaration of it is drafted from this. */
import { type Element, isEmpty } from './elements.js';
import { groupBy } from './group-by.js';
import { acceptedBy } from './values.js';

const MOST_NAMES = 60;

/** A declaration has a tag, its groups and their fields. One level more shows what cannot be declared. */
const DEEPEST = 4;

type SeenKind = 'time' | 'integer' | 'decimal' | 'text';

export interface Form {
  /** How many of them held anything. */
  count: number;
  /** What fits every text that it has had. Null if it has had none. */
  kind: SeenKind | null;
  /** For an element: it came twice in one parent. For an attribute: two such elements had the same value. */
  repeats: boolean;
  /** By `NAME` or `@NAME`. */
  inside: [step: string, form: Form][];
}

function kindOf(text: string): SeenKind | null {
  if (text === '') return null;

  // With a zero in front it is a code, such as gate 07.
  const kinds: SeenKind[] = /^0\d/.test(text) ? ['time'] : ['time', 'integer', 'decimal'];
  return kinds.find((kind) => acceptedBy({ kind }, text) !== undefined) ?? 'text';
}

function kindOfBoth(a: SeenKind | null, b: SeenKind | null): SeenKind | null {
  if (a === null || b === null || a === b) return a ?? b;

  return [a, b].every((kind) => kind === 'integer' || kind === 'decimal') ? 'decimal' : 'text';
}

function joined(inside: Form['inside']): Form['inside'] {
  const byStep = [...groupBy(inside, ([step]) => step)].slice(0, MOST_NAMES);

  return byStep.map(([step, same]) => [step, same.map(([, form]) => form).reduce(formOfBoth)]);
}

export function formOfBoth(a: Form, b: Form): Form {
  return {
    count: a.count + b.count,
    kind: kindOfBoth(a.kind, b.kind),
    repeats: a.repeats || b.repeats,
    inside: joined([...a.inside, ...b.inside]),
  };
}

export function formOfTexts(texts: readonly string[]): Form {
  const filled = texts.filter((text) => text !== '');
  const kind = filled.map(kindOf).reduce(kindOfBoth, null);

  return { count: filled.length, kind, repeats: new Set(filled).size < filled.length, inside: [] };
}

/** `elements` have one name and one parent. */
export function formOf(elements: readonly Element[], depth = 1): Form {
  const attributes = groupBy(
    elements.flatMap((element) => element.attributes),
    ([name]) => `@${name}`,
  );
  const children = elements.flatMap((element) => [...groupBy(element.children, ({ name }) => name)]);

  const inside: Form['inside'] = [];
  for (const [step, same] of attributes) inside.push([step, formOfTexts(same.map(([, text]) => text))]);
  if (depth < DEEPEST) for (const [step, same] of children) inside.push([step, formOf(same, depth + 1)]);

  return {
    count: elements.filter((element) => !isEmpty(element)).length,
    kind: formOfTexts(elements.map(({ text }) => text)).kind,
    repeats: elements.length > 1,
    inside: joined(inside),
  };
}
