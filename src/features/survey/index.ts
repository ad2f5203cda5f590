/** Reads a mailbox's history before going live, and reports what we would have made of it. */
import type { Feature } from '../feature.js';
import { surveyCommand } from './command.js';

export const survey: Feature<unknown> = {
  commands: { 'Go live:': [surveyCommand] },
};
