/** Drives the screens, in the poller that leads. */
import { Loop, type Stoppable } from '../../../runtime/loop.js';
import { shared } from '../../../stores/shared-runs.js';
import type { ScreenServices } from '../index.js';
import type { Broker } from '../stores/broker.js';
import type { Fence } from './shows.js';
import { type Step, Term } from './term.js';

const PAUSE_MS = 1000;

interface DriverRights {
  /** Whether this poller leads, and may publish. */
  isActive(): boolean;
  fence: Fence;
}

export class ScreenDriver implements Stoppable {
  readonly #loops: Record<Step | 'lead' | 'listen' | 'retry', Loop>;
  readonly #lead: () => Promise<void> = shared(() => this.#keepTerm());
  #term: Term | undefined;
  #endings = 0;

  constructor(
    private readonly services: ScreenServices,
    private readonly broker: Broker,
    private readonly leadership: DriverRights,
  ) {
    const { liveFlights, signals, log } = services;

    const inTerm = (what: string, pauseMs: number, step: (term: Term) => Promise<boolean | void>): Loop =>
      new Loop(what, log, pauseMs, async () => this.#term && leadership.isActive() && step(this.#term));

    this.#loops = {
      lead: new Loop('the reading of the register of screens', log, PAUSE_MS, () => this.#lead()),
      listen: inTerm('the listening to screens', PAUSE_MS, (term) => term.keepListening()),
      store: inTerm("the storing of screens' reports", PAUSE_MS, (term) => term.storeReports()),
      issue: inTerm('the issuing of shows', PAUSE_MS, (term) => term.shows.issue()),
      send: inTerm('the sending of commands', PAUSE_MS, (term) => term.send()),
      retry: inTerm('the check for stale screens', 3 * PAUSE_MS, (term) => term.lookAfterStale()),
    };

    liveFlights.onChange((changes) => this.#term?.views.note(changes));
    signals.listen('screens', () => this.#loops.lead.wake());
  }

  /** For when the lead or the database may have changed hands, however briefly. */
  restart(): void {
    this.#endTerm();
    this.#loops.lead.wake();
  }

  /** Resolves once every screen has a command for the flights that Redis shows now. */
  async showChanges(): Promise<void> {
    if (!this.#term) await this.#lead();

    await this.#term?.shows.issue();
  }

  async stop(): Promise<void> {
    this.#endTerm();
    await Promise.all(Object.values(this.#loops).map((loop) => loop.stop()));
  }

  #endTerm(): void {
    this.#term?.end();
    this.#term = undefined;
    this.#endings += 1;
  }

  async #keepTerm(): Promise<void> {
    if (!this.leadership.isActive()) return this.#endTerm();
    if (this.#term) return this.#term.readChanges();

    const term = new Term(this.services, this.broker, this.leadership.fence, (step) => this.#loops[step].wake());
    const endings = this.#endings;
    await term.readChanges();
    if (this.#endings !== endings) return;

    this.#term = term;
    this.#loops.listen.wake();
  }
}
