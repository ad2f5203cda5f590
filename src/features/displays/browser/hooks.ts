/** What the page does by itself: it measures its room, lets long texts take turns, and follows an upgrade. */
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ADDRESS } from './address.js';

const TURN_MS = 4000;

/** A page of a list stays for this many turns. Within these bounds it stays until all its texts have been shown. */
const PAGE_TURNS = { least: 2, most: 8 };

/** Glyphs can reach beyond their line by up to this share of a box, without there being another line. */
const OVERHANG = 0.15;

const SMALLEST_SHARE = 0.4;

const VERSION_CHECK_MS = 5000;

/**
 * An element of the class `turns` has a fixed height, and its text wraps. This scrolls each one to its part for this turn.
 * One that stands inside another moves on only after a whole round of the outer one. Returns how many turns show it all.
 */
function showTurn(root: HTMLElement | null, turn: number): number {
  const rounds = new Map<Element | null | undefined, number>();

  for (const box of root?.querySelectorAll('.turns') ?? []) {
    const { height } = box.getBoundingClientRect();
    const parts = height > 0 ? Math.max(1, Math.ceil(box.scrollHeight / height - OVERHANG)) : 1;
    const outerRound = rounds.get(box.parentElement?.closest('.turns')) ?? 1;

    box.scrollTop = (Math.floor(turn / outerRound) % parts) * height;
    rounds.set(box, outerRound * parts);
  }
  return Math.max(1, ...rounds.values());
}

/** Lets the texts inside an element take turns. */
export function useTurns<Element extends HTMLElement>(): RefObject<Element | null> {
  const root = useRef<Element>(null);

  useEffect(() => {
    let turn = 0;
    const turning = setInterval(() => showTurn(root.current, ++turn), TURN_MS);
    return () => clearInterval(turning);
  }, []);

  return root;
}

/** The same for a list, which also turns its pages. Returns the page to show now, from 0. */
export function useTurningPage(root: RefObject<HTMLElement | null>, pageCount: number): number {
  const [page, setPage] = useState(0);
  const count = useRef(pageCount);
  count.current = ADDRESS.page ? 1 : pageCount;

  useEffect(() => {
    // A page whose texts were too long for one visit goes on with them at the next.
    const leftAt = new Map<number, number>();
    let [shown, turn, turnsHere] = [0, 0, 0];

    const turning = setInterval(() => {
      const needed = showTurn(root.current, ++turn);
      turnsHere += 1;

      const isAllShown = turn >= needed && turnsHere >= PAGE_TURNS.least;
      if ((count.current === 1 && shown === 0) || (!isAllShown && turnsHere < PAGE_TURNS.most)) return;

      leftAt.set(shown, isAllShown ? 0 : turn - 1);
      shown = shown + 1 < count.current ? shown + 1 : 0;
      [turn, turnsHere] = [leftAt.get(shown) ?? 0, 0];
      setPage(shown);
    }, TURN_MS);
    return () => clearInterval(turning);
  }, []);

  return ADDRESS.page ? ADDRESS.page - 1 : Math.min(page, pageCount - 1);
}

/** How many rows fit into an element, going by its `--row-rems`. Where the style sets none, as on a phone, all do. */
export function useRowsThatFit(rows: RefObject<HTMLElement | null>): number {
  const [count, setCount] = useState(1);

  useLayoutEffect(() => {
    const element = rows.current;
    if (!element) return undefined;

    const measure = (): void => {
      const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
      const rowHeight = rem * Number(getComputedStyle(element).getPropertyValue('--row-rems'));

      setCount(rowHeight ? Math.max(1, Math.floor(element.clientHeight / rowHeight)) : Number.MAX_SAFE_INTEGER);
    };
    const observer = new ResizeObserver(measure);

    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return count;
}

/** Makes an element's type smaller by as much as the page overflows. So banners never push the list off the screen. */
export function useShrinkingToFit(root: RefObject<HTMLElement | null>): void {
  const fit = (): void => {
    const element = root.current;
    if (!element?.parentElement) return;

    element.style.fontSize = '';
    const { scrollHeight, clientHeight } = element.parentElement;
    const share = Math.max(SMALLEST_SHARE, 1 - (scrollHeight - clientHeight) / element.offsetHeight);

    element.style.fontSize = `${share * Number.parseFloat(getComputedStyle(element).fontSize)}px`;
  };

  useLayoutEffect(() => {
    fit();
    addEventListener('resize', fit);
    return () => removeEventListener('resize', fit);
  });
}

const SMALL = matchMedia('(max-width: 700px), (max-height: 500px)');

/** A small page is taken for a phone, and scrolls. In a frame or as one of a row of screens it has nobody to scroll it. */
export function useIsPhone(): boolean {
  const [isSmall, setIsSmall] = useState(SMALL.matches);

  useEffect(() => {
    SMALL.onchange = ({ matches }) => setIsSmall(matches);
  }, []);

  return isSmall && window.top === window && !ADDRESS.page;
}

/**
 * An upgrade ends the page's stream, so after any problem it asks for the service's version. It reloads only when the
 * service has answered, since a browser that reloads while the service is away stays on its error page.
 */
export function useReloadAfterUpgrade(problem: string | null): void {
  const state = useRef({ problem, isUnsure: false });
  state.current = { problem, isUnsure: state.current.isUnsure || problem !== null };

  useEffect(() => {
    const check = async (): Promise<void> => {
      const { version } = (await (await fetch('board/version')).json()) as { version?: string };

      if (version && version !== document.documentElement.dataset.version) location.reload();
      else if (version) state.current.isUnsure = state.current.problem !== null;
    };
    let isChecking = false;

    const checking = setInterval(() => {
      if (isChecking || !state.current.isUnsure) return;

      isChecking = true;
      void check()
        .catch(() => {})
        .finally(() => (isChecking = false));
    }, VERSION_CHECK_MS);
    return () => clearInterval(checking);
  }, []);
}
