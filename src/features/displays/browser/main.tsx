/** The board that follows the filters in its own address. */
import { type FunctionComponent, render, type VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { BoardClient, type BoardView, NO_HIGHLIGHTS } from '../../../board-client/index.js';
import { ADDRESS } from './address.js';
import { Board, type BoardProps } from './board.js';
import { useIsPhone } from './hooks.js';

/** For a board that turns its pages. All of a day's flights would take many minutes to come round. */
const DEFAULT_LIMIT = 120;

export type Content = Omit<BoardProps, 'view'>;

export const CONNECTING: Content = {
  flights: [],
  highlights: NO_HIGHLIGHTS,
  asOf: null,
  state: 'connecting',
  problem: null,
};

function viewOf(isPhone: boolean): BoardView {
  const { filters } = ADDRESS;

  // One flight may go either way. Otherwise a carousel has arrivals, and all else departures.
  const direction = filters.carousel ? 'arrival' : 'departure';
  return {
    ...(!filters.flight && { direction }),
    current: true,
    ...(!isPhone && { limit: DEFAULT_LIMIT }),
    ...filters,
  };
}

function FilteredBoard(): VNode {
  const isPhone = useIsPhone();
  const view = useMemo(() => viewOf(isPhone), [isPhone]);
  const [content, setContent] = useState(CONNECTING);

  useEffect(() => {
    const client = new BoardClient({
      url: ADDRESS.service,
      token: ADDRESS.token,
      view,
      highlights: true,
      onChange: ({ flights, highlights, asOf, state, problem }) =>
        setContent({ flights, highlights, asOf, state, problem }),
    });
    return () => client.stop();
  }, [view]);

  return <Board {...content} view={view} isPhone={isPhone} />;
}

/** `Screen` is the page for an address that names a screen. */
export function showBoard(Screen?: FunctionComponent<{ deviceNo: string }>): void {
  const { screen } = ADDRESS.filters;

  render(Screen && screen !== undefined ? <Screen deviceNo={screen} /> : <FilteredBoard />, document.body);
}
