/** A profile's text → its terms, or every mistake in it. */
import type { StatusCode } from '../../../board-client/index.js';
import { NO_TERMS, type ProfileTerms } from '../../../rules/profile.js';
import { codesIn } from '../../../rules/spelling.js';
import { profilePathOf, TagTable } from '../../../sis/tag-table.js';
import { excerpt } from '../../../texts/words.js';
import { STATUS_NAMES } from '../../displays/rules/status.js';
import { words } from '../texts.js';
import { declarationsOf } from './declarations.js';
import { whyNotIgnorable } from './paths.js';
import { type Entry, type Mistake, YamlFile } from './yaml-file.js';

const SECTIONS = ['tags', 'ignore', 'statuses', 'delayedFromMinutes'] as const;
const STATUSES = Object.keys(STATUS_NAMES) as StatusCode[];
const MINUTES_A_DAY = 1440;

function ignoredIn(file: YamlFile, section: Entry): string[] {
  const paths = new Set<string>();

  for (const item of file.itemsOf(section)) {
    // YAML does not part a list at a Chinese comma.
    for (const typed of file.wordOf(item)?.match(/[^\s,、]+/g) ?? []) {
      const refusal = whyNotIgnorable(typed);

      if (refusal) file.refuse(item.line, refusal);
      else paths.add(profilePathOf(typed));
    }
  }
  return [...paths];
}

function statusesIn(file: YamlFile, section: Entry): ProfileTerms['statuses'] {
  const statuses = new Map<string, StatusCode>();

  for (const entry of file.entriesOf(section)) {
    const status = file.choiceOf(entry, STATUSES);
    if (!status) continue;

    for (const code of codesIn(entry.key)) {
      if ((statuses.get(code) ?? status) !== status) file.refuse(entry.line, words('{0} comes twice', excerpt(code)));
      statuses.set(code, status);
    }
  }
  return [...statuses];
}

function minutesIn(file: YamlFile, entry: Entry): number | undefined {
  const typed = file.wordOf(entry);
  const minutes = /^\d+$/.test(typed ?? '') ? Number(typed) : 0;
  if (typed === undefined || (minutes >= 1 && minutes <= MINUTES_A_DAY)) return minutes;

  return file.refuse(entry.line, words('{0} must be a whole number from 1 to {1}', entry.key, MINUTES_A_DAY));
}

function termsIn(file: YamlFile): ProfileTerms {
  // A command that failed may have left an empty file, which must not pass for the wish to publish everything again.
  if (file.root.value === null) file.refuse(1, words('the file says nothing. To have no profile, write "tags: {}"'));

  const { tags, ignore, statuses, delayedFromMinutes } = file.optionsOf(file.root, SECTIONS);
  const ignored = ignore ? ignoredIn(file, ignore) : [];

  return {
    tags: tags ? declarationsOf(file, tags, new TagTable([], ignored)) : [],
    ignore: ignored,
    statuses: statuses ? statusesIn(file, statuses) : [],
    delayedFromMinutes: (delayedFromMinutes && minutesIn(file, delayedFromMinutes)) ?? NO_TERMS.delayedFromMinutes,
  };
}

/** The terms count only if there is no mistake. The mistakes are in the order of their lines. */
export function checkProfile(text: string): { terms: ProfileTerms; mistakes: Mistake[] } {
  const file = new YamlFile(text);
  const terms = file.mistakes.length > 0 ? NO_TERMS : termsIn(file);

  return { terms, mistakes: file.mistakes.toSorted((a, b) => a.line - b.line) };
}
