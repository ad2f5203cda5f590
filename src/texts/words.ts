/**
 * English is the language of the code, the log and the API, and the console translates it. A text is named by its English,
 * so one that has no Chinese does not compile.
 */
import type { CHINESE } from './zh.js';
import type { REASONS } from './zh-reasons.js';

/** What the console itself says. */
export type Text = keyof typeof CHINESE;

/** A sentence of the service's, which the console will recognise by its template. */
export type Words = string & { readonly hasTemplate: true };

/** `{0}` stands for the first value. */
export function filled(template: string, values: readonly (string | number)[]): string {
  return template.replace(/\{(\d)\}/g, (_, at: string) => String(values[Number(at)]));
}

export function words(template: keyof typeof REASONS, ...values: (string | number)[]): Words {
  return filled(template, values) as Words;
}

/** For what needs no translation or can have none: codes, ids, and the words of a server, a library or a person. */
export const verbatim = (text: string): Words => text as Words;
