/** Editing one tag. A list is edited as a copy of the stored one, so its other fields go along unchanged. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  type Field,
  type FlightTag,
  type Item,
  type ItemShape,
  itemsOf,
  type TagValue,
  textOf,
} from '../../../sis/tags.js';
import type { Names } from '../names.js';
import type { previewSchema, sentSchema } from '../routes/corrections.js';
import { type Answer, call } from './api.js';
import { WHY } from './flights.js';
import { Action, ActionForm } from './forms.js';
import { t } from './language.js';
import { MessageProgress } from './message-progress.js';
import { sisTimeText } from './parts.js';
import { Table } from './table.js';
import { type Change, changeColumns, labelText, meaningOf } from './values.js';

type Preview = Answer<typeof previewSchema>;

/** What may keep the correction from the passengers. */
function Warnings({ standing, unknownCodes }: Preview): VNode {
  return (
    <>
      {standing !== 'shown' && (
        <p class="problem">
          {t('After this correction: {0}', t(WHY[standing]))}{' '}
          {standing === 'codeshare' &&
            t('The boards show only its number. To change anything else, correct the master.')}
        </p>
      )}
      {unknownCodes.length > 0 && (
        <p class="problem">{t('The reference data has no such code: {0}', unknownCodes.join(', '))}</p>
      )}
    </>
  );
}

interface InputProps {
  field: Field;
  text: string;
  isFirst: boolean;
  onChange: (text: string) => void;
}

function Input({ field: { name, label, kind, choices }, text, isFirst, onChange }: InputProps): VNode {
  const onInput = (event: { currentTarget: { value: string } }): void => onChange(event.currentTarget.value);
  const type = (kind === 'time' ? 'datetime-local' : 'text') as 'text';

  return (
    <label>
      {labelText(label)}
      {choices ? (
        <select value={text} autofocus={isFirst} onInput={onInput}>
          {['', ...choices].map((choice) => (
            <option key={choice} value={choice}>
              {choice} {meaningOf(name, choice)}
            </option>
          ))}
        </select>
      ) : (
        <input
          type={type}
          value={kind === 'time' ? sisTimeText(text).replace(' ', 'T') : text}
          autofocus={isFirst}
          onInput={onInput}
        />
      )}
    </label>
  );
}

interface ItemsProps {
  shape: ItemShape;
  items: readonly Item[];
  /** The field that holds an item's number, which a new item is given. */
  numberedBy?: string | null;
  isSingle?: boolean;
  /** Whether it is the tag's own list, and not a group inside an item. */
  isOutermost?: boolean;
  onChange: (items: Item[]) => void;
}

function ItemsEditor({ shape, items, numberedBy, isSingle, isOutermost = false, onChange }: ItemsProps): VNode {
  const nextNumber = (name: string): string => String(Math.max(0, ...items.map((item) => Number(item[name]) || 0)) + 1);
  const withField = (at: number, name: string, value: Item[string]): Item[] =>
    items.map((item, place) => (place === at ? { ...item, [name]: value } : item));
  const add = (): void => onChange([...items, numberedBy ? { [numberedBy]: nextNumber(numberedBy) } : {}]);

  return (
    <>
      {items.map((item, at) => (
        <fieldset key={at} class="bar">
          {shape.fields.map((field, place) => (
            <Input
              key={field.name}
              field={field}
              text={textOf(item, field.name) ?? ''}
              isFirst={isOutermost && at === 0 && place === (numberedBy ? 1 : 0)}
              onChange={(text) => onChange(withField(at, field.name, text))}
            />
          ))}
          {shape.repeated?.map((group) => (
            <fieldset key={group.name}>
              <legend>{labelText(group.label)}</legend>
              <ItemsEditor
                shape={group}
                items={itemsOf(item, group.name)}
                onChange={(inner) => onChange(withField(at, group.name, inner))}
              />
            </fieldset>
          ))}
          <button type="button" onClick={() => onChange(items.filter((_, place) => place !== at))}>
            {t('Remove')}
          </button>
        </fieldset>
      ))}
      {(!isSingle || items.length === 0) && (
        <button type="button" onClick={add}>
          {t('Add')}
        </button>
      )}
    </>
  );
}

interface EditorProps {
  tag: FlightTag;
  value: TagValue | null;
  onChange: (value: TagValue) => void;
}

/** A value that was stored under another profile may have another shape, and is then edited from nothing. */
function Editor({ tag, value, onChange }: EditorProps): VNode {
  if (tag.shape === 'value')
    return <Input field={tag} text={typeof value === 'string' ? value : ''} isFirst onChange={onChange} />;

  return (
    <ItemsEditor
      shape={tag}
      items={typeof value === 'string' ? [] : [value ?? []].flat()}
      numberedBy={tag.shape === 'numbered' ? tag.by : null}
      isSingle={tag.shape === 'incident'}
      isOutermost
      onChange={onChange}
    />
  );
}

/** What has just appeared takes the keyboard's focus, so that the next step is one Tab away. */
const takeFocus = (part: HTMLElement | null): void => part?.focus();

interface CorrectionProps {
  flid: string;
  tag: FlightTag;
  stored: TagValue | null;
  names: Names;
  onSent: () => void;
}

export function Correction({ flid, tag, stored, names, onSent }: CorrectionProps): VNode {
  // The page goes on loading, but the edit is of the value that the operator saw.
  const [edit, setEdit] = useState({ tag: tag.name, before: stored, value: stored });
  const [preview, setPreview] = useState<Preview & { of: typeof edit }>();
  const [sentId, setSentId] = useState<number>();
  const path = `/flights/${encodeURIComponent(flid)}/correction`;

  // A preview changes nothing, so a lost answer is a plain failure.
  const look = async (): Promise<null> => {
    const answer = await call<Preview>(`${path}/preview`, edit).catch(({ message }: Error) => {
      throw new Error(message);
    });
    setPreview({ ...answer, of: edit });
    return null;
  };
  const send = async (): Promise<null> => {
    setSentId((await call<Answer<typeof sentSchema>>(path, edit)).id);
    history.replaceState(null, '', location.pathname);
    return null;
  };

  if (sentId !== undefined) {
    return (
      <p class="note" role="status" tabIndex={-1} ref={takeFocus}>
        <MessageProgress id={sentId} />
      </p>
    );
  }

  const isStored = (value: TagValue | null): boolean => JSON.stringify(value) === JSON.stringify(stored);

  // The answer to the sending may have been lost, or someone else may have made the same correction.
  const isDone = preview?.of === edit && isStored(preview.after);

  return (
    <section class="correction">
      <h2>{t('Correct: {0}', labelText(tag.label))}</h2>
      {!isStored(edit.before) && (
        <p class={isDone ? 'note' : 'problem'}>
          {t(isDone ? 'The flight has the corrected value now.' : 'This value has changed meanwhile.')}{' '}
          <button type="button" onClick={() => setEdit({ ...edit, before: stored, value: stored })}>
            {t('Start from the new value')}
          </button>
        </p>
      )}
      <ActionForm submit="See what will change" send={look} beside={<a href={location.pathname}>{t('Cancel')}</a>}>
        <Editor tag={tag} value={edit.value} onChange={(value) => setEdit({ ...edit, value })} />
      </ActionForm>

      {preview?.of === edit && (
        <div tabIndex={-1} ref={takeFocus}>
          <Table<Change> isPart rows={[[tag.name, [edit.before, preview.after]]]} columns={changeColumns(names)} />
          <Warnings {...preview} />
          <p>
            {t(
              'The AODB does not learn of this, and its next message about this field, or its next snapshot, overwrites it.',
            )}
          </p>
          <Action label={t('Send the correction')} run={send} disabled={isDone} onDone={onSent} />
        </div>
      )}
    </section>
  );
}
