/**
 * Puts the service's sentences into Chinese. They are stored in English, some by earlier releases, so each is recognised
 * by its template. What matches none stays as it is.
 */
import { filled } from './words.js';
import { LIBRARY_REASONS } from './zh-libraries.js';
import { REASONS } from './zh-reasons.js';

/** Beyond this a text is a list of ids, and only its start can be a sentence. */
const LONGEST_NESTED = 2000;

interface Template {
  pattern: RegExp;
  chinese: string;
  /** By placeholder: whether it stands in quotes, and so is someone's own text. */
  isQuoted: boolean[];
  ownLength: number;
}

interface Reading {
  chinese: string;
  /** How many characters it accounts for. */
  score: number;
}

const TEMPLATES: Template[] = Object.entries({ ...REASONS, ...LIBRARY_REASONS }).map(([english, chinese]) => {
  const pieces = english.split(/\{\d\}/);
  const escaped = pieces.map((piece) => piece.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));

  return {
    pattern: new RegExp(`^${escaped.join('(.*?)')}$`, 's'),
    chinese,
    isQuoted: pieces.slice(0, -1).map((piece) => piece.endsWith('"')),
    ownLength: pieces.join('').length,
  };
});

/** Sentences nest, so several templates may match. The one that accounts for the most is right. */
function bestReading(text: string, known: Map<string, Reading>): Reading {
  let best = known.get(text);
  if (best) return best;
  best = { chinese: text, score: 0 };

  for (const { pattern, chinese, isQuoted, ownLength } of TEMPLATES) {
    const values = pattern.exec(text)?.slice(1);
    if (!values) continue;

    const inner = values.map((value, at) =>
      isQuoted[at] || value.length > LONGEST_NESTED ? { chinese: value, score: 0 } : bestReading(value, known),
    );
    const score = inner.reduce((sum, reading) => sum + reading.score, ownLength);
    if (score > best.score)
      best = {
        chinese: filled(
          chinese,
          inner.map((reading) => reading.chinese),
        ),
        score,
      };
  }
  known.set(text, best);
  return best;
}

export const inChinese = (sentence: string): string => bestReading(sentence, new Map()).chinese;
