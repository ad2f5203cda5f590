/** One screen: what it should show beside what it last confirmed, and its commands and errors. */
import type { VNode } from 'preact';
import { durationText } from '../../rules/status.js';
import type { commandSchema, screenPageSchema } from '../routes/screens.js';
import { Action, ActionForm } from './actions.js';
import { type Answer, call, useApi } from './api.js';
import { Badge, Empty, Field, FlightLink, Loaded, LoadedTable, Table } from './parts.js';
import { timeText } from './time.js';

type Data = Answer<typeof screenPageSchema>;

const FILTERS = {
  terminal: 'Terminal',
  gate: 'Gate',
  counter: 'Counter',
  carousel: 'Carousel',
  airline: 'Airline',
  flight: 'Flight',
};

export function viewText(view: Data['view']): string {
  return Object.entries(view ?? {})
    .map(([name, value]) => `${name} ${String(value)}`)
    .join(', ');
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

/** A row that the other side lacks, or has in another version, is marked. */
function Rows({ rows, others }: { rows: Data['expected']; others: Data['expected'] }): VNode {
  if (!rows) return <Empty>Nothing yet.</Empty>;
  const known = new Set(others?.map((row) => JSON.stringify(row)));

  return (
    <Table
      rows={rows}
      empty="No flights."
      columns={{
        Scheduled: ({ scheduledAt }) => timeText(scheduledAt, 'HH:mm'),
        Flight: ({ flid, flight }) => <FlightLink flid={flid}>{flight}</FlightLink>,
        Estimated: ({ estimatedAt }) => timeText(estimatedAt, 'HH:mm'),
        'Gate or carousel': ({ gates, carousels }) => [...gates, ...carousels].join(' '),
        Status: ({ status }) => status.en,
        Version: (row) => (
          <>
            {row.version} {!known.has(JSON.stringify(row)) && <b class="bad">differs</b>}
          </>
        ),
      }}
    />
  );
}

function Assignment({ view, group, path, onDone }: Data & { path: string; onDone: () => void }): VNode {
  // The form has no field for these, so they stay as they are.
  const { from, to, current } = view ?? {};
  const send = ({ group, ...filters }: Record<string, string>): Promise<unknown> =>
    call(path, { group: group ?? null, view: { ...filters, from, to, current } }, 'PUT');

  return (
    <ActionForm submit="Assign" send={send} onDone={onDone}>
      <Field label="Group" name="group" type="text" given={group ?? ''} />
      <Field label="Direction" name="direction" choices={['departure', 'arrival']} given={view?.direction ?? ''} />
      {Object.entries(FILTERS).map(([name, label]) => (
        <Field key={name} label={label} name={name} given={view?.[name as keyof typeof FILTERS] ?? ''} />
      ))}
      <Field label="Rows" name="limit" type="number" given={String(view?.limit ?? '')} />
    </ActionForm>
  );
}

export function Screen({ deviceNo }: { deviceNo: string }): VNode {
  const path = `/screens/${encodeURIComponent(deviceNo)}`;
  const page = useApi<Data>(path, 2000);
  const commands = useApi<Answer<typeof commandSchema>[]>(`${path}/commands`, 2000);

  const content = (screen: Data): VNode => (
    <>
      <h1>
        {deviceNo} <Badge>{screen.state}</Badge>
      </h1>
      <p class="bar">
        {screen.silentMs !== null && <span>Last heard {durationText(screen.silentMs)} ago</span>}
        <Action
          path={path}
          method="DELETE"
          confirm={`Retire ${deviceNo}, and forget its view and its commands?`}
          onDone={() => location.assign('/admin/screens')}
        >
          Retire
        </Action>
      </p>
      <Assignment {...screen} path={path} onDone={page.reload} />
      <ActionForm submit="Send" send={(notice) => call(`${path}/notice`, notice)} onDone={commands.reload}>
        <NoticeFields />
      </ActionForm>

      <div class="pair">
        <section>
          <h2>Should show</h2>
          <Rows rows={screen.expected} others={screen.confirmed} />
        </section>
        <section>
          <h2>
            Last confirmed <small>{timeText(screen.confirmedAt)}</small>
          </h2>
          <Rows rows={screen.confirmed} others={screen.expected} />
        </section>
      </div>

      <h2>Errors</h2>
      <Table
        rows={screen.errors}
        empty="It has reported none."
        columns={{
          Code: ({ code }) => code,
          Detail: ({ message }) => message,
          Times: ({ count }) => count,
          'Last seen': ({ lastAt }) => <time>{timeText(lastAt)}</time>,
        }}
      />
      {screen.status && (
        <details>
          <summary>Its latest status and readings</summary>
          <pre>{[screen.status, screen.data].join('\n')}</pre>
        </details>
      )}

      <h2>Commands</h2>
      <LoadedTable
        from={commands}
        empty="It has been sent none."
        columns={{
          When: ({ createdAt }) => <time>{timeText(createdAt)}</time>,
          What: ({ flights, text }) => (flights ? flights.join(' ') || <small>no flights</small> : `Notice: ${text}`),
          State: ({ state }) => <Badge>{state}</Badge>,
          Attempts: ({ attempts }) => attempts,
          Confirmed: ({ confirmedAt }) => <time>{timeText(confirmedAt, 'HH:mm:ss.SSS')}</time>,
          Detail: ({ message }) => message,
        }}
      />
    </>
  );

  return <Loaded from={page}>{content}</Loaded>;
}
