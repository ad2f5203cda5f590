import { Argument, Command, Option } from 'commander';
import { decideHeld, holdView, type SeenHold } from '../../features/going-live/held.js';
import { HOLD_DECISIONS, type HoldDecision } from '../../operations/hold.js';
import { commandActor, print, printable, printTable, type Result, wholeNumber } from '../../runtime/terminal.js';
import { task } from '../task.js';
import type { App } from '../wiring.js';

async function list(app: App): Promise<Result> {
  const hold = await holdView(app);
  const { snapshot, flights, swapLacks, swap } = hold;

  const show = (): void => {
    if (swapLacks) {
      print(
        `Going live is held. Redis has ${swapLacks.length} flights that we lack: ${printable(swapLacks.join(' '))}`,
      );
      return print(`To go live without them: msgexchange held confirm --swap ${swap}`);
    }
    if (!snapshot) return print('No snapshot is held.');

    const head = ['FLID', 'Flight', 'MVIN', 'Scheduled'];
    printTable(head, flights, (row) => [row.FLID, row.FLNO, row.MVIN, row.scheduledAt]);
    print(`The latest snapshot lacked these ${flights.length} flights, and has not removed them.`);
    print(`To remove them: msgexchange held confirm --seq ${snapshot.seq}`);
    print(`To keep them:   msgexchange held discard --seq ${snapshot.seq}`);
  };
  return { json: hold, show };
}

function whyNotDecided({ seq, swap }: SeenHold): string {
  if (swap !== undefined) return 'going live is no longer held for those flights; run: msgexchange held';

  return seq === undefined ? 'no snapshot is held' : `the snapshot ${seq} is not held; run: msgexchange held`;
}

async function decide(app: App, decision: HoldDecision, seen: SeenHold): Promise<Result> {
  const count = await decideHeld(app, commandActor(app.log), decision, seen);
  if (count === undefined) throw new Error(whyNotDecided(seen));

  return { json: { count }, show: () => print(`${decision === 'confirm' ? 'Removed' : 'Kept'} ${count} flights.`) };
}

export function heldCommand(): Command {
  const command = new Command('held')
    .description('list the flights that a short snapshot would remove, or confirm or discard their removal')
    .addArgument(new Argument('[decision]').choices(HOLD_DECISIONS))
    .option('--seq <number>', 'decide only if this is still the held snapshot', wholeNumber)
    .addOption(new Option('--swap <name>', 'decide only if going live is still held under this name').conflicts('seq'));

  return task<SeenHold>(command, (app, seen, [word]) => {
    const decision = HOLD_DECISIONS.find((each) => each === word);

    return decision ? decide(app, decision, seen) : list(app);
  });
}
