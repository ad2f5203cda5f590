/** All screens, and what can be done to many at once. */
import type { VNode } from 'preact';
import { SCREEN_STATES } from '../../rules/screens/condition.js';
import type { screenListSchema } from '../routes/screens.js';
import { ActionForm } from './actions.js';
import { type Answer, call, pageQuery, queryText, useApi } from './api.js';
import { Badge, Field, FlightLink, Loaded, ScreenLink, Search, Table } from './parts.js';
import { NoticeFields, viewText } from './screen.js';
import { timeText } from './time.js';

type Data = Answer<typeof screenListSchema>;

function Brief({ rows }: { rows: Data['screens'][number]['expected'] }): VNode {
  return (
    <>
      {rows?.length === 0 && <small>no flights</small>}
      {rows?.map(({ flid, flight, status }) => (
        <div key={flid}>
          <FlightLink flid={flid}>{flight}</FlightLink> <small>{status.en}</small>
        </div>
      ))}
    </>
  );
}

function List({ isDriven, counts, screens, total }: Data): VNode {
  const query = pageQuery();

  return (
    <>
      {!isDriven && <p class="note">No screen is driven: MQTT_URL is not set, or this is a shadow.</p>}
      <p class="bar">
        {SCREEN_STATES.map((state) => (
          <a key={state} href={queryText({ state })}>
            <Badge>{state}</Badge> {counts[state]}
          </a>
        ))}
      </p>
      <Table
        rows={screens}
        keyOf={({ deviceNo }) => deviceNo}
        empty="No screen matches. A screen appears here with its first status."
        columns={{
          Screen: ({ deviceNo }) => <ScreenLink deviceNo={deviceNo} />,
          Group: ({ group }) => group,
          State: ({ state }) => <Badge>{state}</Badge>,
          View: ({ view }) => viewText(view),
          'Should show': ({ expected }) => <Brief rows={expected} />,
          'Last confirmed': ({ confirmed }) => <Brief rows={confirmed} />,
          When: ({ confirmedAt }) => <time>{timeText(confirmedAt)}</time>,
        }}
      />
      {total > screens.length && <a href={queryText({ ...query, limit: String(total) })}>Show all {total}</a>}
    </>
  );
}

export function Screens(): VNode {
  const list = useApi<Data>(`/screens${queryText(pageQuery())}`, 5000);

  const upload = ({ charset }: Record<string, string>, form: FormData): Promise<unknown> =>
    call('/screens/assignments', new Blob([form.get('sheet') ?? ''], { type: `text/csv; charset=${charset}` }));

  return (
    <>
      <h1>Screens</h1>
      <details>
        <summary>Assign many from a spreadsheet</summary>
        <p>
          Save it as CSV, with headings such as: <code>deviceNo,group,direction,gate,counter,carousel,limit</code>
        </p>
        <ActionForm submit="Assign" send={upload} onDone={list.reload}>
          <Field label="File" name="sheet" type="file" required />
          <Field label="Saved as" name="charset" choices={['utf-8', 'gbk', 'utf-16']} required />
        </ActionForm>
      </details>
      <details>
        <summary>Send a notice to a group</summary>
        <ActionForm submit="Send" send={(notice) => call('/screens/notice', notice)} onDone={list.reload}>
          <Field label="Group" name="group" choices={list.data?.groups ?? []} required />
          <NoticeFields />
        </ActionForm>
      </details>
      <Search>
        <Field label="Screen, group or code" name="text" />
        <Field label="State" name="state" choices={SCREEN_STATES} />
      </Search>
      <Loaded from={list}>{List}</Loaded>
    </>
  );
}
