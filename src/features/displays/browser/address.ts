/** What the page's own address asks for: the filters of `GET /flights`, and a few words for the page itself. */
import type { BoardView } from '../../../board-client/index.js';

// A query would turn an unescaped plus, as in a token of Base64, into a space.
const query = location.search.replace(/[?&]token=[^&]*/g, (pair) => pair.replaceAll('+', '%2B'));
const given = new URLSearchParams(query);

// A filter that is given twice means either.
const { token, page, ...filters } = Object.fromEntries(
  [...given.keys()].map((name) => [name, given.getAll(name).join()]),
);

const pageNumber = Number(page?.normalize('NFKC'));
const isPageNumber = Number.isInteger(pageNumber) && pageNumber >= 1;

function problemOf(): string | null {
  if (page !== undefined && !isPageNumber) return 'page must be a whole number from 1';

  return filters.screen?.trim() === '' ? "screen is empty; give the screen's name" : null;
}

export const ADDRESS = {
  service: new URL('.', location.href).href,
  token,
  /** The service checks them, and names what is wrong. */
  filters: filters as BoardView & { screen?: string },
  /** Set for one screen of a row of them, which then turns no pages. */
  page: isPageNumber ? pageNumber : undefined,
  problem: problemOf(),
};
