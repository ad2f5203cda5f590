/** The kinds of value, and which texts each of them accepts. */
import { verbatim, type Words, words } from '../texts/words.js';
import type { Field, ValueKind } from './tags.js';
import { isSisTime } from './time.js';

const KINDS: Record<ValueKind, { fits: (text: string) => boolean; expected: Words }> = {
  text: { fits: () => true, expected: words('text') },
  flid: { fits: (text) => text.length <= 32, expected: words('a flight id of at most 32 characters') },
  integer: { fits: (text) => /^\d{1,9}$/.test(text), expected: words('a whole number') },
  decimal: {
    fits: (text) => /^(\d{1,12}(\.\d{0,20})?|\.\d{1,20})$/.test(text),
    expected: words('a number such as 1250.5'),
  },
  time: { fits: isSisTime, expected: words('a time such as 14JAN270830') },
  duration: { fits: (text) => /^\d\d[0-5]\d$/.test(text), expected: words('a duration such as 0130') },
};

export const VALUE_KINDS = Object.keys(KINDS) as ValueKind[];

type Accepting = Pick<Field, 'kind' | 'choices'>;

/** The text as it is stored. Undefined if the field does not accept it. */
export function acceptedBy({ kind, choices }: Accepting, text: string): string | undefined {
  const value = kind === 'time' || choices ? text.toUpperCase() : text;

  return (choices?.includes(value) ?? KINDS[kind].fits(value)) ? value : undefined;
}

export function expectedBy({ kind, choices }: Accepting): Words {
  return choices?.map(verbatim).reduce((a, b) => words('{0} or {1}', a, b)) ?? KINDS[kind].expected;
}
