import { Argument, Command } from 'commander';
import { holdView } from '../../http/routes/hold.js';
import { HOLD_DECISIONS, type HoldDecision } from '../../operations/hold.js';
import { operatorOf, printTable, type Result, task } from '../task.js';
import { print, printable, wholeNumber } from '../terminal.js';
import type { App } from '../wiring.js';

async function list(app: App): Promise<Result> {
  const hold = await holdView(app);
  const { snapshot, flights, swapLacks } = hold;

  const show = (): void => {
    if (swapLacks) {
      print(
        `Going live is held. Redis has ${swapLacks.length} flights that we lack: ${printable(swapLacks.join(' '))}`,
      );
      return print('To go live without them: msgexchange held confirm');
    }
    if (!snapshot) return print('No snapshot is held.');

    printTable(['FLID', 'Flight', 'MVIN', 'Scheduled'], flights, ({ FLID, FLNO, MVIN, scheduledAt }) => [
      FLID,
      FLNO,
      MVIN,
      scheduledAt,
    ]);
    print(`The latest snapshot lacked these ${flights.length} flights, and has not removed them.`);
    print(`To remove them: msgexchange held confirm --seq ${snapshot.seq}`);
    print(`To keep them:   msgexchange held discard --seq ${snapshot.seq}`);
  };
  return { json: hold, show };
}

async function decide(app: App, decision: HoldDecision, seq: number | undefined): Promise<Result> {
  const count = await operatorOf(app).decideHold(decision, seq);
  if (count === undefined) {
    throw new Error(
      seq === undefined ? 'no snapshot is held' : `the snapshot ${seq} is not held; run: msgexchange held`,
    );
  }

  return { json: { count }, show: () => print(`${decision === 'confirm' ? 'Removed' : 'Kept'} ${count} flights.`) };
}

export function heldCommand(): Command {
  const command = new Command('held')
    .description('list the flights that a short snapshot would remove, or confirm or discard their removal')
    .addArgument(new Argument('[decision]').choices(HOLD_DECISIONS))
    .option('--seq <number>', 'decide only if this is still the held snapshot', wholeNumber);

  return task<{ seq?: number }>(command, (app, { seq }, [word]) => {
    const decision = HOLD_DECISIONS.find((each) => each === word);

    return decision ? decide(app, decision, seq) : list(app);
  });
}
