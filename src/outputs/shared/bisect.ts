/** Tries all the items, then each half in turn, until those that fail for a reason of their own stand alone. */
export async function bisectFailures<T>(
  items: readonly T[],
  isOwnFault: (error: unknown) => boolean,
  attempt: (items: readonly T[]) => Promise<void>,
  giveUp: (item: T, error: unknown) => Promise<void> | void,
): Promise<void> {
  try {
    await attempt(items);
  } catch (error) {
    const [first] = items;
    if (!isOwnFault(error) || first === undefined) throw error;
    if (items.length === 1) return giveUp(first, error);

    const middle = Math.ceil(items.length / 2);
    await bisectFailures(items.slice(0, middle), isOwnFault, attempt, giveUp);
    await bisectFailures(items.slice(middle), isOwnFault, attempt, giveUp);
  }
}
