/** One flight: what it shows now, which message made it so, and how far each change has come. */
import type { VNode } from 'preact';
import type { FlightDocument } from '../../../rules/contracts.js';
import { isCodeshare, tagsIn } from '../../../rules/flight.js';
import type { TagValue } from '../../../sis/tags.js';
import { isCancelled } from '../../displays/rules/status.js';
import type { Names } from '../names.js';
import type { flightPageSchema } from '../routes/flight.js';
import { type Answer, may, queryText, SITE, urlOf, useApi, useQuery } from './api.js';
import { Correction } from './correction.js';
import { RowStatus } from './flight-columns.js';
import { directionText, WHY } from './flights.js';
import { Field } from './forms.js';
import { t } from './language.js';
import { State } from './messages.js';
import { Badge, Empty, FlightLink, Loaded, MessageLink, ScreenLink, timeText, withNote } from './parts.js';
import { type Columns, Export, Table } from './table.js';
import { type Change, changeColumns, labelOf, TAGS, Value } from './values.js';

type FlightPage = Answer<typeof flightPageSchema>;

/** What people come to ask about stands first. */
const FIRST: readonly string[] = ['GTDT', 'SODT', 'ESTT', 'ACTT', 'EXSR', 'STND', 'PSDT', 'CLDT', 'CKDT', 'ROUT'];

const IN_ORDER: readonly string[] = [...new Set([...FIRST, ...TAGS.all.map(({ name }) => name)])];

const CORRECTABLE: readonly string[] = IN_ORDER.filter((name) => name !== 'FLID' && TAGS.get(name));

const isLive = ({ standing }: FlightPage): boolean =>
  standing !== null && !/^archived|^deleted|^dropped/.test(standing);

const mayCorrect = (page: FlightPage): boolean => isLive(page) && may('operator');

/** A value that was cleared is listed too, with the message that cleared it. */
function Values({ page, flid }: { page: FlightPage; flid: string }): VNode {
  const { flight, setBy, names } = page;
  const known = IN_ORDER.filter((name) => flight?.[name] !== undefined || name in setBy);

  const setter = (name: string): VNode => {
    const message = setBy[name];

    return message ? <MessageLink {...message} flid={flid} isNamed /> : <small>{t('pruned')}</small>;
  };

  const correct = (name: string): VNode | false =>
    mayCorrect(page) &&
    CORRECTABLE.includes(name) && (
      <a href={queryText({ correct: name })} aria-label={t('Correct: {0}', labelOf(name))}>
        {t('Correct')}
      </a>
    );

  return (
    <Table
      rows={[...new Set([...known, ...Object.keys(tagsIn(flight ?? {}))])]}
      keyOf={(name) => name}
      columns={{
        Field: (name) => withNote(labelOf(name), name),
        Value: (name) => <Value name={name} value={flight?.[name] ?? null} names={names} />,
        'Set by': setter,
        '': correct,
      }}
    />
  );
}

function OtherField(): VNode {
  const tags = CORRECTABLE.map((name) => [name, `${labelOf(name)} ${name}`] as const);

  return (
    <form class="bar">
      <Field label="Correct another field" name="correct" choices={tags} required />
      <button type="submit">{t('Correct')}</button>
    </form>
  );
}

function Heading({ page, flid }: { page: FlightPage; flid: string }): VNode {
  const { standing, row, isReused } = page;
  const flight = page.flight as FlightDocument | null;
  const { MAID = '', CSFT = MAID } = flight ?? {};
  const when = isLive(page) ? undefined : flight?.updatedAt;

  return (
    <>
      <h1>
        {flight?.FLNO ?? flid} {row && <RowStatus {...row} />} <Badge word={standing ?? 'unknown'} />{' '}
        {flight?.provisional && <Badge word="provisional" />}
      </h1>
      <p class="bar">
        <span>{t(standing ? WHY[standing] : 'No schedule that was applied has named such a flight.')}</span>
        {flight && (
          <small>
            {directionText(flight)} · {t('Operating day')} {flight.operatingDay ?? t('none')} ·{' '}
            {t('version {0}', flight.version)} · {timeText(flight.updatedAt)}
          </small>
        )}
        {flight && isCodeshare(flight) && (
          <FlightLink flid={MAID} when={when}>
            {t('master {0}', row?.master?.flight ?? CSFT)}
          </FlightLink>
        )}
        {flight?.codeshares.map((each) => (
          <span key={each.FLID}>
            <FlightLink flid={each.FLID} when={when}>
              {t('codeshare {0}', each.FLNO)}
            </FlightLink>{' '}
            {isCancelled(each, SITE.profile) && <b class="bad">{t('cancelled')}</b>}
          </span>
        ))}
      </p>
      {isReused && (
        <p class="note">
          {t('The AODB has since given its FLID to another flight.')}{' '}
          <FlightLink flid={flid} when="">
            {t('Open that flight')}
          </FlightLink>
        </p>
      )}
    </>
  );
}

type Entry = FlightPage['timeline'][number];

/** More changes than this, as when a flight is created, are folded away. */
const SHOWN_CHANGES = 5;

const PRECISE = 'HH:mm:ss.SSS';

const timeOf = ({ message, deliveries }: Entry): string =>
  timeText(message?.finishedAt ?? message?.arrivedAt ?? deliveries[0]?.createdAt ?? null);

const titleOf = ({ message }: Entry): string =>
  message ? `${message.type}/${message.subtype} ${message.id}` : t('archived');

function deliveryText({ sentAt, overtakenAt, error }: Entry['deliveries'][number]): string {
  if (sentAt) return t('sent {0}', timeText(sentAt, PRECISE));
  if (!error) return t('waiting');

  return t(overtakenAt ? 'refused and overtaken: {0}' : 'refused: {0}', error);
}

/** Empty when nothing was, or will be, sent. */
function kafkaText({ deliveries, schd }: Entry): string {
  const onMsg = deliveries.map((each) => t('{0} of {1} on msg, {2}', t(each.change), each.key, deliveryText(each)));

  return [...onMsg, ...(schd ? [t(schd === 'sent' ? 'sent on schd' : 'waiting for schd')] : [])].join('; ');
}

function Changes({ entry, names }: { entry: Entry; names: Names }): VNode {
  const changes: Change[] = Object.entries(entry.changes);
  const table = <Table isPart rows={changes} columns={{ Field: ([name]) => labelOf(name), ...changeColumns(names) }} />;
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
            {titleOf(entry)}
          </MessageLink>
        ) : (
          titleOf(entry)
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
    Message: titleOf,
    State: ({ message }) => message && <State {...message} />,
    Version: ({ version }) => version,
    Changes: ({ changes }) => Object.entries(changes).map(change),
    Reason: ({ message }) => message?.detail,
    kafka: kafkaText,
    Screens: ({ screens }) => screens?.count,
  };
}

function Timeline({ page: { timeline, names, hasEarlier }, flid }: { page: FlightPage; flid: string }): VNode {
  return (
    <section>
      <h2>{t('Timeline, newest first')}</h2>
      {timeline.length === 0 ? (
        <Empty text="Its messages have been pruned." />
      ) : (
        <Export all={() => Promise.resolve({ rows: timeline, isCut: hasEarlier })} columns={exportedColumns(names)} />
      )}
      <ol class="timeline">
        {timeline.map((entry) => (
          <Step key={entry.message?.seq ?? `v${entry.version}`} entry={entry} names={names} flid={flid} />
        ))}
      </ol>
      {hasEarlier && (
        <p class="bar">
          {t('These are the latest {0}.', timeline.length)}
          <a href={urlOf(`/messages${queryText({ flight: flid })}`)}>{t('All its messages')}</a>
        </p>
      )}
    </section>
  );
}

export function Flight({ flid }: { flid: string }): VNode {
  // Read once: sending a correction clears the address, and its outcome must stay.
  const [{ correct = '', when = '' }] = useQuery();
  const loading = useApi<FlightPage>(`/flights/${encodeURIComponent(flid)}${queryText({ when })}`, 3000);
  const tag = CORRECTABLE.includes(correct) ? TAGS.get(correct) : undefined;

  const content = (page: FlightPage): VNode => (
    <>
      <Heading page={page} flid={flid} />
      {tag && page.flight && mayCorrect(page) && (
        <Correction
          flid={flid}
          tag={tag}
          stored={(page.flight[tag.name] ?? null) as TagValue | null}
          names={page.names}
          onSent={loading.reload}
        />
      )}
      <div class="pair">
        <section id="values">
          <h2>{t('Values')}</h2>
          {page.flight ? (
            <Values page={page} flid={flid} />
          ) : (
            <Empty text={page.standing ? 'The history cannot give it just now.' : 'There are none.'} />
          )}
          {mayCorrect(page) && <OtherField />}
        </section>
        <Timeline page={page} flid={flid} />
      </div>
    </>
  );

  return <Loaded from={loading}>{content}</Loaded>;
}
