/**
 * The one table of flight tags: the built-in ones, with those that a site declares and without those that it ignores. It
 * drives parsing, validation, merging and the document.
 */
import type { Label } from '../texts/words.js';
import {
  BUILT_IN_TAGS,
  type Field,
  type FlightTag,
  type ItemShape,
  type Repeated,
  TEXT_FIELD,
  type ValueKind,
} from './tags.js';

/** What a site says of one element or attribute. Under the name of a built-in tag, only its `fields` count. */
export interface Declaration {
  name: string;
  label: Label;
  isAttribute: boolean;
  /** Of its own text. Null if it has only fields. */
  kind: ValueKind | null;
  list: 'numbered' | 'keyed' | null;
  /** The field that holds an item's number or key. */
  by: string | null;
  isPublic: boolean;
  outlastsRecord: boolean;
  fields: Declaration[];
}

/** A field's part of a path, such as `GATE` or `@GTNO`. */
export const stepOf = ({ name, place }: Pick<Field, 'name' | 'place'>): string =>
  place === 'attribute' ? `@${name}` : name;

/** Such as `STND`, `GTDT/@GTNO` and `VIPF/VIPT/VSCD`. */
export function pathsOf(tag: FlightTag): string[] {
  const inside = ({ name, fields, repeated = [] }: ItemShape & { name: string }): string[] => [
    name,
    ...[...fields.map(stepOf), ...repeated.flatMap(inside)].map((path) => `${name}/${path}`),
  ];
  return tag.shape === 'value' ? [stepOf(tag)] : inside(tag);
}

function fieldOf({ name, label, kind, isAttribute, isPublic }: Declaration): Field {
  return { name, label, kind: kind ?? 'text', place: isAttribute ? 'attribute' : 'element', isPublic };
}

const isGroup = ({ fields, list }: Declaration): boolean => fields.length > 0 || list !== null;

function shapeOf(declaration: Declaration): Required<ItemShape> {
  const { kind, list, by, fields } = declaration;
  const plain = fields.filter((field) => !isGroup(field)).map(fieldOf);
  const text: Field[] = kind ? [{ ...fieldOf(declaration), name: TEXT_FIELD, label: 'Value', place: 'text' }] : [];

  return {
    fields: [
      ...plain.map((field): Field => (list === 'keyed' && field.name === by ? { ...field, required: true } : field)),
      ...text,
    ],
    repeated: fields
      .filter(isGroup)
      .map((group): Repeated => ({ name: group.name, label: group.label, fields: shapeOf(group).fields })),
  };
}

function tagOf(declaration: Declaration): FlightTag {
  const { name, label, list, by, fields, outlastsRecord } = declaration;
  const tag = { name, label, outlastsRecord };

  if (list) return { ...tag, shape: list, by, ...shapeOf(declaration) };
  if (fields.length > 0) return { ...tag, shape: 'incident', ...shapeOf(declaration) };

  return { ...tag, shape: 'value', ...fieldOf(declaration) };
}

/** A built-in item or group, with the site's fields and without the ignored ones. */
function adapted<Shape extends ItemShape>(
  shape: Shape,
  added: Declaration | undefined,
  isRead: (path: string) => boolean,
): Shape {
  const { fields = [], repeated = [] } = added ? shapeOf(added) : {};
  const ownGroups = shape.repeated ?? [];
  const addedGroups = repeated.filter(({ name }) => !ownGroups.some((own) => own.name === name));

  const keptGroups = ownGroups
    .filter(({ name }) => isRead(name))
    .map((group) => {
      const addedToGroup = added?.fields.find(({ name }) => name === group.name);
      return adapted(group, addedToGroup, (path) => isRead(`${group.name}/${path}`));
    });

  // A stored item comes back in this order: its columns, what the site has declared, and its built-in group.
  return {
    ...shape,
    fields: [...shape.fields.filter((field) => isRead(stepOf(field))), ...fields],
    repeated: [...addedGroups, ...keptGroups],
  };
}

function hasPublicField({ fields, repeated = [] }: ItemShape): boolean {
  return fields.some(({ isPublic }) => isPublic) || repeated.some(hasPublicField);
}

/** A path as Unmapped shows it → as a profile spells it: `FLOP/GTDT/GBUS` → `GTDT/GBUS`, `META/TYPE=SCHS/X` → `SCHS/X`. */
export const profilePathOf = (unmappedPath: string): string => unmappedPath.replace(/^(FLOP\/|FLTR\/|META\/TYPE=)/, '');

export class TagTable {
  /** The built-in tags, and then the declared ones. */
  readonly all: readonly FlightTag[];
  /** The names of the tags that a schedule record leaves as they are if it omits them. */
  readonly outlasting: readonly string[];
  /** The tags that are public, or have a field that is. */
  readonly withPublicValues: readonly FlightTag[];
  readonly paths: ReadonlySet<string>;
  readonly ignored: ReadonlySet<string>;
  readonly #byName: ReadonlyMap<string, FlightTag>;

  constructor(declarations: readonly Declaration[], ignored: readonly string[]) {
    this.ignored = new Set(ignored);

    const builtIn = BUILT_IN_TAGS.filter(({ name }) => !this.ignores(name)).map((tag) => {
      const added = declarations.find(({ name }) => name === tag.name);
      return tag.shape === 'value' ? tag : adapted(tag, added, (path) => !this.ignores(`${tag.name}/${path}`));
    });
    const declared = declarations.filter(({ name }) => !BUILT_IN_TAGS.some((tag) => tag.name === name));

    this.all = [...builtIn, ...declared.map(tagOf)];
    this.outlasting = this.all.filter(({ outlastsRecord }) => outlastsRecord).map(({ name }) => name);
    this.withPublicValues = this.all.filter((tag) => (tag.shape === 'value' ? tag.isPublic : hasPublicField(tag)));
    this.paths = new Set(this.all.flatMap(pathsOf));
    this.#byName = new Map(this.all.map((tag) => [tag.name, tag]));
  }

  get(name: string): FlightTag | undefined {
    return this.#byName.get(name);
  }

  /** Whether this path, or one that it lies within, is ignored. */
  ignores(path: string): boolean {
    const parentEnd = path.lastIndexOf('/');

    return this.ignored.has(path) || (parentEnd > 0 && this.ignores(path.slice(0, parentEnd)));
  }
}

export const BUILT_IN_TABLE: TagTable = new TagTable([], []);
