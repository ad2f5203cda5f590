/** The console: its frame, its pages about flights and messages, and the endpoints under `/admin/api` that they call. */
import type { Routes } from '../../http/app.js';
import { MessageMemory } from '../../http/limits.js';
import type { LiveFlights } from '../displays/live-flights.js';
import type { Feature, Installed, Uses } from '../feature.js';
import { CONSOLE_TEXTS } from './texts.js';

type Needs = Uses<
  | 'settings'
  | 'log'
  | 'zone'
  | 'mailbox'
  | 'postgres'
  | 'flightCache'
  | 'profileCache'
  | 'projection'
  | 'history'
  | 'signals'
  | 'queues'
> & { liveFlights: LiveFlights; messageMemory: MessageMemory };

export type ConsoleServices = Needs & { installed: Installed };

export const webConsole: Feature<Needs> = {
  texts: CONSOLE_TEXTS,
  actions: { correct: { en: 'correct', zh: '更正' } },
  pages: [
    '/',
    '/find',
    '/flights{/:flid}',
    '/held',
    '/history',
    '/messages{/:id}',
    '/requests',
    '/reference{/:category}',
    '/actions',
  ],

  open: (services) => ({
    routes: async (installed): Promise<Routes> =>
      (await import('./routes/index.js')).consoleRoutes({ ...services, installed }),
  }),
};
