import type { Db } from '../../../stores/postgres/connection.js';
import type { ScreenServices } from '../index.js';
import { nextSequence } from '../stores/commands.js';

/** For use inside `changeScreens`. It could fall only if PostgreSQL, Redis and the clock all went back together. */
export async function claimSequence({ screenStates }: ScreenServices, tx: Db): Promise<number> {
  return screenStates.claimSequence(await nextSequence(tx));
}
