import { timeSpanOf } from '../../rules/time-span.js';
import { typedTime } from '../displays/rules/view.js';

/** Nothing of ours is outside these years, and PostgreSQL refuses some that are. */
const [EARLIEST, LATEST] = [0, Date.UTC(9000, 0)];

export const RANGE_FIELDS = {
  from: typedTime.describe("With no offset, it is the airport's time"),
  to: typedTime.describe('A day, a minute or a second counts to its end'),
};

export function rangeOf({ from, to }: { from?: string; to?: string }, zone: string): { from?: Date; to?: Date } {
  const edge = (text: string | undefined, side: 'first' | 'last'): Date | undefined => {
    const span = text === undefined ? undefined : timeSpanOf(text, zone);
    return span && new Date(Math.min(LATEST, Math.max(EARLIEST, span[side])));
  };
  return { from: edge(from, 'first'), to: edge(to, 'last') };
}
