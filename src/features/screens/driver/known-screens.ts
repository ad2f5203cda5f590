/** The leading poller's copy of the register, and who is online. It writes the latter to Redis, for other processes. */
import pLimit from 'p-limit';
import type { ScreenServices } from '../index.js';
import { afterStatus, isOnline, isReachable, type Presence } from '../rules/presence.js';
import type { Content, Report } from '../rules/protocol.js';
import { ScreenViews } from '../rules/screen.js';
import { lookAtScreens, type ScreensLook } from '../stores/commands.js';
import { allScreens, changeScreens, registerScreens, type ScreenRow } from '../stores/register.js';

const MEND_EVERY_MS = 3000;

interface KnownScreen extends ScreenRow {
  /** The content of the last `show` that we issued to it. Without one, it is due a show whatever its view holds. */
  issued?: Content;
}

export class KnownScreens {
  readonly views: ScreenViews;
  #screens = new Map<string, KnownScreen>();

  /** Every registered screen that has ever connected has one. */
  readonly #presences = new Map<string, Presence>();

  /** A reading of the register must not overlap a registration, or it would take the new screen for one that has gone. */
  readonly #inTurn = pLimit(1);
  #fingerprint: string | undefined;
  #clockLead = 0;
  #mendAt = 0;

  constructor(private readonly services: ScreenServices) {
    this.views = new ScreenViews(services.liveFlights, services.zone.name);
  }

  get isLoaded(): boolean {
    return this.#fingerprint !== undefined;
  }

  /** By PostgreSQL's clock. */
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

  /** The screens that have not been issued what their views hold now. */
  missingShows(): { screen: KnownScreen; content: Content }[] {
    const missing = [];

    for (const screen of this.#screens.values()) {
      const content = this.views.contentOf(screen.deviceNo);
      if (content && content !== screen.issued) missing.push({ screen, content });
    }
    return missing;
  }

  showAgain(deviceNos: readonly string[]): void {
    for (const deviceNo of deviceNos) delete this.#screens.get(deviceNo)?.issued;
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
      const deviceNos = [...new Set(statuses.map(({ deviceNo }) => deviceNo))];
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

  /** For a new connection to the broker. Returns the screens that may be online. */
  noteGap(): string[] {
    for (const presence of this.#presences.values()) presence.mayHaveMissed = true;

    return [...this.#presences.keys()].filter((deviceNo) => this.isReachable(deviceNo));
  }

  save(deviceNos: readonly string[]): Promise<void> {
    const known = deviceNos.filter((deviceNo) => this.has(deviceNo));
    const presences = new Map(known.map((deviceNo) => [deviceNo, JSON.stringify(this.#presences.get(deviceNo))]));

    return this.services.screenStates.save('presence', presences);
  }

  /** Redis may have lost or refused writes, or gone back to an old copy, and it still lists pruned screens. */
  async mendRedis(): Promise<void> {
    const { screenStates } = this.services;
    if (performance.now() < this.#mendAt) return;

    const stored = await screenStates.presences().finally(() => (this.#mendAt = performance.now() + MEND_EVERY_MS));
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
    this.views.setScreens(rows);
  }
}
