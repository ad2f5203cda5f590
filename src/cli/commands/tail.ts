import { Command } from 'commander';
import type { Flight, FlightChange } from '../../client/index.js';
import { loadSettings, namesFor, topicPrefixOf } from '../../config.js';
import { englishOf } from '../../rules/contracts.js';
import { sameValue, tagsIn } from '../../rules/flight.js';
import { flightNumberOf, isMeant } from '../../rules/spelling.js';
import { environmentOf, print, printable, say, stopRequested } from '../../runtime/terminal.js';
import { BUILT_IN_TABLE } from '../../sis/tag-table.js';

interface Options {
  flight?: string;
  url?: string;
  group?: string;
  json?: true;
}

function isNamed(flight: Flight, name: string): boolean {
  return (
    flight.FLID === name ||
    isMeant(flightNumberOf(name), flightNumberOf(flight.FLNO)) ||
    flight.codeshares.some((codeshare) => isNamed(codeshare, name))
  );
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(', ');
  if (typeof value === 'object' && value !== null) return Object.values(value).map(textOf).join(' ');

  return typeof value === 'string' ? value : 'none';
}

function news(flight: Flight, previous: Flight | undefined): string {
  if (!previous)
    return `${flight.MVIN === 'A' ? 'arrives' : 'departs'} ${flight.scheduledAt.slice(0, 16).replace('T', ' ')}`;

  const [before, after] = [tagsIn(previous), tagsIn(flight)];
  const changed = Object.keys({ ...after, ...before }).filter((name) => !sameValue(before[name], after[name]));
  const labelOf = (name: string): string => englishOf(BUILT_IN_TABLE.get(name)?.label ?? { en: name, zh: name });

  return changed.map((name) => `${labelOf(name)}: ${textOf(after[name])}`).join('; ') || 'its codeshares changed';
}

function lineOf({ flight, previous, flid }: FlightChange): string {
  const what = flight ? `v${flight.version}  ${news(flight, previous)}` : 'removed';

  return printable(`${(flight ?? previous).FLNO.padEnd(8)} ${flid}  ${what}`);
}

async function tail({ flight: name, url, group, json }: Options, command: Command): Promise<void> {
  const { FlightFeed } = await import('../../client/index.js');
  const { kafkaAddress } = await import('../wiring.js');
  const { slowKafkaTimers } = await import('../../stores/kafka-cluster.js');
  slowKafkaTimers();

  const settings = loadSettings(environmentOf(command), [...namesFor('KAFKA'), 'NAMESPACE', 'PORT', 'API_TOKEN']);
  const readerLeft = new Promise((resolve) => process.stdout.once('error', resolve));

  const feed = new FlightFeed({
    url: url ?? `http://127.0.0.1:${settings.PORT}`,
    token: settings.API_TOKEN,
    kafka: kafkaAddress(settings),
    namespace: topicPrefixOf(settings),
    groupId: group && settings.KAFKA_PREFIX + group,
    logger: { warn: (line) => say(printable(line)) },
    onChange(change) {
      if (!name || isNamed(change.flight ?? change.previous, name))
        print(json ? JSON.stringify(change) : lineOf(change));
    },
  });

  void feed.on('state', (state) => say(`(${state})`)).start();
  await Promise.race([stopRequested(), readerLeft]);
  await feed.stop();
}

export function tailCommand(): Command {
  return new Command('tail')
    .description('print the flights, then each change as a display would see it')
    .option('--flight <flight>', 'only this FLID or flight number')
    .option('--url <url>', 'where the web role is (default: PORT on this machine)')
    .option('--group <name>', 'the consumer group, after KAFKA_PREFIX (default: a new one)')
    .option('--json', 'print one JSON object a line, for scripts')
    .action(tail);
}
