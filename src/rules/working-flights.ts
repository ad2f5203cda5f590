/** The flights that a group works on: their versions, their codeshares and their documents. */
import { textOf } from '../sis/tags.js';
import type { AirportZone } from '../sis/zone.js';
import type { Tombstone } from './archive.js';
import type { FlightDocument } from './contracts.js';
import { type Flight, type FlightState, isLive, isPublished, masterOf } from './flight.js';
import { type FlightVersion, NO_BODY } from './log-items.js';

/** A `FlightDocument` as JSON. Every copy of one version is the same text. */
export function documentJson(flight: Flight, codeshares: readonly Flight[], zone: AirportZone): string {
  const { content, version, operatingDay, provisional } = flight;

  const instantOf = (tag: string): string | null => {
    const time = textOf(content, tag);
    return time === undefined ? null : zone.isoOfSisTime(time);
  };

  const ownFields = {
    version,
    operatingDay,
    provisional,
    updatedAt: zone.isoOfInstant(flight.updatedAt),
    scheduledAt: instantOf('SODT'),
    estimatedAt: instantOf('ESTT'),
    actualAt: instantOf('ACTT'),
  } satisfies Partial<Record<keyof FlightDocument, unknown>>;

  // Joining the two texts is much quicker than merging the two objects.
  const fields = `${JSON.stringify(content).slice(1, -1)},${JSON.stringify(ownFields).slice(1, -1)}`;
  const inner = codeshares.map((codeshare) => documentJson(codeshare, [], zone));

  return `{${fields},"codeshares":[${inner.join()}]}`;
}

export interface FlightChange {
  before: Flight | undefined;
  after: Flight;
}

/** A working copy of some flights, each with all of its live codeshares. */
export class WorkingFlights {
  readonly #flights = new Map<string, Flight>();
  readonly #codeshares = new Map<string, Set<string>>();
  readonly #documents = new Map<Flight, Buffer>();
  readonly #tombstones: Map<string, Tombstone>;
  readonly #changed = new Map<string, FlightChange>();

  constructor(
    flights: readonly Flight[],
    tombstones: readonly Tombstone[],
    readonly zone: AirportZone,
    /** Every new version is above this. After a restore, displays may hold versions that we have lost. */
    private readonly versionFloor = 0,
  ) {
    for (const flight of flights) this.#put(flight);
    this.#tombstones = new Map(tombstones.map((tombstone) => [tombstone.flid, tombstone]));
  }

  get(flid: string): Flight | undefined {
    return this.#flights.get(flid);
  }

  tombstone(flid: string): Tombstone | undefined {
    return this.#tombstones.get(flid);
  }

  all(): Flight[] {
    return [...this.#flights.values()];
  }

  /** The document of a flight's current version. It is kept, since an event and the projection usually both want it. */
  json(flight: Flight): Buffer {
    const known = this.#documents.get(flight);
    if (known) return known;

    const flids = isPublished(flight) ? [...(this.#codeshares.get(flight.flid) ?? [])].sort() : [];
    const codeshares = flids.flatMap((flid) => this.#flights.get(flid) ?? []);
    const json = Buffer.from(documentJson(flight, codeshares, this.zone));

    this.#documents.set(flight, json);
    return json;
  }

  document(flight: Flight): FlightDocument {
    return JSON.parse(this.json(flight).toString()) as FlightDocument;
  }

  /** What the projection should hold for a flight. */
  latest(flid: string): FlightVersion {
    const flight = this.get(flid);
    const body = flight && isPublished(flight) ? this.json(flight) : NO_BODY;

    return { key: flid, version: this.#versionOf(flid), body };
  }

  /** Makes one new version of each flight that a message changed, and of each published master that it touched. */
  advance(states: ReadonlyMap<string, FlightState>, now: number): FlightChange[] {
    const changes = [...states].map(([flid, state]) => this.#advanceOne(flid, state, now));
    const masters = new Set(changes.flatMap(({ before, after }) => [before, after].filter(isLive).map(masterOf)));

    for (const flid of masters) {
      const master = flid === undefined || states.has(flid) ? undefined : this.get(flid);
      if (master && isPublished(master)) changes.push(this.#advanceOne(master.flid, master, now));
    }
    return changes;
  }

  /** Each flight that has a new version: as it was loaded, and as it is now. */
  changed(): FlightChange[] {
    return [...this.#changed.values()];
  }

  nextVersion(flid: string): number {
    return Math.max(this.#versionOf(flid), this.versionFloor) + 1;
  }

  #versionOf(flid: string): number {
    return (this.get(flid) ?? this.tombstone(flid))?.version ?? 0;
  }

  #advanceOne(flid: string, state: FlightState, now: number): FlightChange {
    const before = this.get(flid);
    const { content, operatingDay, provisional, removedReason } = state;
    const version = this.nextVersion(flid);
    const after: Flight = { content, operatingDay, provisional, removedReason, flid, version, updatedAt: now };

    this.#put(after);
    const earlier = this.#changed.get(flid);
    this.#changed.set(flid, { before: earlier ? earlier.before : before, after });
    return { before, after };
  }

  #put(flight: Flight): void {
    const oldMaster = masterOf(this.get(flight.flid));
    const master = masterOf(flight);

    if (oldMaster !== undefined) this.#codeshares.get(oldMaster)?.delete(flight.flid);
    if (master !== undefined && isLive(flight)) {
      this.#codeshares.set(master, (this.#codeshares.get(master) ?? new Set<string>()).add(flight.flid));
    }
    this.#flights.set(flight.flid, flight);
  }
}
