import type { Words } from '../texts/words.js';
import type { AlertKind } from './alerts.js';

/** One reason for an alert. All the causes of one kind make one alert, which is open while any of them stands. */
interface AlertCause {
  kind: AlertKind;
  /** The flight, category or request concerned; empty when there is only ever one. */
  subject: string;
  detail: Words;
  /** The same work cleared it again. It is kept, so that it is still announced. */
  cleared: boolean;
}

/** The causes that some work raised and cleared. */
export class AlertChanges {
  readonly #raised = new Map<string, AlertCause>();
  readonly cleared: Pick<AlertCause, 'kind' | 'subject'>[] = [];
  readonly clearedKinds = new Set<AlertKind>();

  raise(kind: AlertKind, subject: string, detail: Words): this {
    this.#raised.set(`${kind} ${subject}`, { kind, subject, detail, cleared: false });
    return this;
  }

  clear(kind: AlertKind, subject: string): this {
    const own = this.#raised.get(`${kind} ${subject}`);
    if (own) own.cleared = true;

    this.cleared.push({ kind, subject });
    return this;
  }

  clearAll(...kinds: AlertKind[]): this {
    for (const kind of kinds) this.clearedKinds.add(kind);
    for (const cause of this.#raised.values()) cause.cleared ||= kinds.includes(cause.kind);
    return this;
  }

  raised(): AlertCause[] {
    return [...this.#raised.values()];
  }
}
