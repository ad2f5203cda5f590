/** How much people are waiting for a flight: on a hall's board, and at each of its gates, counters and carousels. */
import type { StatusCode } from '../../../board-client/index.js';
import type { FlightDocument } from '../../../rules/contracts.js';
import { type Clock, HOUR_MS, MINUTE_MS } from './clock.js';
import { type PlaceKind, placeKey } from './places.js';
import { type Boarding, boardingOf, hasClosed, hasFlown, hasOpened } from './status.js';

const RECENT_MS = 20 * MINUTE_MS;
const OVERDUE_AFTER_MS = HOUR_MS;

/** In the order in which they get a place's rows. */
const RANKS = ['under way', 'recent', 'due', 'overdue', 'over'] as const;

/** Within a rank, flights whose time is still ahead come first, the soonest first. The others follow, the latest first. */
export interface Priority {
  rank: (typeof RANKS)[number];
  at: number;
  isAhead: boolean;
}

export function byPriority(a: Priority, b: Priority): number {
  if (a.rank !== b.rank) return RANKS.indexOf(a.rank) - RANKS.indexOf(b.rank);
  if (a.isAhead !== b.isAhead) return a.isAhead ? -1 : 1;

  return a.isAhead ? a.at - b.at : b.at - a.at;
}

const CALLED_OFF: readonly StatusCode[] = ['cancelled', 'diverted'];
const BOARDING: readonly StatusCode[] = ['boarding', 'last_call'];

export class Priorities {
  readonly #expectedAt: number;

  constructor(
    private readonly flight: FlightDocument,
    private readonly status: StatusCode,
    /** What the site says that its `EXSC` means. That holds for all of its places. */
    private readonly mapped: StatusCode | undefined,
    private readonly clock: Clock,
  ) {
    const { SODT, ESTT, ACTT } = flight;

    // A flight that has returned keeps the time of its take-off, and may have a new estimate.
    this.#expectedAt = status === 'returned' ? clock.latestOf(SODT, ESTT, ACTT) : clock.latestOf(ACTT ?? ESTT ?? SODT);
  }

  /** It is `due` or `over`. A cancelled flight is due until its time, since its passengers have yet to hear of it. */
  inHall(): Priority {
    const { flight, status, clock } = this;
    const isCalledOff = CALLED_OFF.includes(status) && clock.hasReached(this.#expectedAt);
    if (!isCalledOff && !hasFlown(status) && status !== 'no_news') return this.#due();

    return { rank: 'over', at: Math.max(this.#expectedAt, clock.latestOf(flight.CNCL)), isAhead: false };
  }

  /** By `placeKey`. */
  atPlaces(): Map<string, Priority> {
    const { flight, clock } = this;
    const boarding = boardingOf(flight, clock);
    const priorities = new Map<string, Priority>();

    // A flight may have one place twice, such as a counter for two classes.
    const add = (kind: PlaceKind, code: string | undefined, priority: Priority): void => {
      if (code === undefined) return;

      const known = priorities.get(placeKey(kind, code));
      if (!known || byPriority(priority, known) < 0) priorities.set(placeKey(kind, code), priority);
    };

    for (const [at, { GATE }] of (flight.GTDT ?? []).entries()) add('gate', GATE, this.#atGate(boarding, at));
    for (const { CHKC, COTM, CCTM } of flight.CKDT ?? []) add('counter', CHKC, this.#atCounter(COTM, CCTM));
    for (const { BELT, FBAG, LBAG } of flight.CLDT ?? []) add('carousel', BELT, this.#atCarousel(FBAG, LBAG));
    return priorities;
  }

  #atGate({ hasBegun, latestAt, gatesClosedAt }: Boarding, gateIndex: number): Priority {
    const { flight, status, clock } = this;
    const endedAt = flight.MVIN === 'A' && flight.ACTT ? clock.latestOf(flight.ACTT) : gatesClosedAt[gateIndex];

    // Its status says "returned" for good, so only the times tell whether it boards again.
    if (status === 'returned') {
      const isAgain =
        hasBegun && latestAt > clock.latestOf(flight.ACTT) && !clock.hasReached(latestAt + OVERDUE_AFTER_MS);
      return isAgain && endedAt === undefined ? this.#ranked('under way') : this.#byTime();
    }
    if (endedAt === undefined) return BOARDING.includes(status) ? this.#ranked('under way') : this.#byTime();

    return this.#ranked(clock.hasReached(endedAt + RECENT_MS) ? 'over' : 'recent', endedAt);
  }

  #atCounter(openedAt: string | undefined, closedAt: string | undefined): Priority {
    const { status, clock } = this;
    if (hasClosed(closedAt, clock)) return this.#ranked('over');
    if (!hasOpened(openedAt, clock) && this.mapped !== 'check_in') return this.#byTime();

    // Once a flight boards, its counter has probably closed, whether or not we were told.
    if (BOARDING.includes(status)) return this.#ranked('recent');
    return status === 'check_in' || status === 'delayed' ? this.#ranked('under way') : this.#byTime();
  }

  #atCarousel(firstBag: string | undefined, lastBag: string | undefined): Priority {
    const { status, mapped, clock } = this;
    if (hasClosed(lastBag, clock) || mapped === 'bags_done') return this.#ranked('over');
    if ((hasOpened(firstBag, clock) || mapped === 'bags') && hasFlown(status)) return this.#ranked('under way');

    return status === 'landed' || status === 'bags' ? this.#ranked('recent') : this.#byTime();
  }

  /** For a place at which nothing is happening. */
  #byTime(): Priority {
    const { status, clock } = this;
    if (hasFlown(status) || CALLED_OFF.includes(status) || status === 'gate_closed') return this.#ranked('over');

    return clock.hasReached(this.#expectedAt + OVERDUE_AFTER_MS) ? this.#ranked('overdue') : this.#due();
  }

  /** One that is a little past its time is still the next to go. */
  #due(): Priority {
    return { rank: 'due', at: this.#expectedAt, isAhead: true };
  }

  #ranked(rank: Priority['rank'], at = this.#expectedAt): Priority {
    return { rank, at, isAhead: !this.clock.hasReached(at) };
  }
}
