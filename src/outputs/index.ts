import type { Services } from '../runtime/services.js';
import type { Output } from './follower.js';
import { msgOutput } from './msg.js';
import { projectionOutput } from './projection.js';
import { schdOutput } from './schd.js';
import { writeBackOutput } from './write-back.js';

type Needs = Pick<
  Services,
  'settings' | 'mailbox' | 'postgres' | 'projection' | 'signals' | 'topics' | 'kafkaFailures'
>;

/** The exchange's own outputs. A feature may add more. */
export function outputsOf(services: Needs): Output[] {
  return [projectionOutput(services), writeBackOutput(services), msgOutput(services), schdOutput(services)];
}
