/** A flight's tags, under readable labels. */
import type { VNode } from 'preact';
import { type Field, type Item, type ItemShape, TAG_BY_NAME } from '../../sis/tags.js';
import type { Names } from '../names.js';
import { FlightLink } from './parts.js';
import { sisTimeText } from './time.js';

const OWN_LABELS: Readonly<Record<string, string>> = {
  operatingDay: 'Operating day',
  provisional: 'Provisional',
  removedReason: 'Removed because',
};

export const labelOf = (name: string): string => TAG_BY_NAME.get(name)?.label ?? OWN_LABELS[name] ?? name;

function FieldValue({ field, text, names }: { field: Field; text: string; names: Names }): VNode {
  if (field.name === 'MAID' || field.name === 'TAID') return <FlightLink flid={text} />;
  const name = names[field.name]?.[text];

  return (
    <>
      {field.kind === 'time' ? <time>{sisTimeText(text)}</time> : text}{' '}
      {name && (
        <small>
          {name.zh} {name.en}
        </small>
      )}
    </>
  );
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
                  <small>{field.label}</small> <FieldValue field={field} text={text} names={names} />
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

  if (value === null) return <small>none</small>;
  if (!tag) return <>{typeof value === 'string' ? value : JSON.stringify(value)}</>;
  if (tag.shape === 'value') return <FieldValue field={tag} text={value as string} names={names} />;

  return <Items shape={tag} items={[value].flat() as Item[]} names={names} />;
}
