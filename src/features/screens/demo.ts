/** The demo's screens: one at each gate and carousel, and a few that misbehave. */

import type { Stoppable } from '../../runtime/loop.js';
import { CAROUSELS, GATES } from '../../sandbox/aodb/airport.js';
import { ownActor } from '../../stores/postgres/actions.js';
import { words } from '../../texts/words.js';
import type { ScreenServices } from './index.js';
import { assignSheet } from './routes/assignments.js';
import { SimulatedScreen } from './simulated-screen.js';

const TURN_MS = 45_000;

const ROWS: string[][] = [
  ...GATES.map((gate) => [`gate-${gate}`, gate <= '20' ? 'A指廊' : 'B指廊', 'departure', gate, '', '3']),
  ...CAROUSELS.map((carousel) => [`belt-${carousel}`, '行李厅', 'arrival', '', carousel, '5']),
  ['hall-1', '出发大厅', 'departure', '', '', '20'],
];

export async function playScreens(services: ScreenServices): Promise<Stoppable> {
  const { MQTT_URL: url = '', NAMESPACE: namespace } = services.settings;
  const sheet = ['deviceNo,group,direction,gate,carousel,limit', ...ROWS.map((row) => row.join())];
  await assignSheet(services, ownActor(services.log, words('demo')), sheet.join('\n'));

  const deviceNos = [...ROWS.map(([deviceNo = '']) => deviceNo), 'spare-1'];
  const screens = deviceNos.map((deviceNo) => new SimulatedScreen({ url, namespace, deviceNo }).powerOn());
  const [flapping, slow, broken] = ['gate-13', 'gate-21', 'belt-04'].map(
    (deviceNo) => screens[deviceNos.indexOf(deviceNo)],
  );
  let isBadTurn = false;

  if (slow) slow.manner = 'late';

  const turning = setInterval(() => {
    isBadTurn = !isBadTurn;
    for (const screen of screens) screen.say('data', { temperature: 35 + Math.round(Math.random() * 10) });

    if (isBadTurn) flapping?.powerOff();
    else flapping?.powerOn();

    if (broken) broken.manner = isBadTurn ? 'with an error' : 'promptly';
    if (isBadTurn) broken?.say('error', { code: 'E42', message: '背光故障' });
  }, TURN_MS);

  return {
    stop(): Promise<void> {
      clearInterval(turning);
      for (const screen of screens) screen.powerOff();
      return Promise.resolve();
    },
  };
}
