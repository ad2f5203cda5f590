/**
 * The ledger keeps a message's bytes, which may be in any encoding, or in none. So a text is looked for as a regular
 * expression over those bytes in hexadecimal, with every way in which each of its characters may be written.
 */
import { encodeStrictly, UTF8 } from '../../../sis/encoding.js';

const ENTITIES: Readonly<Record<string, string>> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

const SPACES: readonly string[] = [' ', '\t', '\r', '\n', '\u00A0', '\u3000'];

/** How far the full-width forms are from ASCII. */
const WIDE_OFFSET = 0xfee0;

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

const anyOf = (patterns: readonly string[]): string => `(?:${[...new Set(patterns)].join('|')})`;

/** In either case, and half or full width. */
function likesOf(character: string): string[] {
  const cases = [character, character.toLowerCase(), character.toUpperCase()];
  const wide = cases
    .filter((each) => /^[!-~]$/.test(each))
    .map((each) => String.fromCharCode(codeOf(each) + WIDE_OFFSET));

  return [...cases, ...wide];
}

/** XML escapes its own signs. A sender whose encoding lacks a character gives its number. */
function escapesOf(character: string): string[] {
  const [code, entity] = [codeOf(character), ENTITIES[character]];
  if (!entity && code < 0x80) return [];

  const hex = code.toString(16);
  return [`#${code}`, `#x${hex}`, `#x${hex.toUpperCase()}`, ...(entity ? [entity] : [])].map((name) => `&${name};`);
}

/** Case, spaces, width and escapes make no difference. */
export function hexPatternOf(typed: string, encoding: string = UTF8): string {
  const inHex = (texts: readonly string[]): string[] =>
    texts.flatMap((text) => [UTF8, encoding].flatMap((each) => encodeStrictly(text, each)?.toString('hex') ?? []));

  const characters = Array.from(typed.replace(/[\s\p{Cf}]/gu, '')).map((character) => {
    const narrow = character.normalize('NFKC');

    return anyOf(inHex([character, ...likesOf(narrow), ...escapesOf(character), ...escapesOf(narrow)]));
  });

  // A match must begin at a whole byte.
  return `^(?:..)*${characters.join(`${anyOf(inHex(SPACES))}*`)}`;
}
