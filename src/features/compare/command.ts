/** `compare`: holds the flights that we show against the legacy system's, and adds what differs to the tally. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { dataAgeText } from '../../rules/status.js';
import { print, printable, printTable, type Result, say, stopSignal, wholeNumber } from '../../runtime/terminal.js';
import { describe } from '../../stores/failure.js';
import { loadProfile } from '../../stores/postgres/profiles.js';
import { ProjectionNotWhole } from '../../stores/projection.js';
import { tlsOptions } from '../../stores/sockets.js';
import type { Cli } from '../feature.js';
import { type FlightSet, flightSetOfHash } from '../going-live/rules/plain-flights.js';
import type { CompareServices } from './index.js';
import {
  type Comparison,
  comparisonOf,
  differencesBetween,
  flidsToCompare,
  lasting,
  numberIn,
} from './rules/differences.js';
import { saveDifferences } from './stores/differences.js';
import { readLegacy } from './stores/legacy.js';

interface Options {
  legacy: string;
  key: string;
  ignore?: string[];
  secondLook: number;
  watch?: true;
  every: number;
}

const SHOWN_FLIDS = 20;

interface Report extends Comparison {
  /** Of our flights. */
  asOf: Date | null;
  /** The other side is msgexchange too. That proves nothing about the legacy system, so it is left out of the tally. */
  isAgainstOurselves: boolean;
}

interface Sides {
  ours: FlightSet;
  legacy: FlightSet;
  asOf: Date | null;
}

async function readSides({ projection, settings }: CompareServices, options: Options): Promise<Sides> {
  const legacy = await readLegacy(options.legacy, options.key, tlsOptions(settings.REDIS_TLS, settings.REDIS_CA_FILE));
  const { documents, asOf } = await projection.since(undefined).catch((error: unknown) => {
    if (!(error instanceof ProjectionNotWhole)) throw error;
    throw new Error('we show no flights yet. Start the service, and let it catch up');
  });

  return { ours: flightSetOfHash(documents), legacy, asOf: asOf === null ? null : new Date(asOf) };
}

async function compareOnce(services: CompareServices, options: Options): Promise<Report> {
  const ignored = (options.ignore ?? [])
    .join()
    .normalize('NFKC')
    .split(/[\s,;、]+/);
  const { tags } = await loadProfile(services.postgres.db);

  let sides = await readSides(services, options);
  let found = differencesBetween(sides.ours, sides.legacy, tags, ignored);
  if (found.length > 0) {
    await sleep(options.secondLook * 1000);
    sides = await readSides(services, options);
    found = lasting(found, differencesBetween(sides.ours, sides.legacy, tags, ignored));
  }

  const { ours, legacy, asOf } = sides;
  const traced = legacy.isOurForm
    ? found.map((difference) => ({ ...difference, mailboxId: null }))
    : await services.postgres.transaction((tx) => saveDifferences(tx, found));
  const named = traced.map((difference) => ({ ...difference, flight: numberIn(ours, difference.flid) }));

  return { asOf, isAgainstOurselves: legacy.isOurForm, ...comparisonOf(flidsToCompare(ours, legacy).size, named) };
}

function countsText({ flights, isAgainstOurselves }: Report): string {
  const { same, different, onlyOurs, onlyLegacy } = flights;
  const counts = `${same} flights are the same, ${different} differ, ${onlyOurs} are only ours, and ${onlyLegacy} only the legacy system's.`;

  return isAgainstOurselves ? `${counts} BUT MSGEXCHANGE WROTE BOTH SIDES: check --legacy and --key.` : counts;
}

function show(found: Report): void {
  const { fields, onlyOurs, onlyLegacy, asOf } = found;

  if (fields.length > 0) {
    printTable(
      ['Tag', 'Flights', 'Flight', 'FLID', 'Our row', 'For example'],
      fields,
      ({ tag, count, examples: [first] }) => [
        tag,
        count,
        first?.flight,
        first?.flid,
        first?.mailboxId,
        `ours: ${first?.ours ?? 'nothing'}; legacy: ${first?.legacy ?? 'nothing'}`,
      ],
    );
  }
  for (const [label, flids] of Object.entries({ 'Only ours': onlyOurs, 'Only legacy': onlyLegacy })) {
    if (flids.length > 0)
      print(`${label}: ${printable(flids.slice(0, SHOWN_FLIDS).join(' '))}${flids.length > SHOWN_FLIDS ? ' …' : ''}`);
  }
  print(countsText(found));
  print(`Our flights ${dataAgeText(asOf && Math.max(0, Date.now() - asOf.getTime())).english}.`);
}

async function compare(services: CompareServices, options: Options): Promise<Result> {
  let found = await compareOnce(services, options);

  if (options.watch) {
    const signal = stopSignal();
    const note = (text: string): void => say(`${services.zone.localOfInstant(Date.now())} ${printable(text)}`);
    note(countsText(found));

    while (await sleep(Math.max(1, options.every) * 1000, true, { signal }).catch(() => false)) {
      try {
        found = await compareOnce(services, options);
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
