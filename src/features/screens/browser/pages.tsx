import type { Pages } from '../../console/browser/pages.js';
import { Screen } from './screen.js';
import { Screens } from './screens.js';

export const SCREEN_PAGES: Pages = {
  screens: {
    label: 'Screens',
    place: 25,
    view: (deviceNo) => (deviceNo ? <Screen deviceNo={deviceNo} /> : <Screens />),
  },
};
