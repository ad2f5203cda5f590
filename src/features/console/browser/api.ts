/** What a page knows: the facts written into it, its address, and the answers of the service. */

import { useCallback, useEffect, useState } from 'preact/hooks';
import type { z } from 'zod';
import type { Words } from '../../../texts/words.js';
import type { SiteFacts } from '../routes/index.js';
import { LANGUAGE, t } from './language.js';

export const SITE = JSON.parse(document.getElementById('site')?.textContent ?? '') as SiteFacts;

/** A load that takes longer has failed, so that a server that hangs does not leave old values looking current. */
const LOAD_LIMIT_MS = 12_000;
const CHANGE_LIMIT_MS = 120_000;

/** While someone types, a search waits this long for the next key. */
const TYPING_PAUSE_MS = 250;

type OnTheWire<T> = T extends Date | Words ? string : T extends object ? { [Key in keyof T]: OnTheWire<T[Key]> } : T;

/** What an endpoint with this schema answers. */
export type Answer<Schema extends z.ZodType> = OnTheWire<z.infer<Schema>>;

interface Envelope<Body> {
  is_success: boolean;
  err_msg: string | null;
  body: Body;
}

export type Method = 'POST' | 'PUT' | 'DELETE';

/** Without a body, it is a GET. A `Blob` is sent as it is, with its own type. Errors are in the reader's language. */
export async function call<Body>(path: string, body?: object, method: Method = 'POST'): Promise<Body> {
  const json = (): Blob => new Blob([JSON.stringify(body)], { type: 'application/json' });
  const request: RequestInit = body ? { method, body: body instanceof Blob ? body : json() } : {};
  const signal = AbortSignal.timeout(body ? CHANGE_LIMIT_MS : LOAD_LIMIT_MS);

  const envelope = await fetch(`${location.origin}/admin/api${path}`, {
    ...request,
    headers: { 'console-language': LANGUAGE },
    signal,
  })
    .then((response) => response.json() as Promise<Envelope<Body>>)
    .catch(() => Promise.reject(new Error(t('the service does not answer'))));

  if (!envelope.is_success) throw new Error(envelope.err_msg ?? '');
  return envelope.body;
}

export interface Loading<Data> {
  /** The last good answer. It stays while later ones to the same question fail. */
  data?: Data;
  /** When that came, by `performance.now()`. */
  loadedAt?: number;
  problem?: string;
  /** The question has changed, and this is still the answer to the last. */
  isBehind: boolean;
  reload: () => void;
}

/** Loads now, and again after each pause while the page is in view. */
export function useApi<Data>(path: string, pauseMs?: number): Loading<Data> {
  const [state, setState] = useState<Omit<Loading<Data>, 'reload' | 'isBehind'> & { path: string }>({ path });
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((count) => count + 1), []);

  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;

    const wait = (): void => {
      timer = window.setTimeout(() => document.hidden || reload(), pauseMs);
    };
    const settle = (outcome: Partial<typeof state>): void => {
      if (!isCurrent) return;
      setState((last) => ({
        ...(last.path === path && { data: last.data, loadedAt: last.loadedAt }),
        ...outcome,
        path,
      }));
      if (pauseMs) wait();
    };
    const load = (): void =>
      void call<Data>(path).then(
        (data) => settle({ data, loadedAt: performance.now() }),
        (error: Error) => settle({ problem: error.message }),
      );
    const onShown = (): void => {
      if (pauseMs && !document.hidden) reload();
    };

    timer = window.setTimeout(load, state.path === path ? 0 : TYPING_PAUSE_MS);
    document.addEventListener('visibilitychange', onShown);

    return () => {
      isCurrent = false;
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', onShown);
    };
  }, [path, round, pauseMs]);

  return { ...state, isBehind: state.path !== path, reload };
}

export type Query = Record<string, string>;

const filledOf = (pairs: Iterable<[string, string]>): Query =>
  Object.fromEntries([...pairs].filter(([, value]) => value.trim() !== ''));

export const pageQuery = (): Query => filledOf(new URLSearchParams(location.search));

export const queryText = (query: Query): string =>
  `?${new URLSearchParams(filledOf(Object.entries(query))).toString()}`;

/** A page's search lives in its address, so that a reload or a shared link shows the same. */
export function useQuery(): [Query, (query: Query) => void] {
  const [query, setQuery] = useState(pageQuery);

  const change = (next: Query): void => {
    history.replaceState(null, '', queryText(next));
    setQuery(pageQuery());
  };
  return [query, change];
}
