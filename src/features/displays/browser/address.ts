/** What the page's own address asks for: the filters of `GET /flights`, and a few words for the page itself. */
import type { BoardView } from '../../../board-client/index.js';

const DEFAULT_LIMIT = 120;

// A query would turn an unescaped plus, as in a token of Base64, into a space.
const query = location.search.replace(/[?&]token=[^&]*/g, (pair) => pair.replaceAll('+', '%2B'));
const { token, limit, page, ...filters } = Object.fromEntries(new URLSearchParams(query));

const isCount = (text: string | undefined): boolean => text === undefined || /^[1-9]\d*$/.test(text);

/** One flight may go either way. Otherwise a carousel has arrivals, and all else departures. */
const usualDirection = filters.flight ? undefined : filters.carousel ? 'arrival' : 'departure';

export const ADDRESS = {
  service: new URL('.', location.href).href,
  token,
  /** The service checks it, and names what is wrong. */
  view: { direction: usualDirection, current: true, ...filters } as BoardView,
  limit: Number(limit ?? DEFAULT_LIMIT),
  /** Set for one screen of a row of them, which then turns no pages. */
  page: page ? Number(page) : undefined,
  problem: isCount(limit) && isCount(page) ? null : 'limit and page must be whole numbers from 1',
};

export const IS_ARRIVALS: boolean = /^arrival$/i.test(ADDRESS.view.direction ?? '');
