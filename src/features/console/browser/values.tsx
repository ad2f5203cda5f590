/** A flight's tags, under readable labels. */
import type { VNode } from 'preact';
import { sameValue } from '../../../rules/flight.js';
import { fittingPart } from '../../../rules/profile.js';
import { BUILT_IN_TABLE, TagTable } from '../../../sis/tag-table.js';
import type { AnyLabel, Field, Item, ItemShape, TagValue } from '../../../sis/tags.js';
import type { Names } from '../names.js';
import { SITE } from './api.js';
import { LANGUAGE, nameOf, type Text, t } from './language.js';
import { FlightLink, sisTimeText, withNote } from './parts.js';
import type { Columns } from './table.js';

export const TAGS: TagTable = new TagTable(SITE.profile.tags, SITE.profile.ignore);

const OWN_LABELS: Readonly<Record<string, Text>> = {
  operatingDay: 'Operating day',
  provisional: 'Provisional',
  removedReason: 'Removed because',
};

/** For the values of those own fields. */
const OWN_VALUES: ReadonlyMap<unknown, Text> = new Map<unknown, Text>([
  [true, 'yes'],
  [false, 'no'],
  ['FDEL', 'deleted'],
  ['ABSENT', 'dropped'],
]);

const CHOICES: Readonly<Record<string, Readonly<Record<string, Text>>>> = {
  MVIN: { A: 'arrival', D: 'departure' },
  FLIN: { D: 'domestic flight', I: 'international flight' },
  DDIR: { TO: 'to there', FROM: 'from there' },
  REID: { A: 'from the air', G: 'from the ground' },
  POID: { O: 'opened', C: 'closed' },
};

/** Empty for a code that has no fixed meaning. */
export function meaningOf(field: string, code: string): string {
  const meaning = new Map(Object.entries(CHOICES[field] ?? {})).get(code);

  return meaning ? t(meaning) : '';
}

export const labelText = (label: AnyLabel): string => (typeof label === 'string' ? t(label) : label[LANGUAGE]);

export function labelOf(name: string): string {
  const own = OWN_LABELS[name];
  const tag = TAGS.get(name) ?? BUILT_IN_TABLE.get(name);

  return own ? t(own) : tag ? labelText(tag.label) : name;
}

function FieldValue({ field, text, names }: { field: Field; text: string; names: Names }): VNode {
  if (field.name === 'MAID' || field.name === 'TAID') return <FlightLink flid={text} />;
  const shown = field.kind === 'time' ? <time>{sisTimeText(text)}</time> : text;

  return withNote(shown, nameOf(names[field.name]?.[text]) || meaningOf(field.name, text));
}

function Items({ shape, items, names }: { shape: ItemShape; items: Item[]; names: Names }): VNode {
  const { fields, repeated = [] } = shape;

  return (
    <>
      {items.map((item, at) => (
        <div key={at} class="item">
          {fields.map((field) => {
            const text = item[field.name];
            return (
              typeof text === 'string' && (
                <span key={field.name}>
                  <small>{labelText(field.label)}</small> <FieldValue field={field} text={text} names={names} />
                </span>
              )
            );
          })}
          {repeated.map((group) => (
            <Items key={group.name} shape={group} items={(item[group.name] ?? []) as Item[]} names={names} />
          ))}
        </div>
      ))}
    </>
  );
}

export function Value({ name, value, names }: { name: string; value: unknown; names: Names }): VNode {
  const own = name in OWN_LABELS ? OWN_VALUES.get(value) : undefined;

  if (value === null) return <small>{t('none')}</small>;
  if (own) return <>{t(own)}</>;

  // A value that was stored under another profile may fit neither table, and is then shown as it is.
  const tag = [TAGS.get(name), BUILT_IN_TABLE.get(name)].find(
    (each) => each && sameValue(fittingPart(each, value as TagValue), value as TagValue),
  );
  if (!tag) return <>{typeof value === 'string' ? value : JSON.stringify(value)}</>;
  if (tag.shape === 'value') return <FieldValue field={tag} text={value as string} names={names} />;

  return <Items shape={tag} items={[value].flat() as Item[]} names={names} />;
}

export type Change = [name: string, beforeAndAfter: unknown[]];

export const changeColumns = (names: Names): Columns<Change> => ({
  Before: ([name, [before]]) => <Value name={name} value={before} names={names} />,
  After: ([name, [, after]]) => <Value name={name} value={after} names={names} />,
});
