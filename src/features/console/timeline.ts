/** One flight's timeline: each message, what it changed, and how far that change has come. */
import type { Changes, FlightState } from '../../rules/flight.js';
import { flightLane } from '../../rules/lanes.js';
import { kindOf } from '../../sis/kinds.js';
import type { LedgerRow } from '../../stores/postgres/message-search.js';
import { loadSite } from '../../stores/postgres/site.js';
import type { Confirmations } from '../feature.js';
import type { ConsoleServices } from './index.js';
import { carrierAfter, type Past } from './rules/timeline.js';
import { type Delivery, deliveriesOf, firstSeqAwaitingSchd } from './stores/deliveries.js';
import {
  type CodeshareChange,
  codeshareChanges,
  TIMELINE_LENGTH,
  type TrailRow,
  timelineMessages,
  trailOf,
} from './stores/timeline.js';

export interface Entry {
  /** Null for archiving. */
  message: LedgerRow | null;
  version: number | null;
  changes: Changes;
  /** A held snapshot lacked the flight. */
  wasSpared: boolean;
  /** The codeshares through which the message changed this flight's document. */
  codeshares: Omit<CodeshareChange, 'seq'>[];
  deliveries: Delivery[];
  /** For a snapshot's change to a published flight, which has no record on `msg`. */
  schd: 'waiting' | 'sent' | null;
  screens: Confirmations | null;
}

export interface Subject {
  flid: string;
  state: FlightState | undefined;
  codeshares: readonly string[];
  master: { flid: string; state: FlightState | undefined } | undefined;
}

const pastOf = (now: FlightState | undefined, steps: TrailRow[]): Past => ({
  now,
  steps,
  isWhole: steps.length < TIMELINE_LENGTH,
});

/** No message stands behind an archiving, so its version gives its place. */
function withArchivings(entries: Entry[], archivings: readonly Delivery[]): Entry[] {
  for (const delivery of archivings) {
    const nothing = { message: null, changes: {}, wasSpared: false, codeshares: [], schd: null, screens: null };
    const below = entries.findIndex(({ version }) => version !== null && version < (delivery.version ?? 0));

    entries.splice(below < 0 ? entries.length : below, 0, {
      ...nothing,
      version: delivery.version,
      deliveries: [delivery],
    });
  }
  return entries;
}

/** Newest first. A codeshare's changes reach Kafka and the screens under its master's key. */
export async function timelineOf(
  { postgres: { db }, installed }: ConsoleServices,
  { flid, state, codeshares, master }: Subject,
): Promise<Entry[]> {
  const trail = await trailOf(db, flid);
  const [past, mastersPast] = [pastOf(state, trail), master && pastOf(master.state, await trailOf(db, master.flid))];

  const own = await deliveriesOf(db, flid);
  const deliveries = [...own, ...(master ? await deliveriesOf(db, master.flid) : [])];
  const eventSeqs = own.flatMap(({ seq, change }) => (change === 'upsert' ? (seq ?? []) : []));
  const through = (await codeshareChanges(db, flid, codeshares, eventSeqs)).filter(
    ({ seq }) => eventSeqs.includes(seq) || carrierAfter(past, undefined, seq) === flid,
  );

  const confirmations = await installed.features
    .find((each) => each.confirmationsOf !== undefined)
    ?.confirmationsOf?.(master?.flid ?? flid);
  const firstAwaitingSchd = (await firstSeqAwaitingSchd(db, master?.flid ?? flid)) ?? Infinity;
  const { phase } = await loadSite(db);
  const seqs = [...trail, ...own, ...through].flatMap(({ seq }) => seq ?? []);

  const entries = (await timelineMessages(db, seqs, flightLane(flid))).map((message): Entry => {
    const { seq, type, subtype } = message;
    const step = trail.find((each) => each.seq === seq);
    const changedCodeshares = through.filter((each) => each.seq === seq).map(({ flid, number }) => ({ flid, number }));
    const hasChanged = Boolean(step?.version) || changedCodeshares.length > 0;

    const sent = deliveries.filter((each) => each.seq === seq && (each.key === flid || hasChanged));
    const version = step?.version ?? sent.find(({ key }) => key === flid)?.version ?? null;
    const shownVersion = master ? sent.find(({ key }) => key === master.flid)?.version : version;
    const isOnSchd =
      hasChanged && kindOf(type, subtype).is === 'snapshot' && carrierAfter(past, mastersPast, seq) !== undefined;

    return {
      message,
      version,
      changes: step?.changes ?? {},
      wasSpared: step?.spared === true,
      codeshares: changedCodeshares,
      deliveries: sent,
      schd: isOnSchd ? (seq >= firstAwaitingSchd || phase !== 'live' ? 'waiting' : 'sent') : null,
      screens: confirmations?.get(shownVersion ?? 0) ?? null,
    };
  });
  return withArchivings(
    entries,
    own.filter(({ seq }) => seq === null),
  );
}
