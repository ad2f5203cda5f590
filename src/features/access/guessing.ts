/** What one web process does about wrong passwords: it slows their senders, and records them within a bound. */

import { LRUCache } from 'lru-cache';
import { HttpError } from '../../http/errors.js';
import { type Actor, logAction, noteAction, ownActor } from '../../stores/postgres/actions.js';
import type { Words } from '../../texts/words.js';
import { namedActor } from './actors.js';
import type { AccessServices } from './index.js';
import { RecentGuesses } from './rules/guesses.js';
import { digestOf } from './secrets.js';
import { words } from './texts.js';

const GUESSES_FROM_ONE_ADDRESS = 10;

/** At `ADMIN_PASSWORD`, from all the addresses that have never had it right. */
const GUESSES_FROM_STRANGERS = 30;

const RECORDED_IN_AN_HOUR = 100;
const HOUR_MS = 3_600_000;

export const WRONG_PASSWORD = words('the name or the password is wrong');

export function refuseFor(waitMs: number): void {
  const seconds = Math.ceil(waitMs / 1000);
  if (seconds === 0) return;

  throw new HttpError('TOO_MANY_ATTEMPTS', words('too many failed sign-ins; try again in {0} s', seconds), seconds);
}

export class Guessing {
  readonly byAddress = new RecentGuesses(GUESSES_FROM_ONE_ADDRESS);
  readonly #byStrangers = new RecentGuesses(GUESSES_FROM_STRANGERS);
  readonly #hadAdminPassword = new LRUCache<string, true>({ max: 1000 });
  #failuresThisHour = 0;
  #hourEnding: NodeJS.Timeout | undefined;

  constructor(private readonly services: AccessServices) {}

  /**
   * Counts a try at `ADMIN_PASSWORD`, and returns `isRight`. While a caller is barred, the right password is refused
   * too. Otherwise a guesser would still learn which it is.
   */
  tryAdminPassword(address: string, offered: string, isRight: boolean): boolean {
    const isStranger = !this.#hadAdminPassword.get(address);
    if (isStranger) refuseFor(this.#byStrangers.waitMs('all'));

    if (isRight) this.#hadAdminPassword.set(address, true);
    else if (isStranger) this.#byStrangers.note('all', digestOf(offered));
    return isRight;
  }

  /**
   * The same for HTTP Basic or a signed cookie, which come with every call. The same wrong one again is no new guess,
   * so a script with an old password does not bar its neighbours.
   */
  async tryAdminHeader(address: string, offered: string, isRight: boolean): Promise<boolean> {
    refuseFor(this.byAddress.waitMs(address));
    if (this.tryAdminPassword(address, offered, isRight)) return true;

    if (this.byAddress.note(address, digestOf(offered))) {
      await this.recordFailure(namedActor(this.services.log, 'ADMIN_PASSWORD', address), WRONG_PASSWORD);
    }
    return false;
  }

  /** Each failure is a log line. Actions has the first of each hour, and then the number of the rest. */
  async recordFailure(actor: Actor, why: Words): Promise<void> {
    this.#hourEnding ??= setTimeout(() => void this.endHour(), HOUR_MS).unref();
    this.#failuresThisHour += 1;

    if (this.#failuresThisHour > RECORDED_IN_AN_HOUR) logAction({ actor, action: 'failed sign-in', what: why });
    else await noteAction(this.services.postgres.db, actor, 'failed sign-in', why);
  }

  async endHour(): Promise<void> {
    const { postgres, log } = this.services;
    const unlisted = this.#failuresThisHour - RECORDED_IN_AN_HOUR;

    clearTimeout(this.#hourEnding);
    this.#hourEnding = undefined;
    this.#failuresThisHour = 0;
    if (unlisted <= 0) return;

    const what = words('{0} more within an hour, which only the log lists', unlisted);
    await noteAction(postgres.db, ownActor(log, words('anonymous')), 'failed sign-in', what);
  }
}
