/** Whether a database must catch up with the mailbox before it publishes anything more. */

export interface Signs {
  isCatchingUp: boolean;
  /** Rows are marked that this database has not finished. */
  isBehindMarks: boolean;
  /** The hash holds another system's flights. */
  isOverwritten: boolean;
  /** Redis has shown a commit that PostgreSQL lacks, and no jump of versions covers it yet. */
  hasLostCommits: boolean;
  /** Redis remembers the last commit that was ever shown. */
  knowsLastShown: boolean;
}

export function catchUpFor(signs: Signs): 'none' | 'catch up' | 'catch up with higher versions' {
  // Unless Redis can vouch that nothing was lost, the marks may be our own, from commits that are gone.
  if (signs.hasLostCommits || (signs.isBehindMarks && !signs.knowsLastShown)) return 'catch up with higher versions';

  return !signs.isCatchingUp && (signs.isBehindMarks || signs.isOverwritten) ? 'catch up' : 'none';
}
