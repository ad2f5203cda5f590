/** The script of the board. With the screens, an address that names one makes the page that screen. */
import { showBoard } from '../../features/displays/browser/main.js';
import { ScreenBoard } from '../../features/screens/browser/board.js';

showBoard(ScreenBoard);
