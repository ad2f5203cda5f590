import { setTimeout as sleep } from 'node:timers/promises';
import { Argument, Command } from 'commander';
import { requestView } from '../../http/views.js';
import { topicOf } from '../../rules/request.js';
import { printTable, say } from '../../runtime/terminal.js';
import { CATEGORY_BY_CODE, USUAL_CATEGORIES } from '../../sis/categories.js';
import { leaseStates } from '../../stores/postgres/leases.js';
import { findRequest, findRetry, type RequestRow } from '../../stores/postgres/requests.js';
import { operatorOf, task } from '../task.js';
import type { App } from '../wiring.js';

/** Longer than a change of leader takes. */
const NO_POLLER_MS = 15_000;

/** Follows a request, and its retries, to the end. */
async function ending({ postgres }: App, first: RequestRow): Promise<RequestRow> {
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

    const line = `${topicOf(request)}: request ${request.id} is ${request.state}`;
    if (line !== shown) say(line);
    shown = line;
  }
}

function categoriesOf(words: string[]): readonly string[] {
  const codes = words.flatMap((word) => word.toUpperCase().split(',')).filter(Boolean);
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

  return task<{ wait?: true }>(command, async (app, { wait }, [what, ...words]) => {
    if (what === 'schedule' && words.length > 0)
      throw new Error('a schedule is always complete, and takes no categories');

    const operator = operatorOf(app);
    const registered = await (what === 'schedule'
      ? operator.requestSchedule()
      : operator.requestReference(categoriesOf(words)));
    const requests: RequestRow[] = [];
    for (const request of registered) requests.push(wait ? await ending(app, request) : request);

    return {
      json: requests.map(requestView),
      failed: wait && requests.some(({ state, answer }) => state !== 'answered' || answer?.state === 'skipped'),
      show: () =>
        printTable(['Request', 'For', 'State', 'Detail'], requests, (each) => [
          each.id,
          topicOf(each),
          each.state,
          each.detail ?? each.answer?.detail,
        ]),
    };
  });
}
