/** Names from the reference data, for the codes that flights carry. */

import { namesOf } from '../../sis/categories.js';
import { groupBy } from '../../sis/group-by.js';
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

/** Every text at any depth, with its tag. */
function textsIn(value: unknown, tag = ''): { tag: string; text: string }[] {
  if (typeof value === 'string') return [{ tag, text: value }];

  return Object.entries(value ?? {}).flatMap(([key, inner]) => textsIn(inner, key));
}

export async function namesIn(db: Db, tags: unknown): Promise<Names> {
  const names: Names = {};

  for (const [tag, found] of groupBy(textsIn(tags), (each) => each.tag)) {
    const category = CATEGORY_OF[tag];
    if (!category) continue;

    const records = await loadRecords(
      db,
      category,
      found.map(({ text }) => text),
    );
    names[tag] = Object.fromEntries([...records].map(([code, fields]) => [code, namesOf(category, fields)]));
  }
  return names;
}

/** A list that we have not been sent says nothing against a code. */
export async function unknownCodesIn(db: Db, tags: unknown): Promise<string[]> {
  const unknown: string[] = [];

  for (const [tag, found] of groupBy(textsIn(tags), (each) => each.tag)) {
    const category = CATEGORY_OF[tag] ?? PLACES[tag];
    const records = category ? await loadRecords(db, category) : undefined;

    if (records?.size) unknown.push(...found.map(({ text }) => text).filter((code) => !records.has(code)));
  }
  return unknown;
}
