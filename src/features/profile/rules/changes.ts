/** What one profile changes from another, for the command's answer and for Actions. */
import { isDeepStrictEqual } from 'node:util';
import type { Profile, ProfileTerms } from '../../../rules/profile.js';
import { BUILT_IN_TABLE, pathsOf, profilePathOf } from '../../../sis/tag-table.js';
import type { Words } from '../../../texts/words.js';
import { words } from '../texts.js';

const without = (some: readonly string[], others: readonly string[]): string[] =>
  some.filter((each) => !others.includes(each));

/** Each declared tag, and each declared field of a built-in one. */
function declaredIn({ tags }: Profile): string[] {
  const paths = tags.all.flatMap(pathsOf).filter((path) => !BUILT_IN_TABLE.paths.has(path));

  return paths.filter((path) => !paths.some((parent) => path.startsWith(`${parent}/`)));
}

function publicIn(declarations: ProfileTerms['tags'], prefix = ''): string[] {
  return declarations.flatMap(({ name, isPublic, kind, fields }) => [
    ...(isPublic && kind ? [prefix + name] : []),
    ...publicIn(fields, `${prefix}${name}/`),
  ]);
}

const statusesIn = ({ terms }: Profile): string[] => terms.statuses.map(([code, status]) => `${code}=${status}`);

/** Empty if they differ only in comments, labels or layout. */
export function changesOf(before: Profile, after: Profile): Words[] {
  const [declared, wereDeclared] = [declaredIn(after), declaredIn(before)];
  const [ignored, wereIgnored] = [after.terms.ignore, before.terms.ignore];
  const [shown, wereShown] = [publicIn(after.terms.tags), publicIn(before.terms.tags)];
  const [added, dropped] = [without(declared, wereDeclared), without(wereDeclared, declared)];
  const nowIgnored = without(ignored, wereIgnored);

  const explained = [...added, ...dropped, ...nowIgnored, ...without(wereIgnored, ignored)];
  const altered = Object.keys(after.changedIn).filter(
    (name) => after.changedIn[name] === after.number && !explained.some((path) => path.match(/[^@/]+/)?.[0] === name),
  );

  const lists = [
    ['declared: {0}', added],
    ['declared differently: {0}', altered],
    ['no longer declared: {0}', dropped],
    ['built in, and now ignored: {0}', nowIgnored.filter((path) => BUILT_IN_TABLE.paths.has(path))],
    ['not built in, and now ignored: {0}', nowIgnored.filter((path) => !BUILT_IN_TABLE.paths.has(path))],
    ['no longer ignored: {0}', without(wereIgnored, ignored)],
    ['now public: {0}', without(shown, wereShown)],
    ['no longer public: {0}', without(wereShown, shown)],
    ['statuses mapped: {0}', without(statusesIn(after), statusesIn(before))],
    ['statuses no longer mapped: {0}', without(statusesIn(before), statusesIn(after))],
  ] as const;
  const changes = lists.filter(([, names]) => names.length > 0).map(([key, names]) => words(key, names.join(', ')));

  const minutes = after.terms.delayedFromMinutes;
  if (minutes !== before.terms.delayedFromMinutes) changes.push(words('delayed from {0} minutes', minutes));
  return changes;
}

/** Whether what Unmapped has under this path was noted under terms that no longer hold. */
export function isOutdated(unmappedPath: string, before: Profile, after: Profile): boolean {
  const path = profilePathOf(unmappedPath);
  const standing = ({ tags }: Profile): boolean[] => [tags.paths.has(path), tags.ignores(path)];

  return !isDeepStrictEqual(standing(before), standing(after));
}
