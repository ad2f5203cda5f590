/** Reads and checks a profile's file. */
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { ProfileTerms } from '../../../rules/profile.js';
import { terminalTranslator } from '../../../runtime/terminal.js';
import { decodeStrictly, UTF8 } from '../../../sis/encoding.js';
import type { Words } from '../../../texts/words.js';
import { checkProfile } from '../rules/check.js';
import { PROFILE_TEXTS, words } from '../texts.js';

export const MOST_KIB = 128;

export interface ProfileFile {
  text: string;
  terms: ProfileTerms;
}

const refusal = (lines: readonly Words[]): Error =>
  new Error(lines.map(terminalTranslator(PROFILE_TEXTS)).join('\n  '));

/** It can be used only if it has no mistakes. */
export function readProfileText(given: string): ProfileFile & { mistakes: Words[] } {
  const text = given.replace(/\r\n?/g, '\n');
  const { terms, mistakes } = checkProfile(text);

  return { text, terms, mistakes: mistakes.map(({ line, text }) => words('line {0}: {1}', line, text)) };
}

/** If the file cannot be used, the error says why, in the terminal's language. */
export async function readProfileFile(path: string): Promise<ProfileFile> {
  const bytes = await buffer(createReadStream(path, { end: MOST_KIB * 1024 }));
  if (bytes.length > MOST_KIB * 1024) throw refusal([words('{0} is larger than {1} KiB', path, MOST_KIB)]);

  const text = decodeStrictly(bytes, UTF8);
  if (text === undefined) throw refusal([words('{0} is not in UTF-8. Save it again with that encoding', path)]);

  const { mistakes, ...file } = readProfileText(text);
  if (mistakes.length === 0) return file;

  throw refusal([words('{0} cannot be used, and nothing has changed:', path), ...mistakes]);
}
