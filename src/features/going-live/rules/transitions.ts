/** Going live, as a state machine. `docs/going-live.md` draws it. */
import { createHash } from 'node:crypto';
import { hasStarted, isCatchingUp, type Phase } from '../../../rules/phase.js';

export interface GoingLive {
  phase: Phase;
  /** In `held` and `confirmed`: the flights that the boards would lose, sorted. Otherwise null. */
  swapLacks: string[] | null;
}

/** Whether someone else marks rows in the mailbox. It is `unknown` until we have watched for long enough. */
export type OtherReader = 'active' | 'unknown' | 'absent';

export type GoingLiveEvent =
  /** A poller has found where to begin. `isBlank` says that Redis shows no sign of any earlier system. */
  | { is: 'first start'; isServed: boolean; isShadow: boolean; isBlank: boolean }
  | { is: 'takeover' | 'fell behind' | 'pause' }
  /** Every row is applied. `lacks` is null unless the swap would leave the boards empty or short. */
  | { is: 'caught up'; isPaused: boolean; otherReader: OtherReader; lacks: string[] | null }
  | { is: 'confirm'; holdId: string | undefined };

const at = (phase: Phase): GoingLive => ({ phase, swapLacks: null });

/** Names a hold by the flights that it is about, so that an operator confirms only what they have seen. */
export function holdIdOf(lacks: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(lacks)).digest('hex').slice(0, 12);
}

/** Without a `holdId`, any hold will do. */
export function isHeldAs({ swapLacks }: GoingLive, holdId: string | undefined): boolean {
  return swapLacks !== null && (holdId === undefined || holdId === holdIdOf(swapLacks));
}

/** Whether the swap would leave the boards empty or short, and no operator has accepted that. */
function mustHold({ phase, swapLacks }: GoingLive, lacks: string[] | null): boolean {
  if (lacks === null) return false;

  const confirmed = new Set(swapLacks);
  return phase !== 'confirmed' || lacks.some((flid) => !confirmed.has(flid));
}

function afterCatchingUp(state: GoingLive, otherReader: OtherReader, lacks: string[] | null): GoingLive {
  if (otherReader === 'active') return at('waiting');

  // A new hold asks the AODB, and another reader could take the answers. So it waits until we know that there is none.
  const mayHold = otherReader === 'absent' || state.swapLacks !== null;
  if (mustHold(state, lacks)) return mayHold ? { phase: 'held', swapLacks: lacks } : state;

  return otherReader === 'absent' ? at('live') : state;
}

/** The state after an event. An event that does not fit the phase leaves it as it is. */
export function next(state: GoingLive, event: GoingLiveEvent): GoingLive {
  const { phase, swapLacks } = state;

  switch (event.is) {
    case 'first start':
      if (hasStarted(phase) || needsTakeover(phase, event)) return state;
      return at(event.isServed || !event.isBlank ? 'catching_up' : 'live');

    case 'takeover':
      return at(hasStarted(phase) ? 'catching_up' : 'taken_over');

    case 'fell behind':
      return hasStarted(phase) ? at('catching_up') : state;

    // The AODB's answer and an operator's confirmation will be out of date when the pause ends.
    case 'pause':
      return isCatchingUp(phase) ? at('catching_up') : state;

    case 'caught up':
      return isCatchingUp(phase) && !event.isPaused ? afterCatchingUp(state, event.otherReader, event.lacks) : state;

    case 'confirm':
      return isHeldAs(state, event.holdId) ? { phase: 'confirmed', swapLacks } : state;
  }
}

/** Only an operator can say that the system which has served the mailbox is to be replaced. */
export function needsTakeover(phase: Phase, { isServed, isShadow }: { isServed: boolean; isShadow: boolean }): boolean {
  return phase === 'new' && isServed && !isShadow;
}

/** Each attempt at a swap asks the AODB for everything once, as soon as no other reader stands in its way. */
export function asksAodb(from: Phase, to: Phase): boolean {
  return (from === 'catching_up' || from === 'waiting') && (to === 'held' || to === 'live');
}

/** What the poller sees when it checks its place. */
export interface Signs {
  phase: Phase;
  isPaused: boolean;
  /** It has been reading all along, so the poll will take whatever is past our place. */
  isReading: boolean;
  /** Rows are marked that this database has not finished. */
  isBehindMarks: boolean;
  /** The hash has entries in another system's form. */
  isForeign: boolean;
  /** Someone has added, changed or deleted an entry since we built the hash. */
  isAltered: boolean;
  /** Redis has shown a commit that PostgreSQL lacks, and no jump of versions covers it yet. */
  hasLostCommits: boolean;
  /** Redis remembers the last commit that was ever shown. */
  knowsLastShown: boolean;
}

export function catchUpFor(signs: Signs): 'none' | 'catch up' | 'catch up with higher versions' {
  const { phase, isPaused, isReading, isBehindMarks, isForeign, isAltered } = signs;

  // The marks may be our own, from commits that a restore has lost. Only Redis's memory of the last one rules that out.
  if (signs.hasLostCommits || (isBehindMarks && !signs.knowsLastShown)) return 'catch up with higher versions';
  if (phase !== 'live' || isReading) return 'none';

  // The legacy system may have taken our place while we were not reading. During a pause, the hash is not ours to mend.
  return isBehindMarks || isForeign || (isAltered && isPaused) ? 'catch up' : 'none';
}

export interface Permissions {
  mayRead: boolean;
  /** Whether requests may go to the AODB. Until a swap is due, another reader might take their answers. */
  mayAsk: boolean;
  /** Whether the outputs may run. */
  mayPublish: boolean;
}

export const NO_PERMISSIONS: Permissions = { mayRead: false, mayAsk: false, mayPublish: false };

/** For a poller that has checked its place. */
export function permissionsOf(phase: Phase, isPaused: boolean): Permissions {
  const mayRead = hasStarted(phase) && !isPaused;

  return { mayRead, mayAsk: mayRead && phase !== 'catching_up' && phase !== 'waiting', mayPublish: phase === 'live' };
}
