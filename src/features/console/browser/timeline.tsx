/** A flight's messages, each followed from its XML to the screens. */
import type { VNode } from 'preact';
import type { Names } from '../names.js';
import type { flightPageSchema } from '../routes/flights.js';
import { type Answer, queryText } from './api.js';
import { t } from './language.js';
import { State } from './messages.js';
import { Empty, FlightLink, MessageLink, ScreenLink } from './parts.js';
import { type Columns, Export, Table } from './table.js';
import { timeText } from './time.js';
import { labelOf, Value } from './values.js';

type Page = Answer<typeof flightPageSchema>;
type Entry = Page['timeline'][number];
type Change = [name: string, values: unknown[]];

/** More changes than this, as when a flight is created, are folded away. */
const SHOWN_CHANGES = 5;

const PRECISE = 'HH:mm:ss.SSS';

const timeOf = ({ message, deliveries }: Entry): string =>
  timeText(message?.finishedAt ?? message?.arrivedAt ?? deliveries[0]?.createdAt ?? null);

function fateText({ sentAt, overtakenAt, error }: Entry['deliveries'][number]): string {
  if (sentAt) return t('sent {0}', timeText(sentAt, PRECISE));
  if (!error) return t('waiting');

  return t(overtakenAt ? 'refused and overtaken: {0}' : 'refused: {0}', error);
}

/** Empty when nothing was, or will be, sent. */
function kafkaText({ deliveries, schd }: Entry): string {
  const onMsg = deliveries.map((each) => t('{0} of {1} on msg, {2}', t(each.change), each.key, fateText(each)));

  return [...onMsg, ...(schd ? [t(schd === 'sent' ? 'sent on schd' : 'waiting for schd')] : [])].join('; ');
}

function Changes({ entry, names }: { entry: Entry; names: Names }): VNode {
  const changes: Change[] = Object.entries(entry.changes);

  const table = (
    <Table
      isPart
      rows={changes}
      columns={{
        Field: ([name]) => labelOf(name),
        Before: ([name, [from]]) => <Value name={name} value={from} names={names} />,
        After: ([name, [, to]]) => <Value name={name} value={to} names={names} />,
      }}
    />
  );
  if (changes.length <= SHOWN_CHANGES) return table;

  return (
    <details>
      <summary>{t('{0} fields changed', changes.length)}</summary>
      {table}
    </details>
  );
}

function Screens({ count, first, lastAt }: NonNullable<Entry['screens']>): VNode {
  return (
    <p class="item">
      <small>{t('Screens that confirmed it: {0}', count)}</small>
      {first.map(({ deviceNo, at }) => (
        <small key={deviceNo}>
          <ScreenLink deviceNo={deviceNo} /> {timeText(at, PRECISE)}
        </small>
      ))}
      {count > first.length && <small>{t('the last at {0}', timeText(lastAt, PRECISE))}</small>}
    </p>
  );
}

function Step({ entry, names, flid }: { entry: Entry; names: Names; flid: string }): VNode {
  const { message, version, codeshares, wasSpared, screens } = entry;
  const kafka = kafkaText(entry);

  return (
    <li>
      <header>
        <time>{timeOf(entry)}</time>
        {message ? (
          <MessageLink {...message} flid={flid}>
            {message.type}/{message.subtype} {message.id}
          </MessageLink>
        ) : (
          t('archived')
        )}
        {message && <State {...message} />}
        {version && <small>{t('version {0}', version)}</small>}
      </header>
      {message?.detail && <p>{message.detail}</p>}
      {wasSpared && <p>{t('This snapshot lacked the flight, and its removal was held.')}</p>}
      {codeshares.map((each) => (
        <p key={each.flid}>
          <FlightLink flid={each.flid}>{t('Its codeshare {0} changed.', each.number ?? each.flid)}</FlightLink>
        </p>
      ))}
      <Changes entry={entry} names={names} />
      {kafka && <small>Kafka: {kafka}</small>}
      {screens && <Screens {...screens} />}
    </li>
  );
}

function exportedColumns(names: Names): Columns<Entry> {
  const change = ([name, [from, to]]: Change): VNode => (
    <div key={name}>
      {labelOf(name)}: <Value name={name} value={from} names={names} /> → <Value name={name} value={to} names={names} />
      ;
    </div>
  );

  return {
    When: timeOf,
    Message: ({ message }) => (message ? `${message.type}/${message.subtype} ${message.id}` : t('archived')),
    State: ({ message }) => message && <State {...message} />,
    Version: ({ version }) => version,
    Changes: ({ changes }) => Object.entries(changes).map(change),
    Reason: ({ message }) => message?.detail,
    kafka: kafkaText,
    Screens: ({ screens }) => screens?.count,
  };
}

export function Timeline({ page: { timeline, names, hasEarlier }, flid }: { page: Page; flid: string }): VNode {
  return (
    <section>
      <h2>{t('Timeline, newest first')}</h2>
      {timeline.length === 0 && <Empty text="Its messages have been pruned." />}
      <ol class="timeline">
        {timeline.map((entry) => (
          <Step key={entry.message?.seq ?? `v${entry.version}`} entry={entry} names={names} flid={flid} />
        ))}
      </ol>
      <p class="bar">
        {hasEarlier && <a href={`/admin/messages${queryText({ flight: flid })}`}>{t('All its messages')}</a>}
        <Export all={() => Promise.resolve({ rows: timeline, isCut: hasEarlier })} columns={exportedColumns(names)} />
      </p>
    </section>
  );
}
