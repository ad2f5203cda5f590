import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { sendMessage } from '../../operations/send-message.js';
import { type MessageState, reasonOf } from '../../rules/outcome.js';
import { printTable, say } from '../../runtime/terminal.js';
import { describe } from '../../stores/failure.js';
import { COMMAND_LINE, recordAction } from '../../stores/postgres/actions.js';
import { loadMailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { findMessage } from '../../stores/postgres/messages.js';
import { words } from '../../texts/words.js';
import { task } from '../task.js';
import type { App } from '../wiring.js';

const WAIT_MS = 60_000;

interface Sent {
  file: string;
  id: number | null;
  state: MessageState | 'sent' | 'refused' | 'not sent';
  reason: string | null;
}

async function outcomeOf({ postgres }: App, id: number): Promise<Pick<Sent, 'state' | 'reason'>> {
  const { base } = await loadMailboxCursor(postgres.db);

  for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await sleep(100)) {
    const row = await findMessage(postgres.db, id, base + id);
    if (row?.finishedAt) return { state: row.state, reason: reasonOf(row.state, row.code, row.detail) };
  }
  return { state: 'pending', reason: 'it has not ended within a minute; is the service running?' };
}

/** It stops at the first refusal, so that no later message overtakes that one. */
async function sendAll(app: App, files: readonly string[], charset: string): Promise<Sent[]> {
  const results = files.map((file): Sent => ({ file, id: null, state: 'not sent', reason: null }));

  for (const [at, result] of results.entries()) {
    try {
      const bytes = await (result.file === '-' ? buffer(process.stdin) : readFile(result.file));
      Object.assign(result, { id: await sendMessage(app, bytes, charset), state: 'sent' });
      if (at % 100 === 99) say(`${at + 1} of ${files.length} sent`);
    } catch (error) {
      Object.assign(result, { state: 'refused', reason: describe(error) });
      break;
    }
  }
  return results;
}

export function sendCommand(): Command {
  const command = new Command('send')
    .description('put XML files into the mailbox, in order; it stops at the first that is refused')
    .argument('<files...>', 'or - for standard input')
    .option('--charset <name>', "the files' encoding, such as gbk, whatever their declarations say", 'utf-8')
    .option('--wait', 'wait for each outcome, and fail if one is dead');

  return task<{ charset: string; wait?: true }>(command, async (app, { charset, wait }, files) => {
    const results = await sendAll(app, files, charset);
    const ids = results.flatMap(({ id }) => id ?? []);

    if (ids.length > 0) {
      await recordAction(app.postgres.db, COMMAND_LINE, 'send', words('messages {0}', ids.join(', '))).catch(
        (error: unknown) => say(`The action was not recorded: ${describe(error)}`),
      );
    }
    for (const result of results) if (wait && result.id) Object.assign(result, await outcomeOf(app, result.id));

    return {
      json: results,
      failed: results.some(({ state }) => state === 'refused' || state === 'dead' || state === 'pending'),
      show: () =>
        printTable(['File', 'Mailbox id', 'State', 'Reason'], results, ({ file, id, state, reason }) => [
          file,
          id,
          state,
          reason,
        ]),
    };
  });
}
