/** Fields, searches, and the buttons and forms that change something and say how it went. */
import type { ComponentChildren, VNode } from 'preact';
import type { Need } from '../../../rules/needs.js';
import { filledOf, may, pageQuery, type Query } from './api.js';
import { LANGUAGE, switchLanguage, type Text, t } from './language.js';
import { useOutcome, type Work } from './outcomes.js';
import type { WithChildren } from './parts.js';

interface FieldProps {
  label: Text;
  name: string;
  type?: 'search' | 'text' | 'password' | 'number' | 'date' | 'datetime-local' | 'file';
  /** Each value, with what it is called. */
  choices?: readonly (readonly [value: string, label: string])[];
  given?: string;
  required?: true;
  /** For credentials and their like, which are never filled from the address. */
  autocomplete?: string;
  /** For the field that a page is opened to type in. */
  isMain?: true;
}

export const choicesOf = (values: readonly Text[]): [string, string][] => values.map((value) => [value, t(value)]);

/** Unless it is given a value, it is filled from the page's address. */
export function Field({ label, name, type = 'search', choices, required, isMain, ...props }: FieldProps): VNode {
  const { autocomplete } = props;
  const given = props.given ?? (autocomplete ? '' : (pageQuery()[name] ?? ''));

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
        <input
          name={name}
          type={type as 'date'}
          defaultValue={given}
          required={required}
          autocomplete={autocomplete}
          autofocus={isMain}
        />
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

export function LanguageSwitch(): VNode {
  return (
    <button type="button" lang={LANGUAGE === 'zh' ? 'en' : 'zh-CN'} onClick={switchLanguage}>
      {LANGUAGE === 'zh' ? 'English' : '中文'}
    </button>
  );
}

export interface ActionProps {
  label: string;
  run: Work;
  /** A question to ask first. */
  confirm?: string;
  disabled?: boolean;
  /** Readers who lack it are not shown the button. By default it is for operators. */
  needs?: Need;
  onDone?: () => void;
}

/** While busy it is only marked as disabled, so that it keeps the keyboard's focus. */
export function Action({
  label,
  run,
  confirm: question,
  disabled,
  needs = 'operator',
  onDone,
}: ActionProps): VNode | null {
  const { isBusy, status, follow } = useOutcome(onDone);
  if (!may(needs)) return null;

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

interface FormProps extends Pick<ActionProps, 'needs' | 'onDone'> {
  submit: Text;
  /** Gets the fields that are filled. */
  send: (values: Query, form: HTMLFormElement) => ReturnType<Work>;
  /** Stands after its button. */
  beside?: VNode;
  children: ComponentChildren;
}

export function ActionForm({ submit, send, onDone, beside, needs = 'operator', children }: FormProps): VNode | null {
  const { isBusy, status, follow } = useOutcome(onDone);
  if (!may(needs)) return null;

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
