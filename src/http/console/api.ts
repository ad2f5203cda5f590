import { useCallback, useEffect, useState } from 'preact/hooks';
import type { z } from 'zod';

type OnTheWire<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: OnTheWire<T[Key]> } : T;

/** What an endpoint with this schema answers. */
export type Answer<Schema extends z.ZodType> = OnTheWire<z.infer<Schema>>;

interface Envelope<Body> {
  is_success: boolean;
  err_msg: string | null;
  body: Body;
}

export type Method = 'POST' | 'PUT' | 'DELETE';

/** Without a body, it is a GET. A `Blob` is sent as it is, with its own type. */
export async function call<Body>(path: string, body?: object, method: Method = 'POST'): Promise<Body> {
  const json = (): Blob => new Blob([JSON.stringify(body)], { type: 'application/json' });
  const request: RequestInit = body ? { method, body: body instanceof Blob ? body : json() } : {};
  const envelope = await fetch(`${location.origin}/admin/api${path}`, {
    ...request,
    signal: AbortSignal.timeout(body ? 120_000 : 20_000),
  })
    .then((response) => response.json() as Promise<Envelope<Body>>)
    .catch(() => Promise.reject(new Error('the service does not answer')));

  if (!envelope.is_success) throw new Error(envelope.err_msg ?? 'the request failed');
  return envelope.body;
}

export interface Loading<Data> {
  /** The last good answer. It stays while later ones fail. */
  data?: Data;
  problem?: string;
  reload: () => void;
}

/** Loads now, and again after each pause while the page is in view. */
export function useApi<Data>(path: string, pauseMs?: number): Loading<Data> {
  const [state, setState] = useState<Omit<Loading<Data>, 'reload'>>({});
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((count) => count + 1), []);

  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;

    const wait = (): void => {
      timer = window.setTimeout(() => (document.hidden ? wait() : reload()), pauseMs);
    };
    const settle = (outcome: typeof state): void => {
      if (!isCurrent) return;
      setState(({ data }) => ({ data, ...outcome }));
      if (pauseMs) wait();
    };

    call<Data>(path).then(
      (data) => settle({ data }),
      (error: Error) => settle({ problem: error.message }),
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [path, round, pauseMs]);

  return { ...state, reload };
}

/** The filled fields of the page's query, which holds its search. */
export function pageQuery(): Record<string, string> {
  return Object.fromEntries([...new URLSearchParams(location.search)].filter(([, value]) => value.trim() !== ''));
}

export const queryText = (query: Record<string, string>): string => `?${new URLSearchParams(query).toString()}`;
