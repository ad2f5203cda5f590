/** What a version of Chromium lacks, by MDN's compatibility data. */
import { createRequire } from 'node:module';
import type { CompatData, Identifier } from '@mdn/browser-compat-data';

export const MDN = createRequire(import.meta.url)('@mdn/browser-compat-data') as CompatData;

/** False for a name that MDN does not know, as that is one of our own. */
export function lacks(version: number, feature: Identifier | undefined): boolean {
  const support = feature?.__compat?.support.chrome;
  if (!support) return false;

  const isReached = (release: string | false | undefined): boolean =>
    typeof release === 'string' && Number(release.replace('≤', '')) <= version;

  return ![support].flat().some(({ version_added, version_removed, flags, prefix, alternative_name }) => {
    const isPlain = !flags && !prefix && !alternative_name;
    return isPlain && isReached(version_added) && !isReached(version_removed);
  });
}

export function partsOf(feature: Identifier | undefined): [string, Identifier][] {
  return Object.entries(feature ?? {}).filter(([name]) => name !== '__compat') as [string, Identifier][];
}

export interface BuiltIn {
  /** Such as `Array` or `Intl.Locale`. A global's is `globalThis`. */
  owner: string;
  name: string;
  isLacking: boolean;
}

/** Every global of JavaScript and of the browser, and every member of one. */
export function builtInsOf(version: number): BuiltIn[] {
  const membersOf = (owner: string, feature: Identifier | undefined): BuiltIn[] =>
    partsOf(feature)
      // MDN lists a constructor as a member with its class's name.
      .filter(([name]) => name !== owner.split('.').at(-1))
      .flatMap(([name, member]) => [
        { owner, name: name.replace(/_static$/, ''), isLacking: lacks(version, member) },
        ...(/^[A-Z]/.test(name) ? membersOf(owner === 'globalThis' ? name : `${owner}.${name}`, member) : []),
      ]);

  return [MDN.javascript.builtins, MDN.api, MDN.api.Window].flatMap((globals) => membersOf('globalThis', globals));
}
