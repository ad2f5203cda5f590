/** One flight: what it shows now, and which message made it so. */
import type { VNode } from 'preact';
import type { FlightDocument } from '../../../rules/contracts.js';
import { isCodeshare } from '../../../rules/flight.js';
import { FLIGHT_TAGS, TAG_BY_NAME, type TagValue } from '../../../sis/tags.js';
import type { flightPageSchema } from '../routes/flights.js';
import { type Answer, queryText, useApi, useQuery } from './api.js';
import { Correction } from './correction.js';
import { Field } from './fields.js';
import { WHY } from './flight-columns.js';
import { t } from './language.js';
import { Badge, Empty, FlightLink, Loaded, MessageLink, OwnStatus } from './parts.js';
import { Table } from './table.js';
import { timeText } from './time.js';
import { Timeline } from './timeline.js';
import { labelOf, Value } from './values.js';

export type FlightPage = Answer<typeof flightPageSchema>;

/** What people come to ask about stands first. */
const FIRST: readonly string[] = ['GTDT', 'SODT', 'ESTT', 'ACTT', 'EXSR', 'STND', 'PSDT', 'CLDT', 'CKDT', 'ROUT'];

const TAGS: readonly string[] = [...new Set([...FIRST, ...FLIGHT_TAGS.map(({ name }) => name)])];

const CORRECTABLE: readonly string[] = TAGS.filter((name) => name !== 'FLID');

const isLive = ({ standing }: FlightPage): boolean =>
  standing !== null && !/^archived|^deleted|^dropped/.test(standing);

/** A value that was cleared is listed too, with the message that cleared it. */
function Values({ page, flid }: { page: FlightPage; flid: string }): VNode {
  const { flight, setBy, names } = page;

  const setter = (name: string): VNode => {
    const message = setBy[name];
    if (!message) return <small>{t('pruned')}</small>;

    return (
      <MessageLink {...message} flid={flid}>
        {t('message {0}', message.id)}
      </MessageLink>
    );
  };

  const correct = (name: string): VNode | false =>
    isLive(page) &&
    CORRECTABLE.includes(name) && (
      <a href={queryText({ correct: name })} aria-label={t('Correct: {0}', labelOf(name))}>
        {t('Correct')}
      </a>
    );

  return (
    <Table
      rows={TAGS.filter((name) => flight?.[name] !== undefined || name in setBy)}
      keyOf={(name) => name}
      columns={{
        Field: (name) => (
          <>
            {labelOf(name)} <small>{name}</small>
          </>
        ),
        Value: (name) => <Value name={name} value={flight?.[name] ?? null} names={names} />,
        'Set by': setter,
        '': correct,
      }}
    />
  );
}

function OtherField(): VNode {
  return (
    <form class="bar">
      <Field
        label="Correct another field"
        name="correct"
        choices={CORRECTABLE.map((name) => [name, `${labelOf(name)} ${name}`])}
        required
      />
      <button type="submit">{t('Correct')}</button>
    </form>
  );
}

function MasterLink({ flight }: { flight: FlightDocument }): VNode | false {
  const { MAID = '', CSFT = MAID } = flight;

  return isCodeshare(flight) && <FlightLink flid={MAID}>{t('master {0}', CSFT)}</FlightLink>;
}

function Heading({ page: { flight, standing }, flid }: { page: FlightPage; flid: string }): VNode {
  return (
    <>
      <h1>
        {flight?.FLNO ?? flid} {flight && <OwnStatus flight={flight as FlightDocument} />}{' '}
        <Badge word={standing ?? 'unknown'} /> {flight?.provisional && <Badge word="provisional" />}
      </h1>
      <p class="bar">
        <span>{t(standing ? WHY[standing] : 'No schedule record has named such a flight.')}</span>
        {flight && (
          <small>
            {t(flight.MVIN === 'A' ? 'arrival' : 'departure')} · {t('Operating day')} {flight.operatingDay ?? t('none')}{' '}
            · {t('version {0}', flight.version)} · {timeText(flight.updatedAt)}
          </small>
        )}
        {flight && <MasterLink flight={flight as FlightDocument} />}
        {flight?.codeshares.map(({ FLID, FLNO, CNCL }) => (
          <span key={FLID}>
            <FlightLink flid={FLID}>{t('codeshare {0}', FLNO)}</FlightLink>{' '}
            {CNCL !== undefined && <b class="bad">{t('cancelled')}</b>}
          </span>
        ))}
      </p>
    </>
  );
}

export function Flight({ flid }: { flid: string }): VNode {
  const [query] = useQuery();
  const loading = useApi<FlightPage>(`/flights/${encodeURIComponent(flid)}`, 3000);
  const tag = CORRECTABLE.includes(query.correct ?? '') ? TAG_BY_NAME.get(query.correct ?? '') : undefined;

  const content = (page: FlightPage): VNode => (
    <>
      <Heading page={page} flid={flid} />
      {tag && page.flight && isLive(page) && (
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
          {isLive(page) && <OtherField />}
        </section>
        <Timeline page={page} flid={flid} />
      </div>
    </>
  );

  return <Loaded from={loading}>{content}</Loaded>;
}
