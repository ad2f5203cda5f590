/** An operator's correction of one tag, as a message like any of the AODB's. */

import { type Flight, patched, sameValue } from '../../../rules/flight.js';
import { IF_STILL } from '../../../sis/instructions.js';
import { readMessage } from '../../../sis/message.js';
import { stepOf, type TagTable } from '../../../sis/tag-table.js';
import {
  type Field,
  type FlightTag,
  type Item,
  type ItemShape,
  itemsOf,
  type TagValue,
  textOf,
} from '../../../sis/tags.js';
import { toSisTime } from '../../../sis/time.js';
import { flightNode, OWN_SENDER, writeMessage, type XmlNode } from '../../../sis/write.js';
import type { Words } from '../../../texts/words.js';
import { TAG_TEXTS } from '../../../texts/zh-tags.js';
import { words } from '../texts.js';

const LOCAL_MINUTE = /^20\d\d-\d\d-\d\dT\d\d:\d\d$/;

/** Chinese punctuation belongs in these. Elsewhere, full-width characters are a slip of the keyboard. */
const FREE_TEXT: readonly string[] = ['REMC', 'EXSR', 'value'];

/** We cannot know what a site's own text is for, so it stays as it was typed. */
const isFreeText = ({ name, kind, label }: Field): boolean =>
  FREE_TEXT.includes(name) || (kind === 'text' && typeof label !== 'string');

function cleanText(field: Field, typed: string): string {
  const text = (isFreeText(field) ? typed : typed.normalize('NFKC')).trim();

  return field.kind === 'time' && LOCAL_MINUTE.test(text) ? toSisTime(text) : text;
}

/** It keeps only the fields that the tag has, so nothing else can become a name in the XML. */
function cleanItem({ fields, repeated = [] }: ItemShape, typed: Item): Item {
  const texts = fields.map((field) => [field.name, cleanText(field, textOf(typed, field.name) ?? '')]);
  const groups = repeated.map((group) => [
    group.name,
    itemsOf(typed, group.name).map((each) => cleanItem(group, each)),
  ]);

  return Object.fromEntries([...texts.filter(([, text]) => text !== ''), ...groups]) as Item;
}

function cleanValue(tag: FlightTag, typed: TagValue | null): TagValue | null {
  if (tag.shape === 'value') return typeof typed === 'string' ? cleanText(tag, typed) : null;

  const given = typeof typed === 'string' || typed === null ? [] : Array.isArray(typed) ? typed : [typed];
  const items = given.map((item) => cleanItem(tag, item));

  return items.length > 0 ? items : null;
}

/** The old value may have a character that the mailbox's encoding lacks, since XML can give one by its number. */
const asciiJson = (value: object): string =>
  JSON.stringify(value).replace(/[^ -~]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`);

export interface Correction {
  xml: string;
  /** The tag's value once the message has been applied. */
  after: TagValue | null;
}

/** `typed` is the tag's whole new value. Returns why not, if the message would be dead or would change nothing. */
export async function correctionOf(
  flight: Flight,
  tag: FlightTag,
  typed: TagValue | null,
  local: string,
  table: TagTable,
): Promise<Correction | Words> {
  const value = cleanValue(tag, typed);
  if (tag.shape === 'value' && tag.required && !value) return words('{0} cannot be cleared', tag.name);

  // The mailbox cannot be locked, so the message itself says which value it is meant to replace.
  const condition = { [IF_STILL]: asciiJson({ [tag.name]: flight.content[tag.name] ?? null }) };
  const flop = (each: TagValue | null): XmlNode => flightNode({ FLID: flight.flid, [tag.name]: each }, table);

  // A keyed list's items merge with the stored ones, so it is cleared first.
  const [first, ...others] = tag.shape === 'keyed' && value ? [flop(null), flop(value)] : [flop(value)];
  const FLOP = [{ ...first, ...condition }, ...others];

  // With its @, an attribute's name cannot pass for that of a tag, which a FLOP without tags would clear.
  const subtype = tag.shape === 'value' ? stepOf(tag) : tag.name;
  const xml = writeMessage({ sender: OWN_SENDER, seqn: 0, local, type: 'FLOP', subtype }, { FLOP });

  const { body } = await readMessage(xml, table);
  if (body.is === 'invalid') return body.detail;

  const instructions = (body.is === 'changes' && body.byFlight.get(flight.flid)) || [];
  const after = instructions.reduce((content, { tags }) => patched(content, tags, table), flight.content)[tag.name];

  return sameValue(after, flight.content[tag.name])
    ? words('this would change nothing')
    : { xml, after: after ?? null };
}

/** By path, such as `GTDT/1/GATE`. */
function textsIn(path: string, value: TagValue | null): [string, string][] {
  if (typeof value === 'string') return [[path, value]];
  if (Array.isArray(value)) return value.flatMap((item, at) => textsIn(`${path}/${at + 1}`, item));

  return Object.entries(value ?? {}).flatMap(([name, inner]) => textsIn(`${path}/${name}`, inner));
}

/** `Gates: GTDT/1/GATE "07" → "12"`, with each field that differs. */
export function changeWords({ name, label }: FlightTag, before: TagValue | null, after: TagValue | null): Words {
  const [from, to] = [new Map(textsIn(name, before)), new Map(textsIn(name, after))];
  const changes = [...new Set([...from.keys(), ...to.keys()])]
    .filter((path) => from.get(path) !== to.get(path))
    .map((path) => `${path} "${from.get(path) ?? ''}" → "${to.get(path) ?? ''}"`);

  return words('{0}: {1}', typeof label === 'string' ? { en: label, zh: TAG_TEXTS[label] } : label, changes.join(', '));
}
