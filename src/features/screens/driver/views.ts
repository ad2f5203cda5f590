/** What each screen should show. Screens with the same view share the work, and one content. */
import { randomUUID } from 'node:crypto';
import type { LiveChange, LiveFlight, LiveFlights } from '../../displays/live-flights.js';
import { testOf, type ViewTest } from '../../displays/rules/view.js';
import { type Content, type ScreenView, withDefaults } from '../rules/screen.js';

interface SharedView {
  includes: ViewTest;
  limit: number;
  deviceNos: string[];
  flights: readonly LiveFlight[];
  /** Undefined until it is first worked out. */
  content?: Content;
  mayHaveChanged: boolean;
}

const haveSameRows = (a: readonly LiveFlight[], b: readonly LiveFlight[]): boolean =>
  a.length === b.length && a.every((flight, at) => b[at]?.rowJson.equals(flight.rowJson));

function firstIn(all: readonly LiveFlight[], { includes, limit }: SharedView): LiveFlight[] {
  const flights: LiveFlight[] = [];

  for (const flight of all) if (includes(flight) && flights.push(flight) === limit) break;
  return flights;
}

export class ScreenViews {
  #byKey = new Map<string, SharedView>();
  readonly #byScreen = new Map<string, SharedView>();

  constructor(
    private readonly liveFlights: LiveFlights,
    private readonly zone: string,
  ) {}

  /** As of the last `update`. */
  contentOf(deviceNo: string): Content | undefined {
    return this.#byScreen.get(deviceNo)?.content;
  }

  setScreens(screens: Iterable<{ deviceNo: string; view: ScreenView | null }>): void {
    const before = this.#byKey;
    this.#byKey = new Map();
    this.#byScreen.clear();

    for (const { deviceNo, view } of screens) {
      if (!view) continue;

      const key = JSON.stringify(view);
      const shared = this.#byKey.get(key) ?? { ...(before.get(key) ?? this.#newView(view)), deviceNos: [] };
      shared.deviceNos.push(deviceNo);
      this.#byKey.set(key, shared);
      this.#byScreen.set(deviceNo, shared);
    }
  }

  note(changes: readonly LiveChange[]): void {
    const flights = changes.flatMap(({ before, after }) => [before, after]).filter((each) => each !== undefined);

    for (const view of this.#byKey.values()) view.mayHaveChanged ||= flights.some(view.includes);
  }

  /** Returns the screens whose content is new. */
  update(): string[] {
    return [...this.#byKey.values()].flatMap((view) =>
      view.mayHaveChanged && this.#update(view) ? view.deviceNos : [],
    );
  }

  #newView(given: ScreenView): SharedView {
    const view = withDefaults(given);

    return { includes: testOf(view, this.zone), limit: view.limit, deviceNos: [], flights: [], mayHaveChanged: true };
  }

  #update(view: SharedView): boolean {
    const flights = firstIn(this.liveFlights.all(), view);
    view.mayHaveChanged = false;
    if (view.content && haveSameRows(flights, view.flights)) return false;

    // A flight that is no longer live left with the version after its last.
    const versions = [...view.flights, ...flights].map(({ flid, row }): [string, number] => [
      flid,
      this.liveFlights.get(flid)?.row.version ?? row.version + 1,
    ]);

    view.flights = flights;
    view.content = {
      id: randomUUID(),
      body: { flights: flights.map(({ row }) => row) },
      versions: Object.fromEntries(versions),
    };
    return true;
  }
}
