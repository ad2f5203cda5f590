/** Checks a password and a code, and starts a session. Changing one's own account takes the same proof. */

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { busy, type ErrorCode, HttpError } from '../../http/errors.js';
import { type Actor, noteAction, recordAction } from '../../stores/postgres/actions.js';
import { type Db, databaseNow } from '../../stores/postgres/connection.js';
import { excerpt, type Words } from '../../texts/words.js';
import { anonymousActor, namedActor } from './actors.js';
import type { CredentialCache } from './credential-cache.js';
import { type Guessing, refuseFor, WRONG_PASSWORD } from './guessing.js';
import type { AccessServices } from './index.js';
import { isUsedUp, stepOfCode } from './rules/second-factor.js';
import { plain } from './rules/typed.js';
import { digestOf, hashPassword, isPassword, isSameSecret, newSessionKey } from './secrets.js';
import type { Sessions } from './sessions.js';
import { findAccount } from './stores/accounts.js';
import { countTry, forgetSubject, subjectOf } from './stores/failures.js';
import type { Account } from './stores/schema.js';
import { endSessionsOf, type OwnChange, startSession, updateIfUnchanged } from './stores/sessions.js';
import { words } from './texts.js';

const MOST_WAITING = 20;
const MOST_HELD_REFUSALS = 4000;
const HOLD_MS = 1000;

export interface Attempt {
  name: string;
  password: string;
  code?: string | null;
  /** They are changing their own account, and only prove again that it is theirs. */
  isSignedIn?: true;
  newPassword?: string;
  /** With a code of its own, which shows that the app has it. */
  newSecondFactor?: { secret: string; code: string };
}

/** A wrong name, password or code. `account` is unset for a name that has none, which may be a mistyped password. */
class WrongGuess extends HttpError {
  constructor(
    reason: Words,
    readonly account?: string,
  ) {
    super('UNAUTHORIZED', reason);
  }
}

const WRONG_CODE = words("the code is wrong. If the next is too, check the phone's clock");
const WRONG_NEW_CODE = words(
  "the code does not fit the key that is shown now. Scan it again, and check the phone's clock",
);

const namesAdmin = ({ name }: Attempt): boolean => name.toLowerCase() === 'admin';

const hasCode = (error: unknown, code: ErrorCode): boolean => error instanceof HttpError && error.code === code;

/** The step of the code, or null for an account that has no second factor. */
function stepProvedBy({ name, totpSecret, totpStep }: Account, code: Attempt['code'], now: number): number | null {
  if (!totpSecret) return null;
  if (!code) throw new WrongGuess(words('this account needs the code from its authenticator app'), name);

  const step = stepOfCode(totpSecret, code, now);
  if (step === null) throw new WrongGuess(WRONG_CODE, name);
  if (isUsedUp(step, totpStep)) throw new WrongGuess(words('this code has been used; wait for the next'), name);

  return step;
}

async function changeAskedBy({ newPassword, newSecondFactor }: Attempt, now: number): Promise<OwnChange> {
  const change: OwnChange = {};

  if (newSecondFactor) {
    change.totpSecret = newSecondFactor.secret;
    change.totpStep = stepOfCode(newSecondFactor.secret, newSecondFactor.code, now);
    if (change.totpStep === null) throw new HttpError('BAD_REQUEST', WRONG_NEW_CODE);
  }
  if (newPassword) change.password = await hashPassword(newPassword);

  return change;
}

async function recordOwnChange(tx: Db, actor: Actor, { password, totpSecret }: OwnChange): Promise<void> {
  const changes: Words[] = [];
  if (password) changes.push(words('own password changed'));
  if (totpSecret) changes.push(words('second factor enrolled'));

  await recordAction(tx, actor, 'change account', words('{0}: {1}', actor.name, changes));
}

export class SignIn {
  /** So a flood of sign-ins takes one connection to PostgreSQL, and the memory of one hash. */
  readonly #inTurn = pLimit(1);
  /** Tries from where no account last signed in join `#inTurn` one at a time, so that they cannot fill it. */
  readonly #fromStrangers = pLimit(1);
  readonly #underWay = new Map<string, Set<Attempt>>();
  #heldRefusals = 0;

  constructor(
    private readonly services: AccessServices,
    private readonly cache: CredentialCache,
    private readonly sessions: Sessions,
    private readonly guessing: Guessing,
  ) {}

  /** Returns the new session's key. */
  async attempt(attempt: Attempt, address: string): Promise<string> {
    try {
      return await this.#withinLimitOf(address, attempt);
    } catch (error) {
      if (error instanceof WrongGuess) {
        const { log } = this.services;
        const actor = error.account ? namedActor(log, error.account, address) : anonymousActor(log, address);
        const why = attempt.isSignedIn ? words('on changing their own account: {0}', error.words) : error.words;

        await this.guessing.recordFailure(actor, why);
      }
      if (hasCode(error, 'BUSY') || hasCode(error, 'TOO_MANY_ATTEMPTS')) await this.#holdRefusal();
      throw error;
    }
  }

  /** An address has no more tries under way than it has guesses left. */
  async #withinLimitOf(address: string, attempt: Attempt): Promise<string> {
    const { byAddress } = this.guessing;
    const underWay = this.#underWay.get(address) ?? new Set<Attempt>();

    refuseFor(byAddress.waitMs(address));
    if (underWay.size >= byAddress.left(address)) throw busy(words('sign-ins'));
    this.#underWay.set(address, underWay.add(attempt));

    try {
      return (await this.#checkAdminPassword(attempt, address)) ?? (await this.#queueFor(attempt, address));
    } catch (error) {
      // Under the name admin, any failure has told the caller that this is not `ADMIN_PASSWORD`.
      const isGuess = error instanceof WrongGuess || hasCode(error, 'TOO_MANY_ATTEMPTS') || namesAdmin(attempt);
      if (isGuess) byAddress.note(address, randomUUID());
      throw error;
    } finally {
      underWay.delete(attempt);
      if (underWay.size === 0) this.#underWay.delete(address);
    }
  }

  /** A flood that is refused at once asks again at once, on the thread that also applies the flights. */
  async #holdRefusal(): Promise<void> {
    if (this.#heldRefusals >= MOST_HELD_REFUSALS) return;

    this.#heldRefusals += 1;
    await sleep(HOLD_MS);
    this.#heldRefusals -= 1;
  }

  /** Undefined if the attempt may be an account's. One of those may be called admin too. */
  async #checkAdminPassword(attempt: Attempt, address: string): Promise<string | undefined> {
    const { settings, postgres, log } = this.services;
    if (!settings.ADMIN_PASSWORD || !namesAdmin(attempt) || attempt.isSignedIn) return undefined;

    const isRight = isSameSecret(attempt.password, plain(settings.ADMIN_PASSWORD));

    if (this.guessing.tryAdminPassword(address, attempt.password, isRight)) {
      await noteAction(postgres.db, namedActor(log, 'ADMIN_PASSWORD', address), 'sign in', words('with a password'));
      return this.sessions.newAdminKey();
    }

    await this.cache.refreshBriefly();
    if (this.cache.isReadable && this.cache.hasAccountCalledAdmin) return undefined;

    throw new WrongGuess(WRONG_PASSWORD, 'ADMIN_PASSWORD');
  }

  async #queueFor(attempt: Attempt, address: string): Promise<string> {
    this.#refuseDuringOutage();

    // People at their own desks go ahead of a flood. Each address has only a few tries at once.
    const isStranger = !this.cache.isUsualAddress(address);
    if (isStranger && this.#fromStrangers.pendingCount >= MOST_WAITING) throw busy(words('sign-ins'));

    const check = (): Promise<string> => this.#inTurn(() => this.#checkAccount(attempt, address));
    const key = await (isStranger ? this.#fromStrangers(check) : check());
    await this.cache.refreshBriefly();
    return key;
  }

  #refuseDuringOutage(): void {
    if (this.cache.isReadable) return;

    const advice = this.services.settings.ADMIN_PASSWORD
      ? words('PostgreSQL is unavailable, so only admin can sign in, with ADMIN_PASSWORD')
      : words('PostgreSQL is unavailable, so nobody can sign in until it is back');
    throw new HttpError('DATABASE_UNAVAILABLE', advice);
  }

  async #checkAccount(attempt: Attempt, address: string): Promise<string> {
    const { postgres, settings } = this.services;

    // An outage may have begun while this try waited for its turn.
    this.#refuseDuringOutage();

    const found = await findAccount(postgres.db, excerpt(attempt.name, Infinity));
    const subject = subjectOf(found?.name ?? attempt.name, found?.signedInFrom === address);
    refuseFor(await postgres.transaction((tx) => countTry(tx, subject)));

    const startedAt = performance.now();
    if (!(await isPassword(attempt.password, found?.password)) || !found) {
      // Resting as long again leaves at least half of a core to the flights.
      await sleep(performance.now() - startedAt);
      throw new WrongGuess(attempt.isSignedIn ? words('the present password is wrong') : WRONG_PASSWORD, found?.name);
    }

    const now = await databaseNow(postgres.db);
    const totpStep = stepProvedBy(found, attempt.code, now);
    await forgetSubject(postgres.db, subject);

    if (settings.REQUIRE_TOTP && !found.totpSecret && !attempt.newSecondFactor) {
      throw new HttpError('SECOND_FACTOR_MISSING', words('this site demands a second factor; enrol one to sign in'));
    }
    const proof = { totpStep, signedInAt: new Date(now), signedInFrom: address };
    return this.#start(attempt, found, { ...proof, ...(await changeAskedBy(attempt, now)) }, address);
  }

  /** A change ends the account's other sessions. */
  #start({ isSignedIn }: Attempt, found: Account, change: OwnChange, address: string): Promise<string> {
    const { postgres, settings, log } = this.services;
    const actor = namedActor(log, found.name, address);
    const key = newSessionKey();

    return postgres.transaction(async (tx) => {
      if (!(await updateIfUnchanged(tx, found, change))) {
        throw new WrongGuess(words('the account has changed just now; try again'), found.name);
      }
      if (change.password ?? change.totpSecret) {
        await endSessionsOf(tx, found.name);
        await recordOwnChange(tx, actor, change);
      }

      const how = words(change.totpStep === null ? 'with a password' : 'with a password and a code');
      await startSession(tx, found.name, digestOf(key), settings.SESSION_MS);
      if (!isSignedIn) await recordAction(tx, actor, 'sign in', how);
      return key;
    });
  }
}
