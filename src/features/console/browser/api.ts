/** What a page knows: the facts written into it, its address, and the answers of the service. */

import { useEffect, useState } from 'preact/hooks';
import type { z } from 'zod';
import type { ErrorCode } from '../../../http/errors.js';
import { meets, type Need } from '../../../rules/needs.js';
import type { Words } from '../../../texts/words.js';
import type { SiteFacts } from '../routes/index.js';
import { LANGUAGE, t } from './language.js';

export const SITE = JSON.parse(document.getElementById('site')?.textContent ?? '') as SiteFacts;

/** The address of a path within the console. Every link goes through here, as a proxy may put a path before ours. */
export const urlOf = (path: string): string => SITE.root + path;

/** The console offers nothing that the service would refuse. */
export const may = (need: Need): boolean => need === 'nothing' || meets(SITE.grants, need);

/** The name of the page that is open, and what follows it, as they stand in the address. */
export const [PAGE_NAME = '', PAGE_ITEM] = location.pathname.slice(SITE.root.length + 1).split('/');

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
  err_code: ErrorCode | null;
  err_msg: string | null;
  body: Body;
}

export type Method = 'POST' | 'PUT' | 'DELETE';

/** The answer to a change was lost, or a server failed under it. So the change may have been made. */
export class Unconfirmed extends Error {}

/** Nothing was changed. A proxy's refusal has no code. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly code: ErrorCode | undefined,
  ) {
    super(message);
  }
}

/** Without a body, it is a GET. A `Blob` is sent as it is, with its own type. Errors are in the reader's language. */
export async function call<Body>(path: string, body?: object, method: Method = 'POST'): Promise<Body> {
  const json = (): Blob => new Blob([JSON.stringify(body)], { type: 'application/json' });
  const request: RequestInit = body ? { method, body: body instanceof Blob ? body : json() } : {};
  const headers = { 'console-language': LANGUAGE };
  const signal = AbortSignal.timeout(body ? CHANGE_LIMIT_MS : LOAD_LIMIT_MS);

  const url = location.origin + urlOf(`/api${path}`);
  const response = await fetch(url, { ...request, headers, signal }).catch(() => undefined);
  const envelope = (await response?.json().catch(() => undefined)) as Envelope<Body> | undefined;
  if (envelope?.is_success) return envelope.body;

  const status = response?.status ?? 0;
  if ((status >= 400 && status < 500) || envelope?.err_code === 'BUSY') {
    throw new Refused(
      envelope?.err_msg ?? t('a proxy refused it, with the status {0}', status),
      envelope?.err_code ?? undefined,
    );
  }
  throw new (body ? Unconfirmed : Error)(envelope?.err_msg ?? t('the service does not answer'));
}

export interface Loading<Data> {
  path: string;
  /** The last good answer. It stays while later loads of the same path fail, unless the thing is gone. */
  data?: Data;
  /** When that came, by `performance.now()`. */
  loadedAt?: number;
  problem?: string;
  code?: ErrorCode;
  /** The path has changed, and the data is still that of the one before. */
  isBehind: boolean;
  reload: () => void;
}

function failedLoad(error: Error): Pick<Loading<never>, 'problem' | 'code' | 'data'> {
  const code = error instanceof Refused ? error.code : undefined;

  return { problem: error.message, code, ...(code === 'NOT_FOUND' && { data: undefined }) };
}

export const reloadAll = (): void => void document.dispatchEvent(new Event('reload-all'));

/** Loads now, and again after each pause while the page is in view. */
export function useApi<Data>(path: string, pauseMs?: number): Loading<Data> {
  const [loaded, setLoaded] = useState<Omit<Loading<Data>, 'reload' | 'isBehind'>>({ path });
  const [round, setRound] = useState(0);
  const reload = (): void => setRound((count) => count + 1);
  const isBehind = loaded.path !== path;

  useEffect(() => {
    let isCurrent = true;

    const refresh = (): void => {
      if (pauseMs && !document.hidden) reload();
    };
    const load = async (): Promise<void> => {
      const outcome = await call<Data>(path).then(
        (data) => ({ data, loadedAt: performance.now(), problem: undefined, code: undefined }),
        failedLoad,
      );
      if (!isCurrent) return;

      setLoaded((last) => (last.path === path ? { ...last, ...outcome } : { path, ...outcome }));
      if (pauseMs) timer = window.setTimeout(refresh, pauseMs);
    };

    let timer = window.setTimeout(() => void load(), isBehind ? TYPING_PAUSE_MS : 0);
    document.addEventListener('visibilitychange', refresh);
    document.addEventListener('reload-all', reload);

    return () => {
      isCurrent = false;
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', refresh);
      document.removeEventListener('reload-all', reload);
    };
  }, [path, round, pauseMs]);

  return { ...loaded, path, isBehind, reload };
}

export type Query = Record<string, string>;

/** The texts that are not blank, of an address or a form. */
export function filledOf(fields: Iterable<[string, unknown]>): Query {
  const query: Query = {};

  for (const [name, value] of fields) if (typeof value === 'string' && value.trim() !== '') query[name] = value;
  return query;
}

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
