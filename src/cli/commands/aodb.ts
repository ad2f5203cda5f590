/** `send` and `sync`: put messages into the mailbox as the AODB would, or ask the AODB for them. */
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Argument, Command } from 'commander';
import { requestView } from '../../http/views.js';
import { messageSender } from '../../operations/send-message.js';
import { type MessageState, reasonOf } from '../../rules/message.js';
import { requestSubjectOf } from '../../rules/request.js';
import { commandActor, printTable, say } from '../../runtime/terminal.js';
import { CATEGORY_BY_CODE, USUAL_CATEGORIES } from '../../sis/categories.js';
import { describe } from '../../stores/failure.js';
import { leaseStates } from '../../stores/postgres/leases.js';
import { loadMailboxCursor } from '../../stores/postgres/mailbox-cursor.js';
import { findMessage } from '../../stores/postgres/messages.js';
import { findRequest, findRetry, type RequestRow } from '../../stores/postgres/requests.js';
import { operatorOf, task } from '../task.js';
import type { App } from '../wiring.js';

const WAIT_MS = 60_000;

/** Longer than a change of leader takes. */
const NO_POLLER_MS = 15_000;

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
  const sender = messageSender(app);
  const recording: Promise<void>[] = [];

  for (const [at, result] of results.entries()) {
    try {
      const bytes = await (result.file === '-' ? buffer(process.stdin) : readFile(result.file));
      const id = await sender.send(bytes, charset);

      Object.assign(result, { id, state: 'sent' });
      recording.push(sender.record(commandActor(app.log), id));
      if (at % 100 === 99) say(`${at + 1} of ${files.length} sent`);
    } catch (error) {
      Object.assign(result, { state: 'refused', reason: describe(error) });
      break;
    }
  }
  await Promise.all(recording);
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

    for (const result of results) if (wait && result.id) Object.assign(result, await outcomeOf(app, result.id));

    const head = ['File', 'Mailbox id', 'State', 'Reason'];
    return {
      json: results,
      failed: results.some(({ state }) => state === 'refused' || state === 'dead' || state === 'pending'),
      show: () => printTable(head, results, ({ file, id, state, reason }) => [file, id, state, reason]),
    };
  });
}

/** Follows a request, and its retries, to the end. */
async function followToEnd({ postgres }: App, first: RequestRow): Promise<RequestRow> {
  let request = first;
  let shown = '';
  let lastLed = performance.now();

  for (; ; await sleep(200)) {
    request = (await findRequest(postgres.db, request.id)) ?? request;
    if (request.state === 'timed_out') request = (await findRetry(postgres.db, request)) ?? request;
    if (request.state !== 'queued' && request.state !== 'sent') return request;

    if ((await leaseStates(postgres.db)).get('poller')?.isHeld) lastLed = performance.now();
    if (performance.now() - lastLed > NO_POLLER_MS)
      throw new Error(`no poller is running, so request ${request.id} stays ${request.state}`);

    const line = `${requestSubjectOf(request)}: request ${request.id} is ${request.state}`;
    if (line !== shown) say(line);
    shown = line;
  }
}

function categoriesOf(names: string[]): readonly string[] {
  const codes = names.flatMap((name) => name.toUpperCase().split(',')).filter(Boolean);
  const all = [...CATEGORY_BY_CODE.keys()];
  const unknown = codes.find((code) => !all.includes(code));
  if (unknown) throw new Error(`${unknown} is not a category; they are ${all.join(', ')}`);

  return codes.length > 0 ? codes : USUAL_CATEGORIES;
}

export function syncCommand(): Command {
  const command = new Command('sync')
    .description('ask the AODB for the schedule or for reference data')
    .addArgument(new Argument('<what>').choices(['schedule', 'reference']))
    .argument('[categories...]', 'for reference data: these categories only')
    .option('--wait', 'wait for the end of each request, and fail unless each has an answer that could be used');

  return task<{ wait?: true }>(command, async (app, { wait }, [what, ...names]) => {
    if (what === 'schedule' && names.length > 0)
      throw new Error('a schedule is always complete, and takes no categories');

    const operator = operatorOf(app);
    const registered = await (what === 'schedule'
      ? operator.requestSchedule()
      : operator.requestReference(categoriesOf(names)));
    const requests: RequestRow[] = [];
    for (const request of registered) requests.push(wait ? await followToEnd(app, request) : request);

    return {
      json: requests.map(requestView),
      failed: wait && requests.some(({ state, answer }) => state !== 'answered' || answer?.state === 'skipped'),
      show: () =>
        printTable(['Request', 'For', 'State', 'Detail'], requests, (each) => [
          each.id,
          requestSubjectOf(each),
          each.state,
          each.detail ?? each.answer?.detail,
        ]),
    };
  });
}
