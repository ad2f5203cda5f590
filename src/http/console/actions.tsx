/** Buttons and forms that change something, and say how it went. */
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { call, type Method } from './api.js';

type Result = { text: string; tone?: string } | 'busy' | undefined;

function useResult(onDone: () => void): [Result, (calling: Promise<unknown>) => void] {
  const [result, setResult] = useState<Result>();

  const follow = (calling: Promise<unknown>): void => {
    setResult('busy');

    void (calling as Promise<{ count?: number }>)
      .then(
        ({ count }) => setResult({ text: count === undefined ? 'Done.' : `Done for ${count}.` }),
        (error: Error) => setResult({ text: `Failed: ${error.message}.`, tone: 'bad' }),
      )
      .finally(onDone);
  };
  return [result, follow];
}

function Outcome({ result }: { result: Result }): VNode {
  return (
    <small role="status" class={typeof result === 'object' ? result.tone : undefined}>
      {typeof result === 'object' && result.text}
    </small>
  );
}

interface ActionProps {
  path: string;
  method?: Method;
  body?: object;
  /** A question to ask first. */
  confirm?: string;
  onDone: () => void;
  children: ComponentChildren;
}

export function Action({ path, method, body = {}, confirm: question, onDone, children }: ActionProps): VNode {
  const [result, follow] = useResult(onDone);

  const act = (): void => {
    if (!question || confirm(question)) follow(call(path, body, method));
  };

  return (
    <span class="action">
      <button type="button" disabled={result === 'busy'} onClick={act}>
        {children}
      </button>
      <Outcome result={result} />
    </span>
  );
}

interface FormProps {
  submit: string;
  /** Gets the fields that are filled. */
  send: (values: Record<string, string>, form: FormData) => Promise<unknown>;
  onDone: () => void;
  children: ComponentChildren;
}

export function ActionForm({ submit, send, onDone, children }: FormProps): VNode {
  const [result, follow] = useResult(onDone);

  const onSubmit = (event: SubmitEvent): void => {
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const values: Record<string, string> = {};
    form.forEach((value, name) => {
      if (typeof value === 'string' && value.trim() !== '') values[name] = value;
    });

    event.preventDefault();
    follow(send(values, form));
  };

  return (
    <form class="bar" onSubmit={onSubmit}>
      {children}
      <button type="submit" class="main" disabled={result === 'busy'}>
        {submit}
      </button>
      <Outcome result={result} />
    </form>
  );
}
