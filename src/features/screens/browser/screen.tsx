/** One screen: what it should show beside what it last confirmed, and its commands and errors. */
import type { VNode } from 'preact';
import { type Answer, type Query, urlOf, useApi } from '../../console/browser/api.js';
import { Action, ActionForm, change, choicesOf, Field } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import { ageText, Badge, Empty, FlightLink, Loaded, Status, timeText } from '../../console/browser/parts.js';
import { Table } from '../../console/browser/table.js';
import type { commandSchema, screenPageSchema } from '../routes/screens.js';

type Data = Answer<typeof screenPageSchema>;

const FILTERS = {
  terminal: 'Terminal',
  gate: 'Gate',
  counter: 'Counter',
  carousel: 'Carousel',
  airline: 'Airline',
  flight: 'Flight',
} as const;

const OTHER_FILTERS = { from: 'From', to: 'To', current: 'Only current flights', limit: 'Rows' } as const;

const SECTORS = ['domestic', 'international', 'mixed'] as const;

const sectorText = (sectors: string): string =>
  sectors.replace(/domestic|international|mixed/gi, (name) => t(name.toLowerCase() as (typeof SECTORS)[number]));

export function viewText(view: Data['view']): string {
  const { direction, sector, ...filters } = view ?? {};
  const labels = { ...FILTERS, ...OTHER_FILTERS };

  const texts = Object.entries(filters).map(([name, value]) => {
    const text = typeof value === 'boolean' ? t(value ? 'yes' : 'no') : String(value);
    return `${t(labels[name as keyof typeof labels])} ${text}`;
  });
  return [direction && t(direction), sector && sectorText(sector), ...texts].filter(Boolean).join(' · ');
}

export function NoticeFields(): VNode {
  return (
    <>
      <Field label="Notice" name="text" type="text" given="" required />
      <Field
        label="Until"
        name="until"
        type="datetime-local"
        given={timeText(Date.now() + 3_600_000, "yyyy-MM-dd'T'HH:mm")}
        required
      />
    </>
  );
}

/** A screen is not sent a version that changes nothing in its rows. */
const textOf = (row: NonNullable<Data['expected']>[number]): string => JSON.stringify({ ...row, version: 0 });

/** A row that the other side lacks, or has with other values, is marked. */
function Rows({ rows, others }: { rows: Data['expected']; others: Data['expected'] }): VNode {
  if (!rows) return <Empty text="Nothing yet." />;
  const known = new Set(others?.map(textOf));

  return (
    <Table
      isPart
      rows={rows}
      empty="no flights"
      columns={{
        Scheduled: ({ scheduledAt }) => timeText(scheduledAt, 'HH:mm'),
        Flight: ({ flid, flight }) => <FlightLink flid={flid}>{flight}</FlightLink>,
        Estimated: ({ estimatedAt }) => timeText(estimatedAt, 'HH:mm'),
        'Gate or carousel': ({ gates, carousels }) => [...gates, ...carousels].join(' '),
        Status: ({ status }) => <Status status={status} />,
        Version: (row) => (
          <>
            {row.version} {!known.has(textOf(row)) && <b class="bad">{t('differs')}</b>}
          </>
        ),
      }}
    />
  );
}

function Assignment({ view, group, path, onDone }: Data & { path: string; onDone: () => void }): VNode {
  // The form has no field for these, so they stay as they are.
  const { from, to, current } = view ?? {};
  const send = ({ group, ...filters }: Query): Promise<string> =>
    change(path, { group: group ?? null, view: { ...filters, from, to, current } }, 'PUT');
  const sectors = new Set([...SECTORS, 'domestic,mixed', 'international,mixed', view?.sector ?? SECTORS[0]]);

  return (
    <ActionForm submit="Assign" send={send} onDone={onDone}>
      <Field label="Group" name="group" type="text" given={group ?? ''} />
      <Field
        label="Direction"
        name="direction"
        choices={choicesOf(['departure', 'arrival'])}
        given={view?.direction ?? ''}
      />
      <Field
        label="Sector"
        name="sector"
        choices={[...sectors].map((sector) => [sector, sectorText(sector)])}
        given={view?.sector ?? ''}
      />
      {Object.entries(FILTERS).map(([name, label]) => (
        <Field key={name} label={label} name={name} given={view?.[name as keyof typeof FILTERS] ?? ''} />
      ))}
      <Field label="Rows" name="limit" type="number" given={String(view?.limit ?? '')} />
    </ActionForm>
  );
}

function commandText({ type, flights, text }: Answer<typeof commandSchema>): VNode | string {
  if (flights) return flights.join(' ') || <small>{t('no flights')}</small>;

  if (text === undefined) return type;

  return text ? t('Notice: {0}', text) : t('End of the notice');
}

export function Screen({ deviceNo }: { deviceNo: string }): VNode {
  const path = `/screens/${encodeURIComponent(deviceNo)}`;
  const page = useApi<Data>(path, 2000);
  const commands = useApi<Answer<typeof commandSchema>[]>(`${path}/commands`, 2000);

  const content = (screen: Data): VNode => (
    <>
      <h1>
        {deviceNo} <Badge word={screen.state} />
      </h1>
      <p class="bar">
        {screen.via && <span>{screen.via.toUpperCase()}</span>}
        {screen.silentMs !== null && <span>{t('Last heard {0} ago', ageText(screen.silentMs))}</span>}
        <Action
          label={t('Retire')}
          confirm={t('Retire {0}? It is cleared, and loses its view.', deviceNo)}
          run={() => change(path, {}, 'DELETE').then((done) => (location.assign(urlOf('/screens')), done))}
        />
      </p>
      <Assignment {...screen} path={path} onDone={page.reload} />
      <ActionForm submit="Send" send={(notice) => change(`${path}/notice`, notice)} onDone={commands.reload}>
        <NoticeFields />
      </ActionForm>

      <div class="pair">
        <section>
          <h2>{t('Should show')}</h2>
          <Rows rows={screen.expected} others={screen.confirmed} />
        </section>
        <section>
          <h2>
            {t('Last confirmed')} <small>{timeText(screen.confirmedAt)}</small>
          </h2>
          <Rows rows={screen.confirmed} others={screen.expected} />
        </section>
      </div>

      <h2>{t('Errors')}</h2>
      <Table
        rows={screen.errors}
        empty="There are none."
        columns={{
          Code: ({ code }) => code,
          Detail: ({ message }) => message,
          Times: ({ count }) => count,
          'Last seen': ({ lastAt }) => <time>{timeText(lastAt)}</time>,
        }}
      />
      {screen.status && (
        <details>
          <summary>{t('Its latest status and readings')}</summary>
          <pre>{[screen.status, screen.data].join('\n')}</pre>
        </details>
      )}

      <h2>{t('Commands')}</h2>
      <Loaded from={commands}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ commandId }) => commandId}
            empty="There are none."
            columns={{
              When: ({ createdAt }) => <time>{timeText(createdAt)}</time>,
              What: commandText,
              State: ({ state }) => <Badge word={state} />,
              Attempts: ({ attempts }) => attempts,
              Confirmed: ({ confirmedAt }) => <time>{timeText(confirmedAt, 'HH:mm:ss.SSS')}</time>,
              Detail: ({ message }) => message,
            }}
          />
        )}
      </Loaded>
    </>
  );

  return <Loaded from={page}>{content}</Loaded>;
}
