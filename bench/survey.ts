/** `msgexchange survey`, unpaced, over a mailbox that the simulator has filled. */
import { strict as assert } from 'node:assert';
import { Aodb } from '../src/sandbox/aodb/aodb.js';
import { figure, peakMegabytes, type Rig, secondsOf, withSite } from './rig.js';

const ROWS = 1_000_000;

export function survey(rig: Rig): Promise<void> {
  return withSite(rig, async (site) => {
    const aodb = new Aodb({ seed: 1, flights: 2000, day: '2060-03-01' });

    for (let rows = 0; rows < ROWS; ) {
      const day = [...aodb.nextDay()].slice(0, ROWS - rows);
      await site.mailbox.insert(day);
      rows += day.length;
    }

    let [megabytes, stdout] = [0, ''];
    const { child, ended } = site.processes.spawn('survey', '--rate', '0', '--json');
    const watching = setInterval(() => (megabytes = peakMegabytes(child.pid!) || megabytes), 200);
    child.on('exit', () => clearInterval(watching));
    const seconds = await secondsOf(async () => ({ stdout } = await ended));

    const { messages, outcomes, cutShort } = JSON.parse(stdout);
    assert.deepEqual([messages, cutShort], [ROWS, null]);
    assert.ok(outcomes.applied > 0.9 * ROWS);
    rig.report('A survey of 1,000,000 rows', `${figure(ROWS / seconds)} a second, at most ${figure(megabytes)} MB`);
  });
}
