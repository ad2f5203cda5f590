/** A flight's tags, under readable labels. */
import type { VNode } from 'preact';
import { type Field, type Item, type ItemShape, TAG_BY_NAME } from '../../../sis/tags.js';
import type { Names } from '../names.js';
import { nameOf, type Text, t } from './language.js';
import { FlightLink, sisTimeText, withNote } from './parts.js';
import type { Columns } from './table.js';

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

export function labelOf(name: string): string {
  const label = TAG_BY_NAME.get(name)?.label ?? OWN_LABELS[name];

  return label ? t(label) : name;
}

function FieldValue({ field, text, names }: { field: Field; text: string; names: Names }): VNode {
  if (field.name === 'MAID' || field.name === 'TAID') return <FlightLink flid={text} />;
  const shown = field.kind === 'time' ? <time>{sisTimeText(text)}</time> : text;

  return withNote(shown, nameOf(names[field.name]?.[text]));
}

function Items({ shape, items, names }: { shape: ItemShape; items: Item[]; names: Names }): VNode {
  const { fields, repeated } = shape;

  return (
    <>
      {items.map((item, at) => (
        <div key={at} class="item">
          {fields.map((field) => {
            const text = item[field.name];
            return (
              typeof text === 'string' && (
                <span key={field.name}>
                  <small>{t(field.label)}</small> <FieldValue field={field} text={text} names={names} />
                </span>
              )
            );
          })}
          {repeated && <Items shape={repeated} items={(item[repeated.name] ?? []) as Item[]} names={names} />}
        </div>
      ))}
    </>
  );
}

export function Value({ name, value, names }: { name: string; value: unknown; names: Names }): VNode {
  const tag = TAG_BY_NAME.get(name);
  const own = name in OWN_LABELS ? OWN_VALUES.get(value) : undefined;

  if (value === null) return <small>{t('none')}</small>;
  if (own) return <>{t(own)}</>;
  if (!tag) return <>{typeof value === 'string' ? value : JSON.stringify(value)}</>;
  if (tag.shape === 'value') return <FieldValue field={tag} text={value as string} names={names} />;

  return <Items shape={tag} items={[value].flat() as Item[]} names={names} />;
}

export type Change = [name: string, beforeAndAfter: unknown[]];

export const changeColumns = (names: Names): Columns<Change> => ({
  Before: ([name, [before]]) => <Value name={name} value={before} names={names} />,
  After: ([name, [, after]]) => <Value name={name} value={after} names={names} />,
});
