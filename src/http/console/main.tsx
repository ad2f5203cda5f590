/** The console's frame. Every link loads a page, so the address holds all state and the back button works. */
import { render, type VNode } from 'preact';
import { Comparison } from './comparison.js';
import { Flight } from './flight.js';
import { Flights } from './flights.js';
import { Held } from './held.js';
import { Actions, Categories, History, Records, Requests, Unmapped } from './lists.js';
import { MessagePage } from './message.js';
import { Messages } from './messages.js';
import { Overview } from './overview.js';
import { Screen } from './screen.js';
import { Screens } from './screens.js';
import { TIME_ZONE } from './time.js';

interface Section {
  label: string;
  view: (item: string | undefined) => VNode;
}

const SECTIONS: Readonly<Record<string, Section>> = {
  '': { label: 'Overview', view: () => <Overview /> },
  flights: { label: 'Flights', view: (flid) => (flid ? <Flight flid={flid} /> : <Flights />) },
  screens: { label: 'Screens', view: (deviceNo) => (deviceNo ? <Screen deviceNo={deviceNo} /> : <Screens />) },
  held: { label: 'Held', view: () => <Held /> },
  history: { label: 'History', view: () => <History /> },
  messages: { label: 'Messages', view: (id) => (id ? <MessagePage id={id} /> : <Messages />) },
  requests: { label: 'Requests', view: () => <Requests /> },
  reference: {
    label: 'Reference data',
    view: (category) => (category ? <Records category={category} /> : <Categories />),
  },
  unmapped: { label: 'Unmapped', view: () => <Unmapped /> },
  comparison: { label: 'Comparison', view: () => <Comparison /> },
  actions: { label: 'Actions', view: () => <Actions /> },
};

const [name = '', item] = location.pathname.split('/').slice(2).map(decodeURIComponent);
const section = SECTIONS[name.toLowerCase()];

document.title = [item, section?.label, 'msgexchange'].filter(Boolean).join(' · ');

render(
  <>
    <nav>
      <b>msgexchange</b>
      {Object.entries(SECTIONS).map(([path, each]) => (
        <a key={path} href={`/admin/${path}`} aria-current={each === section && 'page'}>
          {each.label}
        </a>
      ))}
      <a href="/admin/queues">Bull Board</a>
      <small>Times are in {TIME_ZONE}</small>
    </nav>
    <main>{section?.view(item)}</main>
  </>,
  document.body,
);
