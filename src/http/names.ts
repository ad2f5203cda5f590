/** Names from the reference data, for the codes that flights carry. */

import { namesOf } from '../sis/categories.js';
import type { Db } from '../stores/postgres/connection.js';
import { loadRecords } from '../stores/postgres/reference.js';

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

function collectCodes(value: unknown, tag: string, codes: Map<string, Set<string>>): void {
  if (typeof value === 'string' && tag in CATEGORY_OF) codes.set(tag, (codes.get(tag) ?? new Set<string>()).add(value));
  if (typeof value !== 'object' || value === null) return;

  for (const [key, inner] of Object.entries(value)) collectCodes(inner, key, codes);
}

/** Finds the codes at any depth of `tags`. */
export async function namesIn(db: Db, tags: unknown): Promise<Names> {
  const codes = new Map<string, Set<string>>();
  const names: Names = {};
  collectCodes(tags, '', codes);

  for (const [tag, wanted] of codes) {
    const category = CATEGORY_OF[tag] ?? '';
    const records = [...(await loadRecords(db, category, wanted))];

    names[tag] = Object.fromEntries(records.map(([code, fields]) => [code, namesOf(category, fields)]));
  }
  return names;
}
