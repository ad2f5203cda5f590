/** A screen's name and its view, and the flights that a view holds. Screens with the same view share that work. */
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { BoardView } from '../../../board-client/index.js';
import type { LiveChange, LiveFlight, LiveFlights } from '../../displays/live-flights.js';
import { shortText, testOf, VIEW_FIELDS, type ViewTest } from '../../displays/rules/view.js';
import { words } from '../texts.js';
import type { Content } from './protocol.js';

const DEFAULT_ROWS = 20;
const MOST_ROWS = 100;

/** It is one level of a topic and of a path, so it has none of their special characters. */
export const deviceNoSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,63}$/u,
    words('must be up to 64 letters, digits, dots, colons, dashes or underscores').encoded,
  );

const limit = z.coerce.number().int().min(1).max(MOST_ROWS).describe(`The most rows. The default is ${DEFAULT_ROWS}.`);

export const screenViewSchema = z.strictObject({ ...VIEW_FIELDS, limit }).partial();

export interface ScreenView extends BoardView {
  limit?: number;
}

export const assignmentSchema = z.strictObject({
  view: screenViewSchema.describe('`current` is true unless it is given'),
  group: shortText.nullish().describe('Such as a pier. Left out, it stays as it is.'),
});

export type Assignment = z.infer<typeof assignmentSchema> & { deviceNo: string };

interface SharedView {
  includes: ViewTest;
  limit: number;
  flights: readonly LiveFlight[];
  /** Undefined until it is first worked out. */
  content?: Content<'show'>;
  mayHaveChanged: boolean;
}

const haveSameRows = (a: readonly LiveFlight[], b: readonly LiveFlight[]): boolean =>
  a.length === b.length && a.every((flight, at) => b[at]?.rowJson.equals(flight.rowJson));

export class ScreenViews {
  #byKey = new Map<string, SharedView>();
  readonly #byScreen = new Map<string, SharedView>();

  constructor(
    private readonly liveFlights: LiveFlights,
    private readonly zone: string,
  ) {}

  setScreens(screens: readonly { deviceNo: string; view: ScreenView | null }[]): void {
    const before = this.#byKey;
    this.#byKey = new Map();
    this.#byScreen.clear();

    for (const { deviceNo, view } of screens) {
      if (!view) continue;

      const key = JSON.stringify(view);
      const shared = this.#byKey.get(key) ?? before.get(key) ?? this.#newView(view);
      this.#byKey.set(key, shared);
      this.#byScreen.set(deviceNo, shared);
    }
  }

  note(changes: readonly LiveChange[]): void {
    const flights = changes.flatMap(({ before, after }) => [before, after]).filter((each) => each !== undefined);

    for (const view of this.#byKey.values()) view.mayHaveChanged ||= flights.some(view.includes);
  }

  /** It is the same object until the rows change. Undefined for a screen that has no view. */
  contentOf(deviceNo: string): Content<'show'> | undefined {
    const view = this.#byScreen.get(deviceNo);
    if (view?.mayHaveChanged) this.#update(view);

    return view?.content;
  }

  #newView({ limit = DEFAULT_ROWS, ...filters }: ScreenView): SharedView {
    return { includes: testOf({ current: true, ...filters }, this.zone), limit, flights: [], mayHaveChanged: true };
  }

  #update(view: SharedView): void {
    const flights: LiveFlight[] = [];

    for (const flight of this.liveFlights.all()) {
      if (view.includes(flight)) flights.push(flight);
      if (flights.length === view.limit) break;
    }
    view.mayHaveChanged = false;
    if (view.content && haveSameRows(flights, view.flights)) return;

    // A flight that is no longer live left with the version after its last.
    const versions: Content['versions'] = {};
    for (const { flid, row } of [...view.flights, ...flights]) {
      versions[flid] = this.liveFlights.get(flid)?.row.version ?? row.version + 1;
    }
    view.flights = flights;
    view.content = { id: randomUUID(), body: { flights: flights.map(({ row }) => row) }, versions };
  }
}
