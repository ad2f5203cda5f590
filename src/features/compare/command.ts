import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { dataAgeText } from '../../rules/status.js';
import { print, printable, printTable, type Result, say, stopSignal, wholeNumber } from '../../runtime/terminal.js';
import { describe } from '../../stores/failure.js';
import { tlsOptions } from '../../stores/tls.js';
import type { Cli } from '../feature.js';
import { type CompareOptions, type ComparisonReport, compareWithLegacy } from './compare.js';
import type { CompareServices } from './index.js';
import { readLegacy } from './stores/legacy.js';

interface Options {
  legacy: string;
  key: string;
  ignore?: string[];
  secondLook: number;
  watch?: true;
  every: number;
}

const SCHEMES: readonly string[] = ['redis:', 'rediss:', 'http:', 'https:'];
const SHOWN_FLIDS = 20;

function countsText({
  flights: { same, different, onlyOurs, onlyLegacy },
  isAgainstOurselves,
}: ComparisonReport): string {
  const counts = `${same} flights are the same, ${different} differ, ${onlyOurs} are only ours, and ${onlyLegacy} only the legacy system's.`;

  return isAgainstOurselves ? `${counts} BUT MSGEXCHANGE WROTE BOTH SIDES: check --legacy and --key.` : counts;
}

function show(found: ComparisonReport): void {
  const { fields, onlyOurs, onlyLegacy, asOf } = found;

  if (fields.length > 0) {
    printTable(['Tag', 'Flights', 'FLID', 'Our row', 'For example'], fields, ({ tag, count, examples: [first] }) => [
      tag,
      count,
      first?.flid,
      first?.mailboxId,
      `ours: ${first?.ours ?? 'nothing'}; legacy: ${first?.legacy ?? 'nothing'}`,
    ]);
  }
  for (const [label, flids] of Object.entries({ 'Only ours': onlyOurs, 'Only legacy': onlyLegacy })) {
    if (flids.length > 0)
      print(`${label}: ${printable(flids.slice(0, SHOWN_FLIDS).join(' '))}${flids.length > SHOWN_FLIDS ? ' …' : ''}`);
  }
  print(countsText(found));
  print(`Our flights ${dataAgeText(asOf && Math.max(0, Date.now() - asOf.getTime())).english}.`);
}

function compareOptionsOf(
  { settings }: CompareServices,
  { legacy, key, ignore = [], secondLook }: Options,
): CompareOptions {
  // The URL may hold a password, so the refusal does not repeat it.
  const url = URL.parse(legacy.trim());
  if (!url?.hostname || !SCHEMES.includes(url.protocol))
    throw new Error('--legacy must be a URL such as redis://host:6379 or http://host/all/flights');

  const tags = ignore
    .join()
    .normalize('NFKC')
    .toUpperCase()
    .split(/[\s,;、]+/);
  const tls = tlsOptions(settings.REDIS_TLS, settings.REDIS_CA_FILE);

  return { readLegacy: () => readLegacy({ url, key, tls }), ignored: new Set(tags), secondLookMs: secondLook * 1000 };
}

async function compare(services: CompareServices, options: Options): Promise<Result> {
  const comparing = compareOptionsOf(services, options);
  let found = await compareWithLegacy(services, comparing);

  if (options.watch) {
    const signal = stopSignal();
    const note = (text: string): void => say(`${services.zone.localOfInstant(Date.now())} ${printable(text)}`);
    note(countsText(found));

    while (await sleep(Math.max(1, options.every) * 1000, true, { signal }).catch(() => false)) {
      try {
        found = await compareWithLegacy(services, comparing);
        note(countsText(found));
      } catch (error) {
        note(`No comparison this time: ${describe(error)}`);
      }
    }
  }

  const { same, ...differing } = found.flights;
  return { json: found, show: () => show(found), failed: Object.values(differing).some((count) => count > 0) };
}

export function compareCommand(cli: Cli<CompareServices>): Command {
  const command = new Command('compare')
    .description("compare our flights with the legacy system's; the console keeps the tally")
    .requiredOption('--legacy <url>', 'its Redis (redis://…), or its /all/flights (http://…)')
    .option('--key <name>', 'its hash in Redis', 'flightInfo')
    .option('--ignore <tags...>', 'leave out these tags, such as REMC or GTDT/GTYP')
    .option('--second-look <seconds>', 'how long a difference must last', wholeNumber, 3)
    .option('--watch', 'go on comparing until Ctrl-C')
    .option('--every <seconds>', 'the pause between comparisons, with --watch', wholeNumber, 60);

  return cli.task<Options>(command, compare);
}
