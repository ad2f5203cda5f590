/** A screen's name and its view, and the flights that a view holds. Screens with the same view share that work. */
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { BoardRow } from '../../../board-client/index.js';
import type { LiveChange, LiveFlights } from '../../displays/live-flights.js';
import { chooseRows, ViewFilter } from '../../displays/rules/choice.js';
import { rowLimit, shortText, VIEW_FIELDS } from '../../displays/rules/view.js';
import { words } from '../texts.js';
import type { Content } from './protocol.js';
import { ROW_LIMITS } from './row-limits.js';

/** It is one level of a topic and of a path, so it has none of their special characters. */
export const deviceNoSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,63}$/u,
    words('must be up to 64 letters, digits, dots, colons, dashes or underscores').encoded,
  );

const limit = rowLimit(ROW_LIMITS.most).describe(`The most rows. The default is ${ROW_LIMITS.usual}.`);

export const screenViewSchema = z.strictObject({ ...VIEW_FIELDS, limit }).partial();

export type ScreenView = z.infer<typeof screenViewSchema>;

export const assignmentSchema = z.strictObject({
  view: screenViewSchema.describe('`current` is true unless it is given'),
  group: shortText.nullish().describe('Such as a pier. Left out, it stays as it is.'),
});

export type Assignment = z.infer<typeof assignmentSchema> & { deviceNo: string };

export interface Show {
  content: Content<'show'>;
  /** The content as text, less what passengers cannot see. A screen needs a new command only when this changes. */
  visible: string;
}

interface SharedView {
  view: ScreenView;
  filter: ViewFilter;
  showsMoved: boolean;
  /** Undefined until it is first worked out. */
  show?: Show;
  mayHaveChanged: boolean;
}

/** A version rises with changes that no row shows, such as a passenger count. */
export const withoutVersions = (rows: readonly BoardRow[]): BoardRow[] => rows.map((row) => ({ ...row, version: 0 }));

/** A screen that does not point out moved flights is not sent their changes, so each view has two contents. */
type ViewPair = [withoutMoved: SharedView, withMoved: SharedView];

export class ScreenViews {
  #byKey = new Map<string, ViewPair>();
  readonly #byScreen = new Map<string, ViewPair>();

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
      const shared = this.#byKey.get(key) ?? before.get(key) ?? [this.#newView(view, false), this.#newView(view, true)];
      this.#byKey.set(key, shared);
      this.#byScreen.set(deviceNo, shared);
    }
  }

  /** True if they may have changed a show that has been worked out. */
  note(changes: readonly LiveChange[]): boolean {
    const affected = [...this.#byKey.values()].flat().filter(({ filter, show, mayHaveChanged }) => {
      const isShown = (flid: string): boolean => show?.content.body.flights.some((row) => row.flid === flid) === true;

      return !mayHaveChanged && changes.some((change) => filter.isAffectedBy(change, isShown(change.flid)));
    });

    for (const view of affected) view.mayHaveChanged = true;
    return affected.length > 0;
  }

  /** Undefined for a screen that has no view. */
  showOf(deviceNo: string, showsMoved = false): Show | undefined {
    const view = this.#byScreen.get(deviceNo)?.[showsMoved ? 1 : 0];
    if (view?.mayHaveChanged) this.#update(view);

    return view?.show;
  }

  #newView(view: ScreenView, showsMoved: boolean): SharedView {
    const filter = new ViewFilter({ current: true, limit: ROW_LIMITS.usual, ...view }, this.zone);

    return { view, filter, showsMoved, mayHaveChanged: true };
  }

  #update(shared: SharedView): void {
    const chosen = chooseRows(this.liveFlights.all(), shared.filter);
    const rows = chosen.flights.map(({ row }) => row);
    const highlights = shared.showsMoved ? chosen.highlights : { ...chosen.highlights, moved: [] };
    const visible = JSON.stringify([
      withoutVersions(rows),
      { ...highlights, moved: withoutVersions(highlights.moved) },
    ]);
    const before = shared.show;

    // A flight that is no longer live left with the version after its last.
    const versions: Content['versions'] = {};
    for (const { flid, version } of [...(before?.content.body.flights ?? []), ...rows]) {
      versions[flid] = this.liveFlights.get(flid)?.row.version ?? version + 1;
    }

    // Keeping the very same string spares thousands of screens a comparison of its characters.
    shared.show = {
      content: { id: randomUUID(), body: { flights: rows, view: shared.view, highlights }, versions },
      visible: visible === before?.visible ? before.visible : visible,
    };
    shared.mayHaveChanged = false;
  }
}
