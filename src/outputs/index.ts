import type { Services } from '../runtime/services.js';
import { ScreenDriver } from '../features/screens/driver/driver.js';
import { msgOutput } from './msg.js';
import { projectionOutput } from './projection.js';
import { schdOutput } from './schd.js';
import { screensOutput } from './screens.js';
import type { Output } from './shared/follower.js';
import { writeBackOutput } from './write-back.js';

/** The outputs that are switched on. Only the poller delivers to screens, so only it has their driver. */
export function outputsOf(services: Services, screenDriver?: ScreenDriver): Output[] {
  return [
    projectionOutput(services),
    writeBackOutput(services),
    msgOutput(services),
    schdOutput(services),
    ...(services.broker ? [screensOutput(screenDriver)] : []),
  ];
}
