/** Which paths a profile may declare, and which it may ignore. A path is spelt as in `GTDT/@GTNO`. */
import { DOCUMENT_FIELDS } from '../../../rules/flight.js';
import { FLOP_MARKS } from '../../../sis/instructions.js';
import { kindOf, META_TAGS } from '../../../sis/message.js';
import { BUILT_IN_TABLE, profilePathOf, stepOf } from '../../../sis/tag-table.js';
import type { FlightTag } from '../../../sis/tags.js';
import { excerpt, type Words } from '../../../texts/words.js';
import { words } from '../texts.js';

/** A tag, a group inside it, and a field of that group. */
export const DEEPEST = 3;

/** Elasticsearch takes a dot for a path, and names such as `_id` for its own. */
const DECLARABLE_STEP = /^@?\p{L}[\p{L}\p{N}_-]{0,63}$/u;

const IGNORABLE_STEP = /^@?[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u;

/** Where the reader notes the tags that stand outside a flight. */
const ENVELOPE: readonly string[] = ['MSG', 'META', 'SCHD'];

/** It is the name of a built-in field, and of a type of message that we do not read. */
const FIELD_AND_TYPE = 'ABDG';

const BUILT_IN_PATHS: readonly string[] = [...BUILT_IN_TABLE.paths];

/** An attribute and an element of one name would have one key in the document. */
export const withoutMarks = (path: string): string => path.replaceAll('@', '');

const BUILT_IN_KEYS: ReadonlySet<string> = new Set(BUILT_IN_PATHS.map(withoutMarks));

export const hasBuiltInFields = (path: string): boolean => BUILT_IN_PATHS.some((each) => each.startsWith(`${path}/`));

export function whyNotDeclarable(steps: readonly string[]): Words | undefined {
  const [path, parent] = [steps.join('/'), steps.slice(0, -1).join('/')];
  const name = withoutMarks(steps.at(-1) ?? '');
  const reserved = steps.length === 1 ? [...DOCUMENT_FIELDS, ...FLOP_MARKS] : [];

  if (!steps.every((step) => DECLARABLE_STEP.test(step))) {
    return words('"{0}" is not a name: a letter, and then up to 63 letters, digits, _ and -', excerpt(path));
  }
  if (BUILT_IN_KEYS.has(withoutMarks(path))) {
    return hasBuiltInFields(path)
      ? words('{0} is built in. To give it one more field, declare {0}/NAME', path)
      : words('{0} is built in, and cannot be declared again', path);
  }
  if (reserved.includes(name) || name in Object.prototype) return words('the name {0} is reserved', name);
  if (ENVELOPE.includes(steps[0] ?? '')) return words('{0} is outside the flights, and can only be ignored', path);

  const isInValue = parent.includes('@') || (BUILT_IN_TABLE.paths.has(parent) && !hasBuiltInFields(parent));
  if (isInValue) return words('{0} is a single value, so what is inside it can only be ignored', parent);

  return steps.length > DEEPEST ? words('{0} lies too deep, and can only be ignored', path) : undefined;
}

/** Those that say which flight or item is meant, or that it is to go. */
function neededIn(tag: FlightTag): string[] {
  if (tag.shape === 'value') return tag.required ? [tag.name] : [];

  const names = tag.shape === 'incident' ? [tag.clearedBy] : [tag.by, tag.removedWithout];
  const needed = tag.fields.filter(({ name, required }) => required || names.includes(name));

  return needed.map((field) => `${tag.name}/${stepOf(field)}`);
}

const NEEDED: ReadonlySet<string> = new Set([
  ...BUILT_IN_TABLE.all.flatMap(neededIn),
  ...FLOP_MARKS,
  ...META_TAGS.map((name) => `META/${name}`),
  ...ENVELOPE,
]);

/** The text itself, and the text with any two neighbouring characters swapped. */
const withSwaps = (text: string): string[] =>
  Array.from(text, (_, at) => (at === 0 ? text : text.slice(0, at - 1) + text[at] + text[at - 1] + text.slice(at + 1)));

/** The built-in path that someone may have meant by one that is not quite it: `vipf`, `VIFP`, `GTYP` or `GTDT.GTYP`. */
function builtInLike(path: string): string | undefined {
  if (BUILT_IN_TABLE.paths.has(path) || path === FIELD_AND_TYPE) return undefined;

  const key = withoutMarks(path).toUpperCase().replaceAll('.', '/');
  const keyOf = (builtIn: string): string => withoutMarks(builtIn).toUpperCase();

  return (
    BUILT_IN_PATHS.find((each) => `/${keyOf(each)}`.endsWith(`/${key}`)) ??
    BUILT_IN_PATHS.find((each) => withSwaps(key).includes(keyOf(each)))
  );
}

/** `typed` may begin with `FLOP/` or `FLTR/`, as Unmapped shows it. Then it is taken as it stands. */
export function whyNotIgnorable(typed: string): Words | undefined {
  const path = profilePathOf(typed);
  const [type = '', subtype = 'DNLD', deeper] = path.split('/');
  const isExact = path !== typed;

  if (path.length > 200 || !path.split('/').every((step) => IGNORABLE_STEP.test(step))) {
    return words('"{0}" is not the name of a tag or of a type of message', excerpt(typed));
  }
  if (!deeper && kindOf(type, subtype).is !== 'unsupported' && !isExact) {
    return words('{0} is a type of message that we read, and cannot be ignored', path);
  }
  if (NEEDED.has(path)) return words('{0} identifies a flight, an item or a message, and cannot be ignored', path);

  // A slip here would go on publishing what the site means to keep to itself.
  const meant = isExact ? undefined : builtInLike(path);
  return meant ? words('{0} is not built in. Did you mean {1}? If not, write FLOP/{0}', path, meant) : undefined;
}
