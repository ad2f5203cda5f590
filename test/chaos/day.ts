import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { adft, fdel, flop, range, record, schd, snapshot } from '../support/sis.js';

const MARKED_FLIGHTS = range(8).map((number) => `M${number}`);
const MARKER_EVERY = 15;
const SNAPSHOT_EVERY = 900;

/** Early, while nearly all flights are upcoming, so that no late row can tip the verdict. */
const SHORT_SNAPSHOT_AFTER = 200;

export interface Day {
  /** Message n gets the mailbox id n. */
  messages: string[];
  /**
   * By id: the flight to which that message adds a delay with the id as its code. Nothing takes such a delay away, so
   * any list of flights shows at a glance whether it includes the message.
   */
  markers: Map<number, string>;
  /** For after the day. The archive job runs after each batch, and takes the flights of past years and removed ones. */
  nights: string[][];
}

const delay = (id: number) => `<DELY CODE="${id}"/>`;

/** Leaves out what a snapshot may leave out, and spoils some values. Either way the stored value must stay. */
function withGaps(xml: string) {
  let times = 0;

  return xml
    .replace(/<(CTOT|PSHT)\b.*?<\/\1>/gs, '')
    .replace(/<(ESTT|BOTM)>\w+/g, (whole, tag) => (++times % 5 === 0 ? `<${tag}>soon` : whole));
}

/** Flights finish or are deleted; then a snapshot lists them again, and one of their FLIDs is used again. */
function nightsOf(listing: (more: string[]) => string): string[][] {
  const flown = (flid: string, year: number, values = {}) => record(flid, { SODT: `14JAN${year}2400`, ...values });
  const [repeated, reused] = [flown('F1', 20, { ESTT: 'soon' }), flown('F2', 21)];

  return [
    [
      schd('ADFT', [flown('F1', 20, { ESTT: '15JAN200010' })]),
      `${flop('F1', { CTOT: '15JAN200020' })}\0\0`,
      schd('ADFT', [flown('F2', 20)]),
      adft('F3'),
      fdel('F3'),
    ],
    [listing([repeated, reused, record('F3')]), schd('DNLD', [record('F3')], '1,004')],
  ];
}

/** The simulator's day in its dialect, with snapshots all through it, and with markers. */
export function dayOf(seed: number, flights: number): Day {
  const aodb = new Aodb({ seed, flights, day: '2060-03-01', hasDialect: true });
  const messages: string[] = [];
  const markers = new Map<number, string>();

  const withMarkedFlights = (xml: string, more: string[] = []) => {
    const delaysOf = (flid: string) => [...markers].flatMap(([id, each]) => (each === flid ? delay(id) : []));
    const records = [...MARKED_FLIGHTS.map((flid) => record(flid, {}, delaysOf(flid).join(''))), ...more];

    return withGaps(xml).replace(
      /<RECS>(\d+)<\/RECS>/,
      (_, count) => `<RECS>${Number(count) + records.length}</RECS>${records.join('')}`,
    );
  };

  let count = 0;
  for (const xml of aodb.nextDay()) {
    messages.push(xml.includes('>DNLD<') ? withMarkedFlights(xml) : xml);
    count += 1;

    if (count === SHORT_SNAPSHOT_AFTER) messages.push(withMarkedFlights(snapshot()));
    if (count % SNAPSHOT_EVERY === 0) messages.push(withMarkedFlights(aodb.schedule('DNLD')));
    if (count % MARKER_EVERY === 0) {
      const [id, flid] = [messages.length + 1, MARKED_FLIGHTS[markers.size % MARKED_FLIGHTS.length]];
      messages.push(flop(flid, delay(id)));
      markers.set(id, flid);
    }
  }
  return { messages, markers, nights: nightsOf((more) => withMarkedFlights(aodb.schedule('DNLD'), more)) };
}
