/** The fields of forms, and the search form. */
import type { VNode } from 'preact';
import { filledOf, pageQuery, type Query } from './api.js';
import { type Text, t } from './language.js';
import type { WithChildren } from './parts.js';

interface FieldProps {
  label: Text;
  name: string;
  type?: 'search' | 'text' | 'number' | 'date' | 'datetime-local' | 'file';
  /** Each value, with what it is called. */
  choices?: readonly (readonly [value: string, label: string])[];
  given?: string;
  required?: true;
  /** For the field that a page is opened to type in. */
  isMain?: true;
}

export const choicesOf = (values: readonly Text[]): [string, string][] => values.map((value) => [value, t(value)]);

/** Unless it is given a value, it is filled from the page's address. */
export function Field({ label, name, type = 'search', choices, required, isMain, ...props }: FieldProps): VNode {
  const given = props.given ?? pageQuery()[name] ?? '';

  return (
    <label class={isMain && 'wide'}>
      {t(label)}
      {choices ? (
        <select name={name} required={required}>
          {[...(required ? [] : [['', t('any')] as const]), ...choices].map(([value, words]) => (
            <option key={value} value={value} {...{ defaultSelected: value === given }}>
              {words}
            </option>
          ))}
        </select>
      ) : (
        <input name={name} type={type as 'date'} defaultValue={given} required={required} autofocus={isMain} />
      )}
    </label>
  );
}

/** It searches as one types, so the list beneath is always that of the fields. */
export function Search({ onChange, children }: { onChange: (query: Query) => void } & WithChildren): VNode {
  const search = (event: Event): void => {
    if (event.type === 'submit') event.preventDefault();
    onChange(filledOf(new FormData(event.currentTarget as HTMLFormElement)));
  };

  return (
    <form class="bar" role="search" onInput={search} onSubmit={search}>
      {children}
    </form>
  );
}
