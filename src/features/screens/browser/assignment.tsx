/** A screen's view in words, and the forms that assign one screen or many. */
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Answer, call, type Query } from '../../console/browser/api.js';
import { ActionForm, choicesOf, Field } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import type { screenPageSchema } from '../routes/screens.js';

type Data = Answer<typeof screenPageSchema>;

const CHARSETS = [
  ['utf-8', 'CSV UTF-8'],
  ['gbk', 'CSV from a Chinese Excel (GBK)'],
  ['utf-16', 'Unicode text (UTF-16)'],
] as const;

const FILTERS = {
  terminal: 'Terminal',
  gate: 'Gate',
  counter: 'Counter',
  carousel: 'Carousel',
  airline: 'Airline',
  flight: 'Flight',
} as const;

const OTHER_FILTERS = { from: 'From', to: 'To', current: 'Only current flights', limit: 'Rows' } as const;

const SECTORS = ['domestic', 'international', 'mixed'] as const;

const sectorText = (sectors: string): string =>
  sectors.replace(/domestic|international|mixed/gi, (name) => t(name.toLowerCase() as (typeof SECTORS)[number]));

export function viewText(view: Data['view']): string {
  const { direction, sector, ...filters } = view ?? {};
  const labels = { ...FILTERS, ...OTHER_FILTERS };

  const texts = Object.entries(filters).map(([name, value]) => {
    const text = typeof value === 'boolean' ? t(value ? 'yes' : 'no') : String(value);
    return `${t(labels[name as keyof typeof labels])} ${text}`;
  });
  return [direction && t(direction), sector && sectorText(sector), ...texts].filter(Boolean).join(' · ');
}

type Assigned = Pick<Data, 'view' | 'group'>;

function ViewFields({ view, group }: Assigned): VNode {
  const sectors = new Set([...SECTORS, 'domestic,mixed', 'international,mixed', view?.sector ?? SECTORS[0]]);

  return (
    <>
      <Field label="Group" name="group" type="text" given={group ?? ''} />
      <Field
        label="Direction"
        name="direction"
        choices={choicesOf(['departure', 'arrival'])}
        given={view?.direction ?? ''}
      />
      <Field
        label="Sector"
        name="sector"
        choices={[...sectors].map((sector) => [sector, sectorText(sector)])}
        given={view?.sector ?? ''}
      />
      {Object.entries(FILTERS).map(([name, label]) => (
        <Field key={name} label={label} name={name} given={view?.[name as keyof typeof FILTERS] ?? ''} />
      ))}
      <Field label="Rows" name="limit" given={String(view?.limit ?? '')} />
    </>
  );
}

/** The form follows the screen until someone types in it. What they send then applies only to what they saw. */
export function Assignment({
  deviceNo,
  view,
  group,
  path,
  onDone,
}: Data & { path: string; onDone: () => void }): VNode {
  const [editedFrom, setEditedFrom] = useState<Assigned>();
  const holder = useRef<HTMLDivElement>(null);
  const seen = editedFrom ?? { view, group };
  const seenText = JSON.stringify(seen);

  // A field that was once typed in ignores a new default until its form is reset.
  useLayoutEffect(() => holder.current?.querySelector('form')?.reset(), [seenText]);

  const send = async ({ group, ...filters }: Query): Promise<string> => {
    // The form has no field for these, so they stay as they are.
    const { from, to, current } = seen.view ?? {};

    await call(path, { group: group ?? null, view: { ...filters, from, to, current }, seen }, 'PUT');
    setEditedFrom(undefined);
    return t('{0} is assigned.', deviceNo);
  };

  return (
    <div ref={holder} onInput={() => setEditedFrom(seen)}>
      {seenText !== JSON.stringify({ view, group }) && (
        <p class="problem" role="alert">
          {t(
            'Since you began to type, it has been assigned: {0}.',
            [group, viewText(view)].filter(Boolean).join(' · ') || t('none'),
          )}{' '}
          <button type="button" onClick={() => setEditedFrom(undefined)}>
            {t('Start from the new value')}
          </button>
        </p>
      )}
      <ActionForm submit="Assign" send={send} onDone={onDone}>
        <ViewFields {...seen} />
      </ActionForm>
    </div>
  );
}

/** A browser will not read a file that has changed since it was chosen. In a call, that would look like an outage. */
async function chosenFile(input: HTMLInputElement): Promise<{ name: string; bytes: ArrayBuffer }> {
  const [file = new File([], '')] = input.files ?? [];

  try {
    return { name: file.name, bytes: await file.arrayBuffer() };
  } catch {
    input.value = '';
    throw new Error(t('{0} was changed or moved after you chose it, so nothing was sent. Choose it again', file.name));
  }
}

async function sendSheet({ charset }: Query, form: HTMLFormElement): Promise<string> {
  const { name, bytes } = await chosenFile(form.elements.namedItem('sheet') as HTMLInputElement);
  const sheet = new Blob([bytes], { type: `text/csv; charset=${charset}` });
  const { count, added } = await call<{ count: number; added: number }>('/screens/assignments', sheet);

  return added > 0
    ? t('Screens assigned from {0}: {1}. New to us: {2}.', name, count, added)
    : t('Screens assigned from {0}: {1}.', name, count);
}

export function SheetForm({ onDone }: { onDone: () => void }): VNode {
  return (
    <ActionForm submit="Assign" send={sendSheet} onDone={onDone}>
      <Field label="File" name="sheet" type="file" required />
      <Field label="Saved as" name="charset" choices={CHARSETS.map(([value, label]) => [value, t(label)])} required />
    </ActionForm>
  );
}
