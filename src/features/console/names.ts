/** Names from the reference data, for the codes that flights carry. */

import { namesOf } from '../../sis/categories.js';
import type { Db } from '../../stores/postgres/connection.js';
import { loadRecords } from '../../stores/postgres/reference.js';

/** For each flight tag or field that holds a code: the category that explains it. */
const CATEGORY_OF: Readonly<Record<string, string>> = {
  ALCD: 'AIRL',
  TAOP: 'AIRL',
  CSOP: 'AIRL',
  APCD: 'ARPT',
  DDES: 'ARPT',
  ACFT: 'AIRC',
  FLTY: 'FLTL',
  TRML: 'TLST',
  PHAG: 'ORGN',
  FHAG: 'ORGN',
  MHAG: 'ORGN',
  EXSC: 'STTS',
};

/** By tag and code: `{ ALCD: { '3U': { en: 'Sichuan Airlines', zh: '四川航空' } } }`. */
export type Names = Record<string, Record<string, { en?: string; zh?: string }>>;

/** Places are known by their codes, so these are only checked, and not named. */
const PLACES: Readonly<Record<string, string>> = {
  GATE: 'GLST',
  STND: 'SLST',
  PSST: 'SLST',
  CHKC: 'CLST',
  BELT: 'BLST',
  CHUT: 'CHLT',
};

/** The texts at any depth, by their tags. */
function textsByTag(value: unknown, tag = '', found = new Map<string, string[]>()): Map<string, string[]> {
  if (typeof value === 'string') return found.set(tag, [...(found.get(tag) ?? []), value]);

  for (const [name, inner] of Object.entries(value ?? {})) textsByTag(inner, name, found);
  return found;
}

export async function namesIn(db: Db, tags: unknown): Promise<Names> {
  const names: Names = {};

  for (const [tag, codes] of textsByTag(tags)) {
    const category = CATEGORY_OF[tag];
    if (!category) continue;

    const records = await loadRecords(db, category, codes);
    names[tag] = Object.fromEntries([...records].map(([code, fields]) => [code, namesOf(category, fields)]));
  }
  return names;
}

/** A code is unknown only if we have its category's list, and that lacks it. */
export async function unknownCodesIn(db: Db, tags: unknown): Promise<string[]> {
  const unknown: string[] = [];

  for (const [tag, codes] of textsByTag(tags)) {
    const category = CATEGORY_OF[tag] ?? PLACES[tag];
    const records = category ? await loadRecords(db, category) : undefined;

    if (records?.size) unknown.push(...codes.filter((code) => !records.has(code)));
  }
  return unknown;
}
