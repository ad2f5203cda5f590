import type { Services } from '../runtime/services.js';
import { msgOutput } from './msg.js';
import { projectionOutput } from './projection.js';
import { schdOutput } from './schd.js';
import type { Output } from './shared/follower.js';
import { writeBackOutput } from './write-back.js';

/** The outputs that are switched on. */
export function outputsOf(services: Services): Output[] {
  return [projectionOutput(services), writeBackOutput(services), msgOutput(services), schdOutput(services)];
}
