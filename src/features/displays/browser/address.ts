/** What the page's own address asks for: the filters of `GET /flights`, and a few words for the page itself. */
import type { BoardView } from '../../../board-client/index.js';

// A query would turn an unescaped plus, as in a token of Base64, into a space.
const query = location.search.replace(/[?&]token=[^&]*/g, (pair) => pair.replaceAll('+', '%2B'));
const { token, page, ...filters } = Object.fromEntries(new URLSearchParams(query));

const pageNumber = Number(page?.normalize('NFKC'));
const isPageNumber = Number.isInteger(pageNumber) && pageNumber >= 1;

export const ADDRESS = {
  service: new URL('.', location.href).href,
  token,
  /** The service checks them, and names what is wrong. */
  filters: filters as BoardView & { screen?: string },
  /** Set for one screen of a row of them, which then turns no pages. */
  page: isPageNumber ? pageNumber : undefined,
  problem: page === undefined || isPageNumber ? null : 'page must be a whole number from 1',
};
