/** A view with a code that no flight will ever have leaves its screen blank, though nothing fails. So codes are checked. */
import { BETWEEN_CODES, codesIn, plainText } from '../../../rules/spelling.js';
import { excerpt, Words } from '../../../texts/words.js';
import { words } from '../texts.js';
import type { ScreenView } from './screen.js';

/** The filters whose codes the reference data can list, each with its category. */
export const CATEGORY_OF = { terminal: 'TLST', gate: 'GLST', counter: 'CLST', carousel: 'BLST', airline: 'AIRL' };

export type ListedFilter = keyof typeof CATEGORY_OF;

const MONTH = '(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)';

/** `#N/A`, `#REF!` and their like, or a column that was too narrow. */
export const FORMULA_ERROR = /^#(N\/A|[A-Z/0]+[!?]|#+)$/;

/** What a spreadsheet makes of codes such as 1-2, 1-45 and 1E2. */
const DATE_OR_NUMBER = [
  new RegExp(`^\\d+-${MONTH}(-\\d+)?$|^${MONTH}-\\d+$`),
  /^(\d+年)?\d+月\d+日$|^\d+年\d+月$/,
  /^(19|20)\d\d[-/]\d\d?[-/]\d\d?$|^\d\d?[-/.]\d\d?[-/.](19|20)\d\d$/,
  /^\d+(\.\d+)?E[-+]\d+$|^\d+\.0+$/,
];

/** `07;08` or `07/08`. */
const SEVERAL_CODES = /;|\d\/[A-Z]*\d/;

/** Why this cannot be a code, whatever the airport has. */
export function damageOf(text: string): Words | undefined {
  const [code, shown] = [plainText(text), excerpt(text)];

  if (FORMULA_ERROR.test(code)) return words('"{0}" is the error of a formula. Mend that cell', shown);
  if (DATE_OR_NUMBER.some((pattern) => pattern.test(code)))
    return words('"{0}" is not a code: a spreadsheet has made a date or a number of it. Make the column text', shown);
  if (SEVERAL_CODES.test(code)) return words('"{0}" is not a code. Put commas between several codes', shown);

  return undefined;
}

export function droppedZeros(given: string, meant: string): Words {
  return words(
    'there is no {0}, but there is {1}. Leading zeros count, and a spreadsheet drops them unless the column is text',
    given,
    meant,
  );
}

/** The same for 07, 7 and O7. */
const lookOf = (code: string): string => code.replaceAll('O', '0').replace(/^0+/, '');

/** The codes of one filter. A code that live flights use is right even if the list lacks it, as a list can be behind. */
export class KnownCodes {
  readonly #hasList: boolean;
  readonly #codes: ReadonlySet<string>;
  readonly #byLook: ReadonlyMap<string, string>;

  constructor(listed: readonly string[], inUse: readonly string[] = []) {
    this.#hasList = listed.length > 0;
    this.#codes = new Set([...new Set([...listed, ...inUse])].map(plainText));
    this.#byLook = new Map([...this.#codes].map((code) => [lookOf(code), code]));
  }

  /** `isKept` if the screen has the code already: a gate that is off the list for repairs must not block other changes. */
  faultOf(text: string, isKept: boolean): Words | undefined {
    const code = plainText(text);
    if (this.#codes.has(code)) return undefined;

    const damage = damageOf(text);
    if (damage) return damage;

    const meant = this.#byLook.get(lookOf(code));
    if (meant === code.padStart(meant?.length ?? 0, '0')) return droppedZeros(code, meant);
    if (meant && code.includes('O')) return words('{0} has the letter O. With a zero, there is {1}', code, meant);
    if (meant) return words('there is no {0}, but there is {1}', code, meant);

    return this.#hasList && !isKept ? words('the reference data has no "{0}"', excerpt(text)) : undefined;
  }
}

export type SiteCodes = Record<ListedFilter, KnownCodes>;

/** Flight numbers have no list, and a view may name one that is yet to be scheduled. */
const NO_CODES = new KnownCodes([]);

/** The first wrong code of a view. `stored` is the view that it is to replace. */
export function codeFaultIn(view: ScreenView, site: SiteCodes, stored?: ScreenView | null): Words | undefined {
  for (const [name, known] of Object.entries({ ...site, flight: NO_CODES })) {
    const filter = name as ListedFilter | 'flight';
    const kept = codesIn(stored?.[filter] ?? '');

    for (const text of view[filter]?.split(BETWEEN_CODES) ?? []) {
      const code = plainText(text);
      const fault = code && known.faultOf(text.trim(), kept.includes(code));
      if (fault) return words('{0}: {1}', new Words(filter), fault);
    }
  }
  return undefined;
}
