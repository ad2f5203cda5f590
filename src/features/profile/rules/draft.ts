/** Unknown tags, as the traffic has shown them → the lines of a profile that declare them. */

import { Document, isMap, isSeq, Pair, Scalar, YAMLMap, YAMLSeq } from 'yaml';
import { type Form, formOfBoth } from '../../../sis/form.js';
import { groupBy } from '../../../sis/group-by.js';
import { profilePathOf, type TagTable } from '../../../sis/tag-table.js';
import { TEXT_FIELD } from '../../../sis/tags.js';
import { excerpt } from '../../../texts/words.js';
import { DEEPEST, whyNotDeclarable, whyNotIgnorable, withoutMarks } from './paths.js';
import { parseYaml } from './yaml-file.js';

/** `path` is as Unmapped shows it. */
export interface UnknownTag {
  path: string;
  count: number;
  form: Form;
}

interface Options {
  list?: 'numbered' | 'keyed';
  by?: string;
  kind?: string;
  outlastsRecord?: 'true';
  fields?: Record<string, Options>;
}

/** What to put under `tags` for one path, if it can be declared, and what must be ignored with it or in its place. */
interface Drafted {
  path: string;
  options: Options | undefined;
  ignored: string[];
}

const FORMAT = { lineWidth: 0, singleQuote: true } as const;

/** The attribute that numbers or names the items, if each has one and no two share it. */
function listOf({ count, kind, repeats, inside }: Form): Options {
  const keys = inside.filter(([step, form]) => step.startsWith('@') && form.count === count && !form.repeats);
  const [number] = keys.find(([step, form]) => form.kind === 'integer' && (repeats || /NO$/i.test(step))) ?? [];
  const [key] = keys.find(([, form]) => form.kind === 'text') ?? [];

  // An item with nothing but its number would clear the list. So if that is all there ever is, it is no number.
  if (number && (kind || inside.length > 1)) return { list: 'numbered', by: withoutMarks(number) };
  if (!repeats) return {};

  return key ? { list: 'keyed', by: withoutMarks(key) } : { list: 'numbered' };
}

class Drafter {
  /** The document's keys that are in use. */
  readonly #taken: Set<string>;

  constructor(
    private readonly tags: TagTable,
    /** A value that is no number makes a `FLOP` dead, so one message is too little to declare a number on. */
    private readonly guessesNumbers: boolean,
  ) {
    this.#taken = new Set([...tags.paths].map(withoutMarks));
  }

  draft(path: string, form: Form): Drafted {
    const { paths } = this.tags;
    const steps = path.split('/');
    const parent = steps.slice(0, -1).join('/');
    const ignored: string[] = [];

    // A field would turn a single value into an object, under readers who expect a text.
    const isInValue = paths.has(parent) && ![...paths].some((each) => each.startsWith(`${parent}/`));
    if (isInValue) return { path, options: undefined, ignored: [path] };

    return { path, options: this.#optionsOf(steps, form, ignored), ignored };
  }

  #optionsOf(steps: readonly string[], form: Form, ignored: string[]): Options | undefined {
    const path = steps.join('/');
    const repeats = form.repeats && !path.includes('@');

    if (whyNotDeclarable(steps) || this.#taken.has(withoutMarks(path)) || (repeats && steps.length === DEEPEST)) {
      ignored.push(path);
      return undefined;
    }
    this.#taken.add(withoutMarks(path));
    if (form.kind) this.#taken.add(`${path}/${TEXT_FIELD}`);

    const fields = new Map<string, Options>();
    for (const [step, inner] of form.inside) {
      const options = this.#optionsOf([...steps, step], inner, ignored);
      if (options) fields.set(step, options);
    }

    const inside = form.inside.filter(([step]) => fields.has(step));
    const inner: Options = repeats ? { list: 'numbered' } : {};
    const options = steps.length === 1 ? listOf({ ...form, repeats, inside }) : inner;

    // `by` declares its attribute, unless the list would then have nothing.
    if (options.by && (form.kind || fields.size > 1)) fields.delete(`@${options.by}`);
    if (form.kind || fields.size === 0) options.kind = this.#kindOf(form);
    if (fields.size > 0) options.fields = Object.fromEntries(fields);

    return options;
  }

  #kindOf({ kind }: Form): string {
    return kind === 'time' || (kind && this.guessesNumbers) ? kind : 'text';
  }
}

/** The spelling that `ignore` accepts, if any. */
const spellingToIgnore = (path: string): string | undefined =>
  [path, `FLOP/${path}`].find((typed) => !whyNotIgnorable(typed));

/** A comment must stay on its line, whatever the AODB has sent. */
const oneLine = (text: string): string => excerpt(text, 200).replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');

function sectionOf<Section extends YAMLMap | YAMLSeq>(document: Document, key: string, empty: Section): Section {
  const stated: unknown = document.get(key, true);
  const section = (isMap(stated) || isSeq(stated) ? stated : empty) as Section;

  // `ignore: VIPF` is a list of one.
  if (stated instanceof Scalar && stated.value && isSeq(section)) section.add(stated);
  section.flow = false;
  document.set(key, section);
  return section;
}

function addTo(document: Document, { path, options, ignored }: Drafted, comment?: string): void {
  if (options) {
    const key = Object.assign(new Scalar(path), { commentBefore: comment });
    sectionOf(document, 'tags', new YAMLMap()).add(new Pair(key, document.createNode(options, { flow: true })));
  }
  for (const typed of ignored.flatMap((each) => spellingToIgnore(each) ?? [])) {
    const commentBefore = comment && `${comment} 草稿未能声明，故忽略。The draft cannot declare it.`;
    sectionOf(document, 'ignore', new YAMLSeq()).add(Object.assign(new Scalar(typed), { commentBefore }));
  }
}

function asText(drafted: Drafted): string | undefined {
  const document = new Document({}, { schema: 'failsafe' });
  addTo(document, drafted);

  return document.has('tags') || document.has('ignore') ? document.toString(FORMAT).trimEnd() : undefined;
}

/** By path: the lines for each row of Unmapped. An unreadable value has none, and a type of message can only be ignored. */
export function linesForRows(
  rows: readonly { path: string; form: Form | null }[],
  tags: TagTable,
): Map<string, string | undefined> {
  const drafter = new Drafter(tags, false);
  const lines = new Map<string, string | undefined>();

  // A tag has one row for changes and one for schedule records, and both get the same lines.
  for (const [path, same] of groupBy(rows, (row) => profilePathOf(row.path))) {
    if (tags.paths.has(path)) continue;

    const isType = same.every((row) => row.path.startsWith('META/TYPE='));
    const form = same.flatMap((row) => row.form ?? []);
    const drafted = form.length > 0 ? drafter.draft(path, form.reduce(formOfBoth)) : undefined;
    const text = asText(drafted ?? { path, options: undefined, ignored: isType ? [path] : [] });

    for (const row of same) lines.set(row.path, text);
  }
  return lines;
}

export interface Traffic {
  unknownTags: readonly UnknownTag[];
  /** As Unmapped shows them. */
  unknownTypes: readonly { path: string; count: number }[];
  /** The codes of `EXSC`, with what the reference data calls them. */
  statusCodes: readonly { code: string; count: number; name: string }[];
  hasScheduleRecords: boolean;
}

const HEADING = ` 本文件由 survey 根据报文起草，请与 AODB 供应商逐项核对。起草时未将任何标签设为公开。
 Drafted by the survey from the traffic. Check each line with the AODB's supplier. The draft made nothing public.`;

const timesText = (count: number): string => `${count} 次 / ${count === 1 ? 'time' : 'times'}`;

/** What only a person can decide stands at the end, as comments. */
function suggestionsOf({ unknownTypes, statusCodes }: Traffic): string[] {
  const types = unknownTypes.map(({ path, count }) => `   ${oneLine(profilePathOf(path))}  (${timesText(count)})`);
  const codes = statusCodes.map(({ code, count, name }) => `   ${oneLine(`${code}  ${name}`)} (${timesText(count)})`);

  return [
    ...(types.length > 0 ? [' 未知报文类型，可加入 ignore。Unknown types of message, which `ignore` can take:'] : []),
    ...types,
    ...(codes.length > 0
      ? [' 出现过的 EXSC 状态代码。The status codes seen. Map them as in `statuses: { CX: cancelled }`:']
      : []),
    ...codes,
  ];
}

/** A whole profile: the one that the traffic was read with, if any, and what that left unknown. */
export function draftProfile(traffic: Traffic, base: string | undefined, tags: TagTable): string {
  const document = parseYaml(base ?? 'tags:');
  const byPath = groupBy(traffic.unknownTags, ({ path }) => profilePathOf(path));
  const drafter = new Drafter(tags, true);

  if (isMap(document.contents)) document.contents.flow = false;
  if (!base) document.commentBefore = HEADING;

  for (const [path, seen] of [...byPath].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const drafted = drafter.draft(path, seen.map(({ form }) => form).reduce(formOfBoth));

    // Otherwise each snapshot would clear what the AODB sends only in changes.
    const isOnlyInChanges = traffic.hasScheduleRecords && seen.every((each) => each.path.startsWith('FLOP/'));
    if (drafted.options && isOnlyInChanges && !path.includes('/')) drafted.options.outlastsRecord = 'true';

    addTo(document, drafted, ` ${seen.map((each) => `${oneLine(each.path)}: ${timesText(each.count)}`).join('; ')}.`);
  }

  document.comment = [document.comment, ...suggestionsOf(traffic)].filter(Boolean).join('\n') || null;
  return document.toString(FORMAT);
}
