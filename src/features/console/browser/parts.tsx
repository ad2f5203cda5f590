/** The pieces that views share. Preact puts every string in as text, and nothing here takes HTML. */
import { DateTime } from 'luxon';
import type { ComponentChildren, VNode } from 'preact';
import type { BoardRow, StatusCode } from '../../../board-client/index.js';
import { durationText } from '../../../rules/status.js';
import { isSisTime, toLocal } from '../../../sis/time.js';
import { type Loading, pageQuery, queryText, SITE, urlOf } from './api.js';
import { LANGUAGE, type Text, t, translate } from './language.js';

/** In the airport's zone, wherever the browser is. */
export function timeText(instant: string | number | null, format = 'yyyy-MM-dd HH:mm:ss'): string {
  return instant === null ? '' : DateTime.fromJSDate(new Date(instant), { zone: SITE.timeZone }).toFormat(format);
}

export const TO_THE_MINUTE = 'yyyy-MM-dd HH:mm';

export const ageText = (milliseconds: number): string => translate(durationText(milliseconds));

export function sisTimeText(text: string): string {
  return isSisTime(text) ? toLocal(text).slice(0, 16).replace('T', ' ') : text;
}

export interface WithChildren {
  children: ComponentChildren;
}

/** A value, with something about it in small print: a code and its name, say. */
export function withNote(value: ComponentChildren, note: ComponentChildren): VNode {
  return (
    <>
      {value} <small>{note}</small>
    </>
  );
}

export function Empty({ text }: { text: Text }): VNode {
  return <p class="empty">{t(text)}</p>;
}

/** The one way in which the console says that something on it is not current. */
export function StaleNotice({ children }: WithChildren): VNode {
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}

interface LoadedProps<Data> {
  from: Loading<Data>;
  children: (data: Data) => ComponentChildren;
}

/** Values that could not be loaded again stay, but turn grey. */
export function Loaded<Data>({ from, children }: LoadedProps<Data>): VNode {
  const { data, loadedAt = 0, problem, isBehind, reload } = from;

  return (
    <>
      {problem && (
        <StaleNotice>
          {data === undefined
            ? t('This cannot be shown: {0}.', problem)
            : t('This is out of date: {0}. It is from {1} ago.', problem, ageText(performance.now() - loadedAt))}{' '}
          <button type="button" onClick={reload}>
            {t('Try again')}
          </button>
        </StaleNotice>
      )}
      <div class={problem || isBehind ? 'stale' : undefined} aria-busy={isBehind || (data === undefined && !problem)}>
        {data === undefined ? !problem && <Empty text="Loading…" /> : children(data)}
      </div>
    </>
  );
}

const TONES: Readonly<Record<string, readonly string[]>> = {
  good: ['applied', 'answered', 'shown', 'up', 'current', 'acked'],
  bad: [
    'dead',
    'failed',
    'timed_out',
    'down',
    'stale',
    'offline',
    'deleted',
    'dropped',
    'archived_deleted',
    'archived_dropped',
  ],
  warn: [
    'skipped',
    'pending',
    'registered',
    'sent',
    'not_used',
    'updating',
    'provisional',
    'held',
    'unknown',
    'without_master',
    'muted',
    'ours',
  ],
};

export function Badge({ word }: { word: Text }): VNode {
  const tone = Object.keys(TONES).find((name) => TONES[name]?.includes(word));

  return <span class={`badge ${tone ?? ''}`}>{t(word)}</span>;
}

const STATUS_TONES: Partial<Record<StatusCode, string>> = {
  cancelled: 'bad',
  diverted: 'bad',
  returned: 'bad',
  delayed: 'warn',
  no_news: 'warn',
};

/** A flight's status, in the boards' own words. */
export function Status({ status }: Pick<BoardRow, 'status'>): VNode {
  return <span class={`badge ${STATUS_TONES[status.code] ?? ''}`}>{status[LANGUAGE]}</span>;
}

export function Time({ at, format }: { at: string | null; format?: string }): VNode | null {
  return at === null ? null : <time>{timeText(at, format)}</time>;
}

type FlightLinkProps = { flid: string; when?: string } & Partial<WithChildren>;

/** An `FLID` may be used again, so a link about the past says `when` it means. A past flight's page passes its own on. */
export function FlightLink({ flid, when = pageQuery().when, children }: FlightLinkProps): VNode {
  return (
    <a href={urlOf(`/flights/${encodeURIComponent(flid)}${when ? queryText({ when }) : ''}`)}>{children ?? flid}</a>
  );
}

export function ScreenLink({ deviceNo }: { deviceNo: string }): VNode {
  return <a href={urlOf(`/screens/${encodeURIComponent(deviceNo)}`)}>{deviceNo}</a>;
}

type MessageLinkProps = { id: number; seq: number; flid?: string; isNamed?: true } & Partial<WithChildren>;

/** It reads "12", or "message 12" if it is named. With a flight, a large message opens at that flight's record. */
export function MessageLink({ id, seq, flid = '', isNamed, children }: MessageLinkProps): VNode {
  const text = children ?? (isNamed ? t('message {0}', id) : id);

  return <a href={urlOf(`/messages/${id}${queryText({ seq: String(seq), flid })}`)}>{text}</a>;
}
