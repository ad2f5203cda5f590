/** Fields, searches, and the buttons and forms that change something and say how it went. */
import type { ComponentChildren, VNode } from 'preact';
import { filledOf, pageQuery, type Query } from './api.js';
import { type Text, t } from './language.js';
import { useOutcome, type Work } from './outcomes.js';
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

export interface ActionProps {
  label: string;
  run: Work;
  /** A question to ask first. */
  confirm?: string;
  disabled?: boolean;
  onDone?: () => void;
}

/** While busy it is only marked as disabled, so that it keeps the keyboard's focus. */
export function Action({ label, run, confirm: question, disabled, onDone }: ActionProps): VNode {
  const { isBusy, status, follow } = useOutcome(onDone);

  const act = (): void => {
    if (!isBusy && (!question || confirm(question))) follow(run);
  };

  return (
    <span class="action">
      <button type="button" disabled={disabled} aria-disabled={isBusy} onClick={act}>
        {label}
      </button>
      {status}
    </span>
  );
}

interface FormProps {
  submit: Text;
  /** Gets the fields that are filled. */
  send: (values: Query, form: HTMLFormElement) => ReturnType<Work>;
  onDone?: () => void;
  /** Stands after its button. */
  beside?: VNode;
  children: ComponentChildren;
}

export function ActionForm({ submit, send, onDone, beside, children }: FormProps): VNode {
  const { isBusy, status, follow } = useOutcome(onDone);

  const onSubmit = (event: SubmitEvent): void => {
    const form = event.currentTarget as HTMLFormElement;

    event.preventDefault();
    follow(() => send(filledOf(new FormData(form)), form));
  };

  return (
    <form class="bar" onSubmit={onSubmit}>
      {children}
      <button type="submit" class="main" aria-disabled={isBusy}>
        {t(submit)}
      </button>
      {beside}
      {status}
    </form>
  );
}
