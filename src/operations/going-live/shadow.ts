import type { Settings } from '../../config.js';
import { words } from '../../texts/words.js';

export class ShadowRefusal extends Error {
  constructor() {
    super(words('this is a shadow, which writes nothing into the mailbox'));
  }
}

export function refuseInShadow({ SHADOW }: Settings): void {
  if (SHADOW) throw new ShadowRefusal();
}
