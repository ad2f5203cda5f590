/** What waits for an operator's decision: a snapshot that lacks many flights, or a swap that would take many away. */

import { decideHold, type HoldDecision } from '../../operations/hold.js';
import { Refusal } from '../../rules/refusal.js';
import type { Services } from '../../runtime/services.js';
import { toSisTime } from '../../sis/time.js';
import { type Actor, recordAction } from '../../stores/postgres/actions.js';
import type { Db } from '../../stores/postgres/connection.js';
import { loadSite } from '../../stores/postgres/site.js';
import { loadHold } from '../../stores/postgres/snapshots.js';
import { changePhase } from './catch-up.js';
import { holdIdOf, isHeldAs } from './rules/transitions.js';
import { words } from './texts.js';

type HeldServices = Pick<Services, 'settings' | 'zone' | 'postgres' | 'flightCache' | 'signals'>;

export interface HeldView {
  snapshot: { id: number | null; seq: number; heldAt: Date } | null;
  flights: { FLID: string; FLNO: string; MVIN: string; scheduledAt: string }[];
  swapLacks: string[] | null;
  swap: string | null;
}

/** The hold that an operator has looked at: a snapshot's or the swap's. With neither, a decision is about whichever is open. */
export interface SeenHold {
  seq?: number;
  swap?: string;
}

export async function holdView({ postgres, zone }: HeldServices): Promise<HeldView> {
  const hold = await loadHold(postgres.db);
  const { swapLacks } = await loadSite(postgres.db);
  const swap = swapLacks && holdIdOf(swapLacks);
  if (!hold) return { snapshot: null, flights: [], swapLacks, swap };

  return {
    swapLacks,
    swap,
    snapshot: { id: hold.mailboxId, seq: hold.seq, heldAt: new Date(hold.heldAt) },
    flights: hold.flights.map((flight) => ({
      ...flight,
      scheduledAt: zone.isoOfSisTime(toSisTime(flight.scheduledAt)),
    })),
  };
}

async function decideSwap(tx: Db, actor: Actor, decision: HoldDecision, holdId?: string): Promise<number | undefined> {
  if (decision === 'discard') {
    throw new Refusal(
      'CONFLICT',
      words('a held swap can only be confirmed. To give it up, pause, stop the service and start the legacy system'),
    );
  }

  const { before } = await changePhase(tx, { is: 'confirm', holdId });
  if (!isHeldAs(before, holdId)) return undefined;

  const lacks = before.swapLacks ?? [];
  await recordAction(tx, actor, decision, words('the swap, without {0} flights: {1}', lacks.length, lacks.join(', ')));
  return lacks.length;
}

/** Returns how many flights were held. Undefined if nothing was, or if the hold is not the one that was seen. */
export async function decideHeld(
  services: HeldServices,
  actor: Actor,
  decision: HoldDecision,
  { seq, swap }: SeenHold,
): Promise<number | undefined> {
  const { postgres, settings, signals } = services;

  const decide = async (tx: Db): Promise<number | undefined> => {
    const isAboutSwap = swap !== undefined || (seq === undefined && (await loadSite(tx)).swapLacks !== null);

    return isAboutSwap ? decideSwap(tx, actor, decision, swap) : decideHold(services, tx, { actor, decision, seq });
  };
  const count = await postgres.transaction(decide, { limitMs: settings.MESSAGE_TIME_LIMIT_MS });

  signals.send('commit');
  return count;
}
