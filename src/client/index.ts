export { type FeedOptions, type FeedState, FlightFeed } from './feed.js';
export type { Flight, FlightChange } from './flight-set.js';
