/** What is recorded when an operator, or the service in an operator's place, does it. */
export const ACTIONS = [
  'correct',
  'replay',
  'dismiss',
  'request',
  'confirm',
  'discard',
  'mute',
  'unmute',
  'assign',
  'notice',
  'retire',
  'send',
  'rebuild',
  'archive',
  'resume',
  'pause',
  'unpause',
  'takeover',
  'swap',
] as const;

export type Action = (typeof ACTIONS)[number];
