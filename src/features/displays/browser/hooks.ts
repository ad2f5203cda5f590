import { useEffect, useRef, useState } from 'preact/hooks';
import { BoardClient, type BoardRow, type BoardView } from '../../../board-client/index.js';
import { ADDRESS } from './address.js';
import { isOver, placesOf } from './choice.js';

const TURN_EVERY_MS = 8000;

/** How long a flight that has moved away is still pointed out at its old gate. */
const MOVED_FOR_MS = 20 * 60_000;

export type Board = Pick<BoardClient, 'flights' | 'asOf' | 'state' | 'problem'>;

export function useBoard(view: BoardView): Board {
  const [board, setBoard] = useState<Board>({ flights: [], asOf: null, state: 'connecting', problem: null });

  useEffect(() => {
    const client = new BoardClient({
      url: ADDRESS.service,
      token: ADDRESS.token,
      view,
      onChange: ({ flights, asOf, state, problem }) => setBoard({ flights, asOf, state, problem }),
    });
    return () => client.stop();
  }, []);

  return board;
}

/** By `flid`: the gates that a flight had before this page saw them change. */
export function useFormerPlaces(flights: readonly BoardRow[]): ReadonlyMap<string, string> {
  const seen = useRef(new Map<string, { places: string[]; former?: string }>());

  seen.current = new Map(
    flights.map((row) => {
      const [known, places] = [seen.current.get(row.flid), placesOf(row)];

      // A gate that is withdrawn and then given again is compared with the last one that was shown.
      if (known && places.length === 0) return [row.flid, known];

      const left = known?.places.filter((place) => !places.includes(place)).join(' ');
      return [row.flid, { places, former: left || known?.former }];
    }),
  );
  return new Map([...seen.current].flatMap(([flid, { former }]) => (former ? [[flid, former]] : [])));
}

/** The flights that lately left this view before they were over, by `flid`. */
export function useLeavers(flights: readonly BoardRow[]): string[] {
  const memory = useRef({ flights, leavers: [] as { row: BoardRow; at: number }[] });
  const isGone = ({ flid }: BoardRow): boolean => !flights.some((row) => row.flid === flid);
  const now = performance.now();

  const leavers = [
    ...memory.current.leavers.filter(({ row, at }) => isGone(row) && now - at < MOVED_FOR_MS),
    ...memory.current.flights.filter((row) => isGone(row) && !isOver(row)).map((row) => ({ row, at: now })),
  ];
  memory.current = { flights, leavers };

  return leavers.map(({ row }) => row.flid);
}

/** The page to show now, from 0. */
export function useTurningPage(pageCount: number): number {
  const [page, setPage] = useState(0);
  const count = useRef(pageCount);
  count.current = pageCount;

  useEffect(() => {
    const turning = setInterval(() => setPage((shown) => (shown + 1 < count.current ? shown + 1 : 0)), TURN_EVERY_MS);
    return () => clearInterval(turning);
  }, []);

  return ADDRESS.page ? ADDRESS.page - 1 : Math.min(page, pageCount - 1);
}

/** How many rows fit into an element, going by its `--row-rems`. Where the style sets none, as on a phone, all do. */
export function useRowsThatFit(): [ref: (element: HTMLElement | null) => void, count: number] {
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [count, setCount] = useState(1);

  useEffect(() => {
    if (!element) return undefined;

    const observer = new ResizeObserver(() => {
      const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
      const rowHeight = rem * Number(getComputedStyle(element).getPropertyValue('--row-rems'));

      setCount(rowHeight ? Math.max(1, Math.floor(element.clientHeight / rowHeight)) : ADDRESS.limit);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);

  return [setElement, count];
}
