/** The script of the console: its frame and its own pages, and the pages of these features. */
import { ACCESS_PAGES } from '../../features/access/browser/pages.js';
import { SessionBar } from '../../features/access/browser/session.js';
import { COMPARE_PAGES } from '../../features/compare/browser/pages.js';
import { showConsole } from '../../features/console/browser/pages.js';
import { PROFILE_PAGES } from '../../features/profile/browser/pages.js';
import { SCREEN_PAGES } from '../../features/screens/browser/screens.js';

showConsole([SCREEN_PAGES, PROFILE_PAGES, COMPARE_PAGES, ACCESS_PAGES], SessionBar);
