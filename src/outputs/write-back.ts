/** Fills `CMINMSGS_DATE_PROCESSED` for complete messages. */
import type { EndedMessage } from '../rules/log-items.js';
import type { Services } from '../runtime/services.js';
import { isAboutOneRow } from '../stores/mailbox-pool.js';
import { pagesOf } from '../stores/postgres/connection.js';
import { writtenBackWrite } from '../stores/postgres/ledger.js';
import { bisectFailures, type Output } from './follower.js';
import { PROJECTION } from './projection.js';

export function writeBackOutput({ mailbox, settings }: Pick<Services, 'settings' | 'mailbox'>): Output<'messages'> {
  const mark = (messages: readonly EndedMessage[]): Promise<void> => mailbox.markProcessed(messages);

  return {
    name: 'writeBack',
    label: { en: 'To write back', zh: '待回写信箱' },
    alert: settings.SHADOW ? 'BACKLOG' : 'WRITE_BACK_STUCK',
    follows: 'messages',
    behind: PROJECTION,

    async deliver(messages, { refuse }): Promise<void> {
      // A shadow only notes the time. After a takeover, the sweep finds the rows that nobody has marked.
      if (settings.SHADOW) return;

      for (const page of pagesOf(messages)) await bisectFailures(page, isAboutOneRow, mark, refuse);
    },

    record: (messages) => [writtenBackWrite(messages.map(({ seq }) => seq))],
  };
}
