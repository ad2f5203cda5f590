/** Gives each screen whose view has changed a command. From then on the command itself waits, so no screen holds the log up. */
import type { ScreenDriver } from '../features/screens/driver/driver.js';
import { PROJECTION } from './projection.js';
import type { Output } from './shared/follower.js';

export function screensOutput(driver: ScreenDriver | undefined): Output<'flids'> {
  return {
    name: 'screens',
    label: 'Going to screens',
    follows: 'flids',
    behind: PROJECTION,

    async deliver(changes): Promise<void> {
      if (changes.length > 0) await driver?.showChanges();
    },
  };
}
