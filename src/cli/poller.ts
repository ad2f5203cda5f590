/**
 * The poller role: everything that one process at a time must do. The others stand by for its lease.
 *
 * The leader takes one look at PostgreSQL every second or two, and wakes the duties that the look calls for. So on an
 * idle site most duties ask nothing at all.
 */

import type { LeaderDuty, Leadership } from '../features/feature.js';
import { PlaceCheck } from '../features/going-live/place-check.js';
import type { Permissions } from '../features/going-live/rules/transitions.js';
import { Poll } from '../intake/poll.js';
import { SWEEP_PAUSE_MS, Sweep } from '../intake/sweep.js';
import { AsOf } from '../operations/as-of.js';
import { startNextReplays } from '../operations/operator.js';
import { forgetRemovedVersions } from '../operations/rebuild.js';
import { Heroku, Scaler } from '../operations/scaler.js';
import { Follower, type Output } from '../outputs/follower.js';
import { PROJECTION } from '../outputs/projection.js';
import { dropSettledFailures, recoverJobs } from '../queues/lost-jobs.js';
import { dailyRequestOf, RequestSender } from '../requests/sender.js';
import { Loop, type Stoppable, together } from '../runtime/loop.js';
import { logCommandActions } from '../stores/postgres/actions.js';
import { keepCursors } from '../stores/postgres/change-log.js';
import { repairSequences } from '../stores/postgres/health.js';
import { Lease } from '../stores/postgres/leases.js';
import { type Look, lookerOf } from '../stores/postgres/look.js';
import { scaled } from '../timers.js';
import type { Side } from './wiring.js';

const LOOK_MS = 1000;
const QUIET_LOOK_MS = scaled(2000);

/** For a duty that the look wakes: how long it rests if the look says nothing, or fails. */
const LONGEST_REST_MS = 10_000;

/** For the repair of what seldom breaks. */
const REPAIR_MS = scaled(15_000);

interface Duty {
  what: string;
  /** What this poller must be permitted, besides holding the lead. */
  needs?: keyof Permissions;
  restMs?: number | (() => number);
  isCalledFor?(look: Look): boolean;
  /** True when more is waiting. */
  run(look: Look | undefined): Promise<boolean | void>;
}

class Poller implements Stoppable {
  readonly #lease = new Lease('poller');
  readonly #leaseKeeping: Stoppable;
  readonly #takeLook: () => Promise<Look>;
  readonly #poll: Poll;
  readonly #sweep: Sweep;
  readonly #place: PlaceCheck;
  readonly #scaler: Scaler | undefined;
  readonly #loops: Map<Duty, Loop>;
  readonly #featureDuties: LeaderDuty[];
  readonly #placeDuty: Duty;
  /** Each output's duty, with the output that it stays behind. */
  readonly #outputDuties = new Map<Duty, string | undefined>();
  /** Undefined until this leader has looked. */
  #look: Look | undefined;

  constructor(
    private readonly side: Side,
    heroku: Heroku | undefined,
  ) {
    const { postgres, queues, signals, heartbeat, installed } = side;

    this.#takeLook = lookerOf(postgres.db, PROJECTION);
    this.#poll = new Poll(side, (jobs) => queues.add(jobs));
    this.#sweep = new Sweep(side, this.#poll);
    this.#place = new PlaceCheck(side, this.#sweep, () => this.#startAfresh());
    this.#scaler = heroku && new Scaler(side, heroku);

    this.#placeDuty = {
      what: 'the check of our place, and of the projection',
      restMs: () => this.#place.pauseMs(),
      isCalledFor: (look) => this.#place.isCalledFor(look),
      run: () => this.#place.runOnce(),
    };
    const duties: Duty[] = [
      { what: 'the look at PostgreSQL', restMs: () => this.#lookRestMs(), run: () => this.#lookAndWake() },
      this.#placeDuty,
      ...this.#readingDuties(),
      ...installed.outputs.filter(({ everyMs }) => !everyMs).map((output) => this.#outputDuty(output)),
      ...this.#requestDuties(),
      ...this.#upkeepDuties(),
    ];
    this.#loops = new Map(duties.map((duty) => [duty, this.#loopOf(duty)]));

    const leadership: Leadership = {
      mayPublish: () => this.#may('mayPublish'),
      isLeaderIn: (tx) => this.#lease.isHeldIn(tx),
    };
    this.#featureDuties = installed.features.flatMap((feature) => feature.lead?.(leadership) ?? []);

    // Only the projection is behind no other output.
    signals.listen('commit', () => this.#wakeOutputsBehind(undefined));
    this.#leaseKeeping = heartbeat.keep(this.#lease, () => this.#takeLead());
  }

  async stop(): Promise<void> {
    await together([...this.#loops.values(), ...this.#featureDuties]).stop();
    await this.#leaseKeeping.stop();
  }

  #may(needs: Duty['needs']): boolean {
    return this.#lease.held && (!needs || this.#place.permissions[needs]);
  }

  #loopOf(duty: Duty): Loop {
    const { what, needs, restMs = LONGEST_REST_MS } = duty;

    return new Loop(what, this.side.log, restMs, async () => this.#may(needs) && duty.run(this.#look));
  }

  #takeLead(): void {
    this.side.log.info('this poller leads');
    this.#place.restart();
    this.#scaler?.forget();
    this.#startAfresh();
  }

  /** The lead, or what we may do, has changed. So nothing that we remember counts. */
  #startAfresh(): void {
    this.#look = undefined;
    this.#poll.forget();
    for (const duty of this.#featureDuties) duty.restart();
    for (const loop of this.#loops.values()) loop.wake();
  }

  /** *As of* advances only at a look, so looks must come well within the age at which stale flights raise an alert. */
  #lookRestMs(): number {
    const quietMs = Math.min(QUIET_LOOK_MS, this.side.settings.ALERT_AFTER_MS / 5);

    return this.#poll.isQuiet && !this.#look?.hasReplaysAsked ? Math.max(LOOK_MS, quietMs) : LOOK_MS;
  }

  async #lookAndWake(): Promise<void> {
    const look = await this.#takeLook();
    this.#look = look;
    this.#poll.forgetUnlessAt(look.cursor);

    for (const [duty, loop] of this.#loops) if (duty.isCalledFor?.(look)) loop.wake();
  }

  #readingDuties(): Duty[] {
    const [poll, sweep] = [this.#poll, this.#sweep];
    const asOf = new AsOf(this.side, sweep, this.#takeLook, () => this.#loops.get(this.#placeDuty)?.wake());

    return [
      { what: 'the poll', needs: 'mayRead', restMs: () => poll.pauseMs(), run: () => poll.runOnce() },
      {
        what: 'the search for late rows, and as of',
        needs: 'mayRead',
        isCalledFor: () => true,
        run: async (look) => look && asOf.runOnce(look),
      },
      {
        what: 'the sweep of the mailbox',
        needs: 'mayRead',
        restMs: SWEEP_PAUSE_MS,
        run: async (look) => look && sweep.older(look),
      },
    ];
  }

  /** A commit wakes the output that is first in line, and each output wakes those behind it. The look covers lost signals. */
  #outputDuty(output: Output): Duty {
    const { name, behind } = output;
    const follower = new Follower(this.side, output, () => this.#wakeOutputsBehind(name));

    const duty: Duty = {
      what: `the output ${name}`,
      needs: 'mayPublish',
      isCalledFor: ({ outputsWithWork }) => outputsWithWork.includes(name),
      run: () => follower.runOnce(),
    };
    this.#outputDuties.set(duty, behind);
    return duty;
  }

  #wakeOutputsBehind(name: string | undefined): void {
    for (const [duty, behind] of this.#outputDuties) if (behind === name) this.#loops.get(duty)?.wake();
  }

  #requestDuties(): Duty[] {
    const { SHADOW, SCHEDULE_SYNC_AT } = this.side.settings;
    if (SHADOW) return [];

    const sender = new RequestSender(this.side);
    const sending: Duty = {
      what: 'the sending of requests',
      needs: 'mayAsk',
      restMs: () => (sender.hasOpenRequests ? 250 : LONGEST_REST_MS),
      isCalledFor: (look) => look.hasOpenRequests,
      run: () => sender.runOnce(),
    };
    if (!SCHEDULE_SYNC_AT) return [sending];

    const askIfDue = dailyRequestOf(this.side, SCHEDULE_SYNC_AT);
    return [
      sending,
      {
        what: 'the daily request for the schedule',
        isCalledFor: () => true,
        run: async (look) => look && askIfDue(look.now),
      },
    ];
  }

  #upkeepDuties(): Duty[] {
    const { side } = this;
    const { postgres, topics, queues, installed, settings } = side;
    const outputNames = installed.outputs.map(({ name }) => name);
    const scaler = this.#scaler;

    return [
      { what: "the check of the outputs' cursors", restMs: 60_000, run: () => keepCursors(postgres.db, outputNames) },
      { what: 'the creation of topics', restMs: 60_000, run: () => topics.createMissing() },
      {
        what: 'the pruning of the projection',
        needs: 'mayPublish',
        restMs: settings.PRUNE_INTERVAL_MS,
        run: () => forgetRemovedVersions(side),
      },
      {
        what: 'the start of replays',
        isCalledFor: (look) => look.hasReplaysAsked,
        run: () => startNextReplays(side, queues),
      },
      {
        what: 'the logging of what commands did',
        restMs: REPAIR_MS,
        run: () => logCommandActions(postgres.db, side.log),
      },
      {
        what: 'the recovery of jobs',
        restMs: scaled(3000),
        run: async (look) => look?.hasLongPending && recoverJobs(side, queues),
      },
      { what: 'the removal of settled jobs', restMs: REPAIR_MS, run: () => dropSettledFailures(side, queues) },
      { what: 'the recovery of sequences', restMs: REPAIR_MS, run: () => recoverSequences(side) },
      ...(scaler ? [{ what: 'the scaling of workers', restMs: 1000, run: () => scaler.runOnce() }] : []),
    ];
  }
}

async function recoverSequences({ postgres, log }: Side): Promise<void> {
  const sequences = await repairSequences(postgres.db);

  if (sequences.length > 0) log.warn({ sequences }, 'moved sequences on that were behind their tables');
}

export const startPoller = (side: Side, heroku: Heroku | undefined): Stoppable => new Poller(side, heroku);
