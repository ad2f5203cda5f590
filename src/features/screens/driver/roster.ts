/** The leading poller's copy of the register, and of who is online. It writes the latter through to Redis. */
import pLimit from 'p-limit';
import type { Db } from '../../../stores/postgres/connection.js';
import type { ScreenServices } from '../index.js';
import { afterStatus, isOnline, isReachable, type Presence } from '../rules/presence.js';
import type { Report } from '../rules/reports.js';
import { allScreens, changeScreens, registerScreens, registerState, type ScreenRow } from '../stores/register.js';

export class Roster {
  screens: ReadonlyMap<string, ScreenRow> = new Map();

  /** Every registered screen that has ever connected has one. */
  readonly #presences = new Map<string, Presence>();
  readonly #unsaved = new Set<string>();

  /** A reading of the register must not overlap a registration, or it would take the new screen for one that has gone. */
  readonly #inTurn = pLimit(1);
  #fingerprint: string | undefined;
  #clockLead = 0;

  constructor(private readonly services: ScreenServices) {}

  get #now(): number {
    return Math.round(performance.now() + this.#clockLead);
  }

  has(deviceNo: string): boolean {
    return this.#presences.has(deviceNo);
  }

  isOnline(deviceNo: string): boolean {
    return isOnline(this.#presences.get(deviceNo), this.#now, this.services.settings.SCREEN_OFFLINE_MS);
  }

  isReachable(deviceNo: string): boolean {
    return isReachable(this.#presences.get(deviceNo), this.#now, this.services.settings.SCREEN_OFFLINE_MS);
  }

  /** Returns the screens that have been assigned, newly or again. Undefined if the register is as it was. */
  refresh(): Promise<string[] | undefined> {
    const { db } = this.services.postgres;

    return this.#inTurn(async () => {
      const { fingerprint, now } = await registerState(db);
      this.#clockLead = now - performance.now();
      if (fingerprint === this.#fingerprint) return undefined;

      const rows = await allScreens(db);
      if (this.#fingerprint === undefined) await this.#loadPresences(rows);

      this.#fingerprint = fingerprint;
      return this.#replace(rows);
    });
  }

  /** Registers the screens that are new, as far as there is room. Returns the statuses that count, and who came online. */
  noteStatuses(statuses: readonly Report<'status'>[]): Promise<{ taken: Report[]; cameOnline: string[] }> {
    const { postgres, settings } = this.services;

    return this.#inTurn(async () => {
      const unknown = [...new Set(statuses.map(({ deviceNo }) => deviceNo))].filter(
        (deviceNo) => !this.has(deviceNo) || this.screens.get(deviceNo)?.isRetired,
      );
      const registering = (tx: Db): Promise<string[]> => registerScreens(tx, unknown, settings.SCREEN_MAX_UNASSIGNED);
      const registered = new Set(unknown.length > 0 ? await changeScreens(postgres, registering) : []);
      const [taken, cameOnline]: [Report[], string[]] = [[], []];

      for (const status of statuses.filter(({ deviceNo }) => this.has(deviceNo) || registered.has(deviceNo))) {
        const after = afterStatus(this.#presences.get(status.deviceNo), status, this.#now, settings.SCREEN_OFFLINE_MS);
        if (!after) continue;

        this.#set(status.deviceNo, after.presence);
        taken.push(status);
        if (after.cameOnline) cameOnline.push(status.deviceNo);
      }
      return { taken, cameOnline };
    });
  }

  /** An ack ends a silence too, but only a status brings a screen online. */
  noteAck(deviceNo: string): void {
    const known = this.#presences.get(deviceNo);

    if (known && this.isReachable(deviceNo)) this.#set(deviceNo, { ...known, isConnected: true, heardAt: this.#now });
  }

  /** For a new connection to the broker. Returns the screens that may be online. */
  noteGap(): string[] {
    for (const presence of this.#presences.values()) presence.mayHaveMissed = true;

    return [...this.#presences.keys()].filter((deviceNo) => this.isReachable(deviceNo));
  }

  async save(): Promise<void> {
    const deviceNos = [...this.#unsaved].filter((deviceNo) => this.has(deviceNo));
    this.#unsaved.clear();

    const presence = new Map(deviceNos.map((deviceNo) => [deviceNo, JSON.stringify(this.#presences.get(deviceNo))]));
    await this.services.screenStates.save({ presence });
  }

  /** Redis may have lost or refused writes, or gone back to an old copy, and it still lists pruned screens. */
  async mendRedis(): Promise<void> {
    const { screenStates } = this.services;
    const stored = await screenStates.presences();

    for (const [deviceNo, { heardAt }] of this.#presences) {
      if (stored.get(deviceNo)?.heardAt !== heardAt) this.#unsaved.add(deviceNo);
    }
    await screenStates.forget([...stored.keys()].filter((deviceNo) => !this.has(deviceNo)));
    await this.save();
  }

  async #loadPresences(rows: readonly ScreenRow[]): Promise<void> {
    const stored = await this.services.screenStates.presences();

    for (const { deviceNo } of rows.filter(({ hasConnected }) => hasConnected)) {
      this.#set(deviceNo, stored.get(deviceNo) ?? { isConnected: 'assumed', session: null, heardAt: this.#now });
    }
  }

  #set(deviceNo: string, presence: Presence): void {
    this.#presences.set(deviceNo, presence);
    this.#unsaved.add(deviceNo);
  }

  #replace(rows: readonly ScreenRow[]): string[] {
    const before = this.screens;
    this.screens = new Map(rows.map((row) => [row.deviceNo, row]));

    const assigned = rows.filter(
      ({ deviceNo, view, changedAt }) => view && changedAt.getTime() !== before.get(deviceNo)?.changedAt.getTime(),
    );

    for (const deviceNo of this.#presences.keys()) {
      if (!this.screens.get(deviceNo)?.hasConnected) this.#presences.delete(deviceNo);
    }
    return assigned.map(({ deviceNo }) => deviceNo);
  }
}
