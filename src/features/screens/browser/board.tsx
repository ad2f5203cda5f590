/** The board page as a managed screen. */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ADDRESS } from '../../displays/browser/address.js';
import { Board, type BoardProps } from '../../displays/browser/board.js';
import { CONNECTING } from '../../displays/browser/main.js';
import { Words } from '../../displays/browser/parts.js';
import { ROW_LIMITS } from '../rules/row-limits.js';
import { ScreenClient } from '../screen-client.js';

/** Whoever put them there would wait in vain for that view. */
const IGNORED_FILTERS = Object.keys(ADDRESS.filters).filter((name) => name !== 'screen');

function propsOf({ show, notice, asOf, state, problem }: ScreenClient): BoardProps {
  const { flights, highlights } = show ?? CONNECTING;
  const view = show?.view ? { limit: ROW_LIMITS.usual, ...show.view } : undefined;

  return { view, flights, highlights, notice, asOf, state, problem };
}

export function ScreenBoard({ deviceNo }: { deviceNo: string }): VNode {
  const [{ props, onDrawn }, setShown] = useState<{ props: BoardProps; onDrawn?: () => void }>({
    props: { ...CONNECTING, view: undefined },
  });

  useEffect(() => {
    const client = new ScreenClient({
      url: ADDRESS.service,
      token: ADDRESS.token,
      deviceNo: deviceNo.normalize('NFKC').trim(),
      onChange: (screen) => setShown({ props: propsOf(screen), onDrawn: screen.drawing() }),
    });
    return () => client.stop();
  }, []);

  // An effect runs once the browser has painted, and not at all if the drawing failed.
  useEffect(() => onDrawn?.(), [onDrawn]);

  return (
    <Board {...props}>
      <p class="empty">
        <b>{deviceNo}</b>
        {props.state === 'live' && (
          <Words
            zh="请在控制台的“屏幕”页为此屏幕分配显示范围"
            en="Give this screen its view on the console's Screens page."
          />
        )}
        {IGNORED_FILTERS.length > 0 && (
          <small>A screen ignores these in its address: {IGNORED_FILTERS.join(', ')}</small>
        )}
      </p>
    </Board>
  );
}
