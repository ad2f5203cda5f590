/** How far a site has come in going live. `going-live.ts` has the transitions. */
import type { Text } from '../texts/words.js';

export const PHASES = ['new', 'taken_over', 'catching_up', 'waiting', 'held', 'confirmed', 'live'] as const;

export type Phase = (typeof PHASES)[number];

/** Whether a first start has chosen our place in the mailbox. */
export const hasStarted = (phase: Phase): boolean => phase !== 'new' && phase !== 'taken_over';

/** Rows are applied, but nothing is published or marked until the swap. */
export const isCatchingUp = (phase: Phase): boolean => hasStarted(phase) && phase !== 'live';

const NOT_STARTED = 'It has not begun to read the mailbox.';
const CATCHING_UP = 'It is catching up with the mailbox, and publishes nothing until then.';

export const PHASE_NOTES: Record<Exclude<Phase, 'live'>, Text> = {
  new: NOT_STARTED,
  taken_over: NOT_STARTED,
  catching_up: CATCHING_UP,
  waiting: 'It publishes nothing until the other reader of the mailbox has stopped.',
  held: 'It publishes nothing, because the boards would be empty or lose many flights.',
  confirmed: CATCHING_UP,
};
