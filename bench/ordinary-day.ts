/** What a quiet airport costs: one message a second, and then none at all. */
import { strict as assert } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.js';
import { Model } from '../test/support/model.js';
import { percentiles, trickle } from './responses.js';
import { checkFinalState, figure, processorSeconds, type Rig, secondsOf, servicePid, withSite } from './rig.js';
import { mixed } from './workloads.js';

const SECONDS = 60;

/** A process that has run all day has compiled its code. These messages come one at a time, to the same end. */
const WARM_UP = { messages: 1500, perSecond: 25 };

/** When the work stops, V8 shrinks the heap, once. By then it has. */
const SETTLING_MS = 130_000;

async function percentOfCore(pid: number, work: () => Promise<unknown>): Promise<number> {
  const before = processorSeconds(pid);
  const seconds = await secondsOf(work);

  return (100 * (processorSeconds(pid) - before)) / seconds;
}

function costsOf(rig: Rig, cli: string | undefined) {
  const { snapshot, backlog } = mixed(WARM_UP.messages + SECONDS);

  return withSite(rig, async (site) => {
    if (cli) site.processes.program = [cli];
    await site.run('start');
    await site.deliver(snapshot);
    const msg = await site.topics.follow('msg');
    await trickle(site, backlog.slice(0, WARM_UP.messages), WARM_UP.perSecond);
    await sleep(2000);

    const sentAt = new Map<number, number>();
    const busy = await percentOfCore(servicePid(site), () => trickle(site, backlog.slice(WARM_UP.messages), 1, sentAt));
    await sleep(SETTLING_MS);
    const idle = await percentOfCore(servicePid(site), () => sleep(SECONDS * 1000));

    await site.mailbox.settle();
    await checkFinalState(site, await Model.after([snapshot, ...backlog]));

    const heard = () => msg.filter(({ value }) => sentAt.has(value.mailboxId));
    await eventually(() => assert.ok(heard().length > SECONDS / 2));

    return { idle, busy, times: heard().map(({ value, heardAt }) => heardAt - sentAt.get(value.mailboxId)!) };
  });
}

/** The two builds run at the same moment, so that a busy machine slows both alike. */
export async function ordinaryDay(rig: Rig): Promise<void> {
  const [own, earlier] = await Promise.all([costsOf(rig, undefined), rig.earlierCli && costsOf(rig, rig.earlierCli)]);

  for (const [name, part] of [
    ['An idle service', 'idle'],
    ['At one message a second', 'busy'],
  ] as const) {
    const beside =
      earlier && `; the earlier build ${figure(earlier[part])}%, so ${figure(own[part] / earlier[part])} times`;
    rig.report(name, `${figure(own[part])}% of one core${beside ?? ''}`);
  }
  rig.report('Mailbox to Kafka consumer, at that pace', percentiles(own.times));
  if (earlier) rig.report('The same for the earlier build', percentiles(earlier.times));
}
