/** How to tell that an open alert has gained a cause. */
import type { AlertKind } from '../../../rules/alerts.js';

/**
 * By name, with the time at which each arose, or 0 where its name is enough: a screen, a job or an output. Causes that
 * come by the thousand, such as dead letters, are one entry, with the time of the newest.
 */
export type Causes = Readonly<Record<string, number>>;

/** What calls for an alert. */
export interface Finding {
  detail: string;
  causes: Causes;
}

export function hasNewCause(before: Causes, now: Causes): boolean {
  const known = new Map(Object.entries(before));

  return Object.entries(now).some(([name, aroseAt]) => aroseAt > (known.get(name) ?? -1));
}

/** The alerts that `judge` finds among the items. An item is a cause of each alert that it would raise by itself. */
export function findingsOf<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
  judge: (items: readonly Item[]) => ReadonlyMap<AlertKind, string>,
): Map<AlertKind, Finding> {
  const findings = new Map<AlertKind, Finding>();
  const withoutItems = judge([]);

  for (const [kind, detail] of judge(items)) {
    const culprits = withoutItems.has(kind) ? [] : items.filter((item) => judge([item]).has(kind));
    const causes = Object.fromEntries(culprits.map((item) => [nameOf(item), 0]));

    findings.set(kind, { detail, causes });
  }
  return findings;
}
