/** What displays read over HTTP: board rows, streams of changes, and the reference board. */
import type { Routes } from '../../http/app.js';
import type { EventStreams } from '../../http/event-streams.js';
import type { Feature, Uses } from '../feature.js';
import type { LiveFlights } from './live-flights.js';
import { DISPLAY_TEXTS } from './texts.js';

export type DisplayServices = Uses<'log' | 'zone' | 'signals'> & {
  liveFlights: LiveFlights;
  eventStreams: EventStreams;
};

export const displays: Feature<DisplayServices> = {
  texts: DISPLAY_TEXTS,
  open: (services) => ({
    routes: async (): Promise<Routes> => (await import('./routes.js')).displayRoutes(services),
  }),
};
