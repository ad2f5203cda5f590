/** The leading poller's copy of the register, and who is online. It writes the latter to Redis, for other processes. */
import pLimit from 'p-limit';
import type { LiveChange } from '../../displays/live-flights.js';
import type { ScreenServices } from '../index.js';
import { afterStatus, isOnline, isReachable, type Presence } from '../rules/presence.js';
import type { Report, Via } from '../rules/protocol.js';
import { ScreenViews, type Show } from '../rules/screen.js';
import { lookAtScreens, type ScreensLook } from '../stores/commands.js';
import { allScreens, changeScreens, registerScreens, type ScreenRow } from '../stores/register.js';

const MEND_EVERY_MS = { used: 3000, unused: 60_000 };

interface KnownScreen extends ScreenRow {
  /** What was visible of the last `show` that we issued to it. Without one, it is due a show whatever its view holds. */
  issued?: string;
}

export class KnownScreens {
  readonly #views: ScreenViews;
  #screens = new Map<string, KnownScreen>();

  /** Most changes concern no screen, and then thousands of them need not be looked through. */
  #mayLackShows = true;

  /** Every registered screen that has ever connected has one. */
  readonly #presences = new Map<string, Presence>();

  /** Since when each screen has been sent commands and confirmed none. */
  readonly #unconfirmedSince = new Map<string, number>();

  /** A reading of the register must not overlap a registration, or it would take the new screen for one that has gone. */
  readonly #inTurn = pLimit(1);
  #fingerprint: string | undefined;
  #clockLead = 0;
  #mendedAt = -Infinity;

  constructor(private readonly services: ScreenServices) {
    this.#views = new ScreenViews(services.liveFlights, services.zone.name);
  }

  get isLoaded(): boolean {
    return this.#fingerprint !== undefined;
  }

  /** By PostgreSQL's clock. */
  get #now(): number {
    return Math.round(performance.now() + this.#clockLead);
  }

  /** With no screen and no broker there is nobody to tell anything, so the driver does not even fetch the flights. */
  get isUnused(): boolean {
    return this.#screens.size === 0 && this.#presences.size === 0 && !this.services.settings.MQTT_URL;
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

  /** Where we do not know, it is the broker. A screen that speaks HTTP learns of that mistake, and tells us. */
  viaOf(deviceNo: string): Via {
    return this.services.settings.MQTT_URL ? (this.#presences.get(deviceNo)?.via ?? 'mqtt') : 'http';
  }

  reachableVia(via: Via): string[] {
    return [...this.#presences.keys()].filter((deviceNo) => this.viaOf(deviceNo) === via && this.isReachable(deviceNo));
  }

  /** The broker checks each screen's name, and a token does not. So a browser cannot take the name of one that is on. */
  isNameInUse({ deviceNo, via }: Report): boolean {
    return via === 'http' && this.viaOf(deviceNo) === 'mqtt' && this.isOnline(deviceNo);
  }

  awaitConfirmation(deviceNo: string): void {
    if (!this.#unconfirmedSince.has(deviceNo)) this.#unconfirmedSince.set(deviceNo, performance.now());
  }

  stopAwaiting(deviceNo: string): void {
    this.#unconfirmedSince.delete(deviceNo);
  }

  /** The screens that have confirmed nothing for this long. */
  awaitedFor(milliseconds: number): string[] {
    const limit = performance.now() - milliseconds;

    return [...this.#unconfirmedSince].filter(([, since]) => since < limit).map(([deviceNo]) => deviceNo);
  }

  /** The screens that have not been issued what their views hold now. */
  missingShows(): { screen: KnownScreen; show: Show }[] {
    const missing = [];
    if (!this.#mayLackShows) return [];

    for (const screen of this.#screens.values()) {
      const show = this.#views.showOf(screen.deviceNo, this.#presences.get(screen.deviceNo)?.showsMoved);
      if (show && show.visible !== screen.issued) missing.push({ screen, show });
    }
    this.#mayLackShows = missing.length > 0;
    return missing;
  }

  noteChanges(changes: readonly LiveChange[]): void {
    if (this.#views.note(changes)) this.#mayLackShows = true;
  }

  showAgain(deviceNos: readonly string[]): void {
    for (const deviceNo of deviceNos) delete this.#screens.get(deviceNo)?.issued;
    if (deviceNos.length > 0) this.#mayLackShows = true;
  }

  /** Takes one look at PostgreSQL, and reads the register again if it has changed. */
  async refresh(): Promise<ScreensLook> {
    const look = await lookAtScreens(this.services.postgres.db, this.services.settings.SCREEN_ACK_MS);
    this.#clockLead = look.now - performance.now();

    if (look.fingerprint !== this.#fingerprint) await this.#inTurn(() => this.#readRegister());
    this.#fingerprint = look.fingerprint;
    return look;
  }

  /** Registers the screens that are new, up to the limit. Returns the statuses that count, and who came online. */
  noteStatuses(statuses: readonly Report<'status'>[]): Promise<{ taken: Report[]; cameOnline: string[] }> {
    const { postgres, settings } = this.services;

    return this.#inTurn(async () => {
      // A will registers nobody, or a screen that is retired and then switched off would be back.
      const deviceNos = [...new Set(statuses.filter(({ value }) => value.online).map(({ deviceNo }) => deviceNo))];
      const unknown = deviceNos.filter((deviceNo) => !this.has(deviceNo) || this.#screens.get(deviceNo)?.isRetired);
      const taken: Report[] = [];
      const cameOnline: string[] = [];
      let registered = new Set<string>();

      if (unknown.length > 0) {
        registered = await changeScreens(postgres, (tx) => registerScreens(tx, unknown, settings));
      }
      for (const status of statuses.filter(({ deviceNo }) => this.has(deviceNo) || registered.has(deviceNo))) {
        const after = afterStatus(this.#presences.get(status.deviceNo), status, this.#now, settings.SCREEN_OFFLINE_MS);
        if (!after) continue;

        if (after.presence.showsMoved !== this.#presences.get(status.deviceNo)?.showsMoved) this.#mayLackShows = true;
        this.#presences.set(status.deviceNo, after.presence);
        taken.push(status);
        if (after.cameOnline) cameOnline.push(status.deviceNo);
      }
      return { taken, cameOnline };
    });
  }

  /** An ack ends a silence too, but only a status brings a screen online. */
  noteAck(deviceNo: string): void {
    const known = this.#presences.get(deviceNo);

    if (known && this.isReachable(deviceNo)) Object.assign(known, { isConnected: true, heardAt: this.#now });
  }

  /** For a new connection of a transport. */
  noteGap(via: Via): void {
    for (const [deviceNo, presence] of this.#presences) if (this.viaOf(deviceNo) === via) presence.mayHaveMissed = true;
  }

  save(deviceNos: readonly string[]): Promise<void> {
    const known = deviceNos.filter((deviceNo) => this.has(deviceNo));
    const presences = new Map(known.map((deviceNo) => [deviceNo, JSON.stringify(this.#presences.get(deviceNo))]));

    return this.services.screenStates.save('presence', presences);
  }

  /** Redis may have lost or refused writes, or gone back to an old copy, and it still lists pruned screens. */
  async mendRedis(): Promise<void> {
    const { screenStates } = this.services;
    const everyMs = MEND_EVERY_MS[this.isUnused ? 'unused' : 'used'];
    if (performance.now() < this.#mendedAt + everyMs) return;

    const stored = await screenStates.presences().finally(() => (this.#mendedAt = performance.now()));
    const wrong = [...this.#presences].filter(([deviceNo, { heardAt }]) => stored.get(deviceNo)?.heardAt !== heardAt);

    await this.save(wrong.map(([deviceNo]) => deviceNo));
    await screenStates.forget([...stored.keys()].filter((deviceNo) => !this.has(deviceNo)));
  }

  async #readRegister(): Promise<void> {
    const rows = await allScreens(this.services.postgres.db);
    const connected = new Set(rows.filter(({ hasConnected }) => hasConnected).map(({ deviceNo }) => deviceNo));

    if (!this.isLoaded) {
      const stored = await this.services.screenStates.presences();
      const assumed: Presence = { isConnected: 'assumed', session: null, heardAt: this.#now };
      for (const deviceNo of connected) this.#presences.set(deviceNo, stored.get(deviceNo) ?? { ...assumed });
    }
    for (const deviceNo of this.#presences.keys()) if (!connected.has(deviceNo)) this.#presences.delete(deviceNo);

    // A screen that was assigned again loses its `issued`, so it gets a show even if its view is the same.
    const before = this.#screens;
    this.#screens = new Map();

    for (const row of rows) {
      const known = before.get(row.deviceNo);
      this.#screens.set(row.deviceNo, known?.changedAt.getTime() === row.changedAt.getTime() ? known : row);
    }
    this.#views.setScreens(rows);
    this.#mayLackShows = true;
  }
}
