/** `FLTR` and `FLOP` elements → what they tell us to do with one flight. */

import { excerpt, type Words, words } from '../texts/words.js';
import { childrenNamed, type Element, soleText } from './elements.js';
import { groupBy } from './group-by.js';
import { Invalid, invalidValue } from './invalid.js';
import { type Content, TAG_BY_NAME, type TagValue, textOf, VALUE_TAGS } from './tags.js';
import { isSisTime } from './time.js';
import type { Unmapped } from './unmapped.js';
import { readTag } from './values.js';

/** The tags that an element carries. Null means that the tag came empty. */
export type Tags = Record<string, TagValue | null>;

export interface ScheduleRecord {
  kind: 'record';
  flid: string;
  tags: Tags;
  /** The tags that could not be read, each with the reason. They keep their stored values. */
  unreadable: Record<string, Words>;
}

export interface Flop {
  /** An `unsupported` FLOP carries unknown tags and no known one. */
  kind: 'patch' | 'remove' | 'unsupported';
  flid: string;
  ffid: string | undefined;
  tags: Tags;
}

export type Instruction = ScheduleRecord | Flop;

const IDENTITY: readonly string[] = VALUE_TAGS.filter((tag) => tag.required).map((tag) => tag.name);
const FLOP_MARKS: readonly string[] = ['FFID', 'FDEL'];

const byName = (elements: readonly Element[]): Map<string, Element[]> => groupBy(elements, ({ name }) => name);

function readRecordTags(fltr: Element, unmapped: Unmapped): ScheduleRecord {
  const tags: Tags = {};
  const unreadable: Record<string, Words> = {};
  unmapped.noteAttributes('FLTR', fltr);

  for (const [name, elements] of byName(fltr.children)) {
    const tag = TAG_BY_NAME.get(name);
    try {
      if (tag) tags[name] = readTag(tag, elements, `FLTR/${name}`, unmapped);
      else if (name !== 'FFID') for (const element of elements) unmapped.noteElement('FLTR', element);
    } catch (error) {
      // One typo must not block the day's schedule, unless we cannot tell which flight is meant.
      if (!(error instanceof Invalid) || IDENTITY.includes(name)) throw error;
      unreadable[name] = error.words;
      unmapped.noteUnreadable(`FLTR/${name}`, error.words);
    }
  }

  const missing = IDENTITY.find((name) => !tags[name]);
  if (missing) throw invalidValue('{0} is missing', `FLTR/${missing}`);

  return { kind: 'record', flid: tags.FLID as string, tags, unreadable };
}

export function readRecord(fltr: Element, position: number, unmapped: Unmapped): ScheduleRecord {
  try {
    return readRecordTags(fltr, unmapped);
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    const flid = childrenNamed(fltr, 'FLID')[0]?.text;
    const place = flid ? `${position} (FLID ${excerpt(flid)})` : position;

    throw new Invalid(error.code, words('{0}, in record {1}', error.words, place));
  }
}

export function readFlop(flop: Element, subtype: string, removes: boolean, unmapped: Unmapped): Flop {
  const groups = byName(flop.children);
  const tags: Tags = {};
  let hasUnknownTags = false;
  unmapped.noteAttributes('FLOP', flop);

  for (const [name, elements] of groups) {
    const tag = TAG_BY_NAME.get(name);
    if (tag) {
      tags[name] = readTag(tag, elements, `FLOP/${name}`, unmapped);
    } else if (!FLOP_MARKS.includes(name)) {
      hasUnknownTags = true;
      for (const element of elements) unmapped.noteElement('FLOP', element);
    }
  }

  if (typeof tags.FLID !== 'string') throw invalidValue('{0} is missing', 'FLOP/FLID');

  const about = { flid: tags.FLID, ffid: soleText(groups.get('FFID') ?? [], 'FLOP/FFID'), tags };
  if (removes || groups.has('FDEL')) return { kind: 'remove', ...about };

  // A FLOP with nothing but its FLID clears the value that its subtype names.
  if (Object.keys(tags).length === 1) {
    if (hasUnknownTags) return { kind: 'unsupported', ...about };

    const named = TAG_BY_NAME.get(subtype);
    if (named?.shape === 'value' || named?.shape === 'incident') tags[subtype] ??= null;
  }

  // Nothing clears the tags that say which flight it is.
  for (const name of IDENTITY) if (tags[name] === null) delete tags[name];
  return { kind: 'patch', ...about };
}

/** What an `FFID` (`3U-3U8881-D-14JAN270830-D`) says about a flight, or undefined if it is unusable. */
export function identityOfFfid(flid: string, ffid: string | undefined): Content | undefined {
  const parts = /^([A-Z0-9]{2,3})-([A-Z0-9]{1,10})-([AD])-(\w{11})-([DIM])$/.exec(ffid?.toUpperCase() ?? '');
  const [, ALCD = '', number = '', MVIN = '', SODT = '', FLIN = ''] = parts ?? [];
  if (!isSisTime(SODT) || number === ALCD) return undefined;

  return { FLID: flid, ALCD, FLNO: number.startsWith(ALCD) ? number : ALCD + number, MVIN, SODT, FLIN };
}

/** The master that an instruction names, if it names one. */
export function masterNamedBy(instruction: Instruction): string | undefined {
  return textOf(instruction.tags as Content, 'MAID');
}
