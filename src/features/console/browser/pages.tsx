/** The console's own pages. */
import type { VNode } from 'preact';
import type { Texts } from '../../../texts/words.js';
import type { Loading } from './api.js';
import { Find } from './find.js';
import { Flight } from './flight.js';
import { Flights } from './flights.js';
import { Held } from './held.js';
import { History } from './history.js';
import type { Text } from './language.js';
import { Actions, Categories, Records, Unmapped } from './lists.js';
import { MessagePage } from './message.js';
import { Messages } from './messages.js';
import { Overview } from './overview.js';
import { Requests } from './requests.js';
import type { Judgement } from './verdict.js';

export interface Page {
  label: Text;
  /** The Chinese of the texts that a feature's page adds. */
  texts?: Texts;
  /** The menu is sorted by this. Without it, the page is not in the menu. */
  place?: number;
  /** `item` is what follows the page's name in the address. */
  view: (item: string | undefined, judgement: Loading<Judgement>) => VNode;
}

/** By their names in the address. */
export type Pages = Readonly<Record<string, Page>>;

export const FIND: Page = { label: 'Find a flight', view: () => <Find /> };

export const OWN_PAGES: Pages = {
  '': { label: 'Overview', place: 10, view: (_, judgement) => <Overview judgement={judgement} /> },
  flights: { label: 'Flights', place: 20, view: (flid) => (flid ? <Flight flid={flid} /> : <Flights />) },
  held: { label: 'Held', place: 30, view: () => <Held /> },
  history: { label: 'History', place: 40, view: () => <History /> },
  messages: { label: 'Messages', place: 50, view: (id) => (id ? <MessagePage id={id} /> : <Messages />) },
  requests: { label: 'Requests', place: 60, view: () => <Requests /> },
  reference: {
    label: 'Reference data',
    place: 70,
    view: (category) => (category ? <Records category={category} /> : <Categories />),
  },
  unmapped: { label: 'Unmapped', place: 80, view: () => <Unmapped /> },
  actions: { label: 'Actions', place: 90, view: () => <Actions /> },
  find: FIND,
};
