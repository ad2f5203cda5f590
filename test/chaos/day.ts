import { Aodb } from '../../src/sandbox/aodb/aodb.js';
import { flop, range, record } from '../support/sis.js';

const MARKED_FLIGHTS = range(8).map((number) => `M${number}`);
const MARKER_EVERY = 15;
const SNAPSHOT_EVERY = 900;

export interface Day {
  /** Message n gets the mailbox id n. */
  messages: string[];
  /**
   * By id: the flight to which that message adds a delay with the id as its code. Nothing takes such a delay away, so
   * any list of flights shows at a glance whether it includes the message.
   */
  markers: Map<number, string>;
}

const delay = (id: number) => `<DELY CODE="${id}"/>`;

/** The simulator's day, with snapshots all through it, and with markers. */
export function dayOf(seed: number, flights: number): Day {
  const aodb = new Aodb({ seed, flights, day: '2060-03-01' });
  const { messages, markers }: Day = { messages: [], markers: new Map() };

  const withMarkedFlights = (snapshot: string) => {
    const delaysOf = (flid: string) => [...markers].flatMap(([id, each]) => (each === flid ? delay(id) : []));
    const records = MARKED_FLIGHTS.map((flid) => record(flid, {}, delaysOf(flid).join('')));

    return snapshot.replace(
      /<RECS>(\d+)<\/RECS>/,
      (_, count) => `<RECS>${Number(count) + records.length}</RECS>${records.join('')}`,
    );
  };

  let count = 0;
  for (const xml of aodb.nextDay()) {
    messages.push(xml.includes('>DNLD<') ? withMarkedFlights(xml) : xml);
    count += 1;

    if (count % SNAPSHOT_EVERY === 0) messages.push(withMarkedFlights(aodb.schedule('DNLD')));
    if (count % MARKER_EVERY === 0) {
      const [id, flid] = [messages.length + 1, MARKED_FLIGHTS[markers.size % MARKED_FLIGHTS.length]];
      messages.push(flop(flid, delay(id)));
      markers.set(id, flid);
    }
  }
  return { messages, markers };
}
