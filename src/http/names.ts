/** Names from the reference data, for the codes that flights carry. */

import { CATEGORY_BY_CODE } from '../sis/categories.js';
import type { ReferenceFields } from '../sis/reference.js';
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
};

/** By tag and code: `{ ALCD: { '3U': '四川航空 Sichuan Airlines' } }`. */
export type Names = Record<string, Record<string, string>>;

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
    const category = CATEGORY_BY_CODE.get(CATEGORY_OF[tag] ?? '');
    if (!category) continue;

    const records = [...(await loadRecords(db, category.code, wanted))];
    const nameIn = (fields: ReferenceFields): string =>
      category.names.flatMap((name) => (typeof fields[name] === 'string' ? fields[name] : [])).join(' ');

    names[tag] = Object.fromEntries(records.map(([code, fields]) => [code, nameIn(fields)]));
  }
  return names;
}
