/** The `tags` of a profile → its declarations. */

import { BUILT_IN_TABLE, type Declaration, profilePathOf, type TagTable } from '../../../sis/tag-table.js';
import { TEXT_FIELD } from '../../../sis/tags.js';
import { VALUE_KINDS } from '../../../sis/values.js';
import { words } from '../texts.js';
import { DEEPEST, hasBuiltInFields, whyNotDeclarable, withoutMarks } from './paths.js';
import { closestTo, type Entry, type YamlFile } from './yaml-file.js';

export const MOST_DECLARATIONS = 500;

const LONGEST_LABEL = 60;

const KEYS = ['kind', 'en', 'zh', 'public', 'list', 'by', 'fields', 'outlastsRecord'] as const;

/** One tag or field as the file has it, whether under `fields` or under a path of its own. */
interface Stated {
  steps: string[];
  line: number;
  /** It stands under its parent's `fields`, and not under a path of its own. */
  isNested: boolean;
  options: Partial<Record<(typeof KEYS)[number], Entry>>;
}

function named(step: string): Declaration {
  const name = withoutMarks(step);
  const nothing = { kind: null, list: null, by: null, isPublic: false, outlastsRecord: false };

  return { name, label: { en: name, zh: name }, isAttribute: step !== name, ...nothing, fields: [] };
}

class DeclarationReader {
  readonly #top: Declaration[] = [];
  readonly #byPath = new Map<string, Declaration>();
  readonly #stated: Stated[] = [];
  #count = 0;

  constructor(
    private readonly file: YamlFile,
    private readonly ignoring: TagTable,
  ) {}

  read(section: Entry): Declaration[] {
    this.#gather(section, []);

    // Parents first, wherever they stand in the file.
    const inTurn = this.#stated.toSorted((a, b) => a.steps.length - b.steps.length);
    const placed = inTurn.map((stated) => [stated, this.#place(stated)] as const);

    for (const [stated, declaration] of placed) if (declaration) this.#finish(stated, declaration);
    return this.#top;
  }

  #gather(parent: Entry, parentSteps: readonly string[]): void {
    const { file } = this;

    for (const entry of file.entriesOf(parent)) {
      const { line } = entry;

      this.#count += 1;
      if (this.#count === MOST_DECLARATIONS + 1) {
        file.refuse(line, words('a profile can declare at most {0} tags and fields', MOST_DECLARATIONS));
      }
      if (this.#count > MOST_DECLARATIONS) return;

      const steps = [...parentSteps, ...(parentSteps.length > 0 ? entry.key : profilePathOf(entry.key)).split('/')];
      const refusal = whyNotDeclarable(steps);
      if (refusal) {
        file.refuse(line, refusal);
        continue;
      }

      // `SECU: text` is short for `SECU: { kind: text }`.
      const options = file.isText(entry) ? { kind: entry } : file.optionsOf(entry, KEYS);
      this.#stated.push({ steps, line, options, isNested: parentSteps.length > 0 });
      if (options.fields) this.#gather(options.fields, steps);
    }
  }

  /** The fields of a built-in list are kept under a declaration that has only its name. */
  #declarationAt(steps: readonly string[]): Declaration | undefined {
    const path = steps.join('/');

    if (!this.#byPath.has(path) && hasBuiltInFields(path)) this.#add(steps, named(steps.at(-1) ?? ''));
    return this.#byPath.get(path);
  }

  #add(steps: readonly string[], declaration: Declaration): void {
    (this.#declarationAt(steps.slice(0, -1))?.fields ?? this.#top).push(declaration);
    this.#byPath.set(withoutMarks(steps.join('/')), declaration);
  }

  #place({ steps, line, options, isNested }: Stated): Declaration | undefined {
    const { file } = this;
    const [path, parentPath] = [steps.join('/'), steps.slice(0, -1).join('/')];
    const parent = this.#declarationAt(steps.slice(0, -1));

    if (parentPath && (!parent || parent.isAttribute)) {
      const closest = closestTo(parentPath, [...this.#byPath.keys(), ...BUILT_IN_TABLE.paths]);
      const help = closest ? words('Did you mean {0}?', closest) : words('Declare it too');
      return file.refuse(line, words('{0} is unknown. {1}', parentPath, help));
    }
    if (this.#byPath.has(withoutMarks(path))) return file.refuse(line, words('{0} comes twice', withoutMarks(path)));
    if (this.ignoring.ignores(path)) return file.refuse(line, words('{0} is both declared and ignored', path));

    const declaration = named(steps.at(-1) ?? '');
    const [en, zh] = [this.#labelOf(options.en), this.#labelOf(options.zh)];
    const { name } = declaration;

    declaration.label = { en: en ?? name, zh: zh ?? en ?? name };
    declaration.kind = (options.kind && file.choiceOf(options.kind, VALUE_KINDS)) ?? null;
    declaration.list = (options.list && file.choiceOf(options.list, ['numbered', 'keyed'])) ?? null;

    // A line that is added under a path of its own, as a draft's are, must not become public unseen.
    declaration.isPublic = this.#flagOf(options.public) ?? (isNested && parent?.isPublic === true);
    declaration.outlastsRecord = this.#flagOf(options.outlastsRecord) ?? false;

    this.#add(steps, declaration);
    return declaration;
  }

  #labelOf(entry: Entry | undefined): string | undefined {
    const label = entry && this.file.textOf(entry)?.replace(/[\s\p{Cc}]+/gu, ' ');
    if (!entry || (label?.length ?? 0) <= LONGEST_LABEL) return label?.toWellFormed();

    return this.file.refuse(entry.line, words('{0} is longer than {1} characters', entry.key, LONGEST_LABEL));
  }

  #flagOf(entry: Entry | undefined): boolean | undefined {
    const word = entry && this.file.choiceOf(entry, ['true', 'false', 'yes', 'no']);

    return word && (word === 'true' || word === 'yes');
  }

  /** Checks what depends on all of its fields. */
  #finish({ steps, line, options }: Stated, declaration: Declaration): void {
    const { file } = this;
    const { list, isAttribute, fields } = declaration;
    const path = steps.join('/');
    const isTag = steps.length === 1;
    const mayBeList = !isAttribute && (isTag || (list !== 'keyed' && steps.length < DEEPEST));

    const misplaced = [
      !mayBeList && options.list,
      !(isTag && options.list) && options.by,
      !isTag && options.outlastsRecord,
    ];
    for (const entry of misplaced) {
      if (entry) file.refuse(entry.line, words('{0} does not apply to {1}', entry.key, path));
    }

    // A mistake in its own keys or fields has been named already, and would explain this one.
    const isExplained = file.mistakes.some((mistake) => mistake.line === line || options.fields);
    if (!options.kind && fields.length === 0 && !isExplained)
      file.refuse(line, words('{0} needs a kind, or fields', path));
    if (isTag && list === 'keyed' && !options.by) file.refuse(line, words('{0} is keyed, so it needs "by"', path));
    if (isTag && list && options.by) this.#setKey(declaration, options.by);

    if (declaration.kind && declaration.fields.some(({ name }) => name === TEXT_FIELD)) {
      file.refuse(line, words('{0} has a kind, so its own text takes the name {1}', path, TEXT_FIELD));
    }
  }

  /** It is an attribute, unless the list has a field of that name. */
  #setKey(list: Declaration, by: Entry): void {
    const { file } = this;
    const name = withoutMarks(file.wordOf(by) ?? '');
    const isNumbered = list.list === 'numbered';
    const implied = { ...named(`@${name}`), kind: isNumbered ? 'integer' : 'text', isPublic: list.isPublic } as const;
    const key = list.fields.find((field) => field.name === name) ?? implied;

    const path = `${list.name}/${key.isAttribute ? '@' : ''}${name}`;
    const refusal = whyNotDeclarable(path.split('/'));
    const isUsable = key.fields.length === 0 && !key.list && (!isNumbered || key.kind === 'integer');

    if (name && refusal) file.refuse(by.line, refusal);
    if (this.ignoring.ignores(path)) file.refuse(by.line, words('{0} is both declared and ignored', path));
    if (!isUsable) file.refuse(by.line, words('{0} must be a single value, and an integer in a numbered list', path));

    list.by = name;
    list.fields = [key, ...list.fields.filter((field) => field !== key)];
  }
}

/** `ignoring` is the table with the file's `ignore` alone. */
export function declarationsOf(file: YamlFile, section: Entry, ignoring: TagTable): Declaration[] {
  return new DeclarationReader(file, ignoring).read(section);
}
