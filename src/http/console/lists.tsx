/** The views that are one table each. */
import type { VNode } from 'preact';
import { CATEGORY_BY_CODE, USUAL_CATEGORIES } from '../../sis/categories.js';
import type { historyPageSchema } from '../routes/history.js';
import type { actionsSchema, categoriesSchema, recordsSchema, unmappedSchema } from '../routes/overview.js';
import type { requestSchema } from '../views.js';
import { Action } from './actions.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { Badge, Field, FlightLink, Loaded, LoadedTable, MessageLink, Search, Table } from './parts.js';
import { timeText } from './time.js';
import { Value } from './values.js';

export function Requests(): VNode {
  const requests = useApi<Answer<typeof requestSchema>[]>('/requests', 2000);

  return (
    <>
      <h1>Requests to the AODB</h1>
      <p class="bar">
        <Action path="/schd/sync" onDone={requests.reload}>
          Ask for the schedule
        </Action>
        <Action path="/refdata/sync" onDone={requests.reload}>
          Ask for the {USUAL_CATEGORIES.length} usual reference lists
        </Action>
        <a href="/admin/reference">Ask for one list</a>
      </p>
      <LoadedTable
        from={requests}
        empty="Nothing has been asked yet."
        columns={{
          Id: ({ id }) => id,
          Asked: ({ createdAt }) => <time>{timeText(createdAt)}</time>,
          For: ({ type, subtype }) => (
            <>
              {CATEGORY_BY_CODE.get(subtype)?.label ?? 'Schedule'}{' '}
              <small>
                {type}/{subtype}
              </small>
            </>
          ),
          State: ({ state, write }) => (
            <>
              <Badge>{state}</Badge> {write === 'uncertain' && <small>may not have been written</small>}
            </>
          ),
          Since: ({ updatedAt }) => <time>{timeText(updatedAt)}</time>,
          Attempt: ({ attempt }) => attempt,
          SEQN: ({ seqn }) => seqn,
          Detail: ({ detail }) => detail,
        }}
      />
    </>
  );
}

export function Categories(): VNode {
  const categories = useApi<Answer<typeof categoriesSchema>>('/reference', 3000);

  return (
    <>
      <h1>Reference data</h1>
      <LoadedTable
        from={categories}
        empty=""
        columns={{
          Category: ({ code, label }) => (
            <>
              <a href={`/admin/reference/${code}`}>{label}</a> <small>{code}</small>
            </>
          ),
          Records: ({ count }) => count.toLocaleString('en'),
          '': ({ code }) => (
            <Action path="/refdata/sync" body={{ categories: [code] }} onDone={categories.reload}>
              Ask the AODB
            </Action>
          ),
        }}
      />
    </>
  );
}

export function Records({ category }: { category: string }): VNode {
  const records = useApi<Answer<typeof recordsSchema>>(`/reference/${encodeURIComponent(category)}${location.search}`);

  const fieldsOf = (fields: Record<string, unknown>): VNode => (
    <div class="item">
      {Object.entries(fields).map(([tag, value]) => (
        <span key={tag}>
          <small>{tag}</small> <Value name="" value={value} names={{}} />
        </span>
      ))}
    </div>
  );

  return (
    <>
      <h1>{CATEGORY_BY_CODE.get(category)?.label ?? category}</h1>
      <Search>
        <Field label="Containing" name="text" />
      </Search>
      <Loaded from={records}>
        {(rows) => (
          <>
            <Table
              rows={rows}
              empty="No record matches."
              columns={{
                Code: ({ code }) => <b>{code}</b>,
                Fields: ({ fields }) => fieldsOf(fields),
                Changed: ({ updatedAt }) => <time>{timeText(updatedAt)}</time>,
              }}
            />
            {rows.length === 500 && <p>These are the first 500. Search to see others.</p>}
          </>
        )}
      </Loaded>
    </>
  );
}

export function Unmapped(): VNode {
  return (
    <>
      <h1>Unmapped fields</h1>
      <p>
        Tags and attributes that the AODB sent and we do not know, and values that we could not read. The rest of each
        message was applied.
      </p>
      <LoadedTable
        from={useApi<Answer<typeof unmappedSchema>>('/unmapped', 5000)}
        empty="Everything that the AODB sent had its place."
        columns={{
          Path: ({ path }) => <code>{path}</code>,
          Times: ({ count }) => count,
          Sample: ({ sample }) => sample,
          'Last seen': ({ lastSeenAt }) => <time>{timeText(lastSeenAt)}</time>,
          Message: ({ mailboxId, lastSeq }) => mailboxId && <MessageLink id={mailboxId} seq={lastSeq} />,
        }}
      />
    </>
  );
}

export function Actions(): VNode {
  return (
    <>
      <h1>Operator actions</h1>
      <LoadedTable
        from={useApi<Answer<typeof actionsSchema>>('/actions', 5000)}
        empty="No one has done anything yet."
        columns={{
          When: ({ at }) => <time>{timeText(at)}</time>,
          Who: ({ actor }) => actor,
          Did: ({ action }) => action,
          What: ({ detail }) => detail,
        }}
      />
    </>
  );
}

export function History(): VNode {
  const query = pageQuery();

  return (
    <>
      <h1>Past flights</h1>
      <Search>
        <Field label="Flight number" name="flight" />
        <Field label="FLID" name="flid" />
        <Field label="From" name="from" type="date" />
        <Field label="To" name="to" type="date" />
      </Search>
      <Loaded from={useApi<Answer<typeof historyPageSchema>>(`/history${queryText(query)}`)}>
        {({ flights, total, page, size }) => (
          <>
            <Table
              rows={flights}
              empty="No past flight matches."
              columns={{
                Flight: ({ FLID, FLNO }) => (
                  <FlightLink flid={FLID}>
                    <b>{FLNO}</b>
                  </FlightLink>
                ),
                Direction: ({ MVIN }) => (MVIN === 'A' ? 'arrival' : 'departure'),
                Scheduled: ({ scheduledAt }) => <time>{timeText(scheduledAt, 'yyyy-MM-dd HH:mm')}</time>,
                Actual: ({ actualAt }) => <time>{timeText(actualAt, 'yyyy-MM-dd HH:mm')}</time>,
                Removed: ({ removedReason }) => removedReason,
              }}
            />
            {page * size < total && (
              <p>
                <a href={queryText({ ...query, page: String(page + 1) })}>Earlier flights</a>{' '}
                <small>{total} in all</small>
              </p>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
