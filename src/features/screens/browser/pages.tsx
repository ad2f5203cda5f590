import type { Pages } from '../../console/browser/pages.js';
import { Screen } from './screen.js';
import { Screens } from './screens.js';
import { SCREEN_PAGE_TEXTS } from './texts.js';

export const SCREEN_PAGES: Pages = {
  screens: {
    label: 'Screens',
    texts: SCREEN_PAGE_TEXTS,
    place: 25,
    view: (deviceNo) => (deviceNo ? <Screen deviceNo={deviceNo} /> : <Screens />),
  },
};
