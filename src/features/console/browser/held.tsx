/** The flights that a short snapshot would have removed. */
import type { VNode } from 'preact';
import type { holdSchema } from '../routes/hold.js';
import { Action, change } from './actions.js';
import { type Answer, pageQuery, useApi } from './api.js';
import { t } from './language.js';
import { LIMITS, ShowAll } from './listing.js';
import { Empty, FlightLink, Loaded, MessageLink } from './parts.js';
import { type Columns, Table } from './table.js';
import { minuteText, timeText } from './time.js';

type Hold = Answer<typeof holdSchema>;

function Lacking<Row>({ rows, columns }: { rows: Row[]; columns: Columns<Row> }): VNode {
  const query = pageQuery();
  const shown = query.limit ? rows : rows.slice(0, LIMITS.shown);

  return (
    <Table rows={shown} all={() => Promise.resolve({ rows })} columns={columns} empty="There are none.">
      {shown.length < rows.length && <ShowAll query={query} />}
    </Table>
  );
}

function Requested(): VNode {
  return <a href="/admin/requests">{t('The answer to a request for the schedule may settle this.')}</a>;
}

function HeldSwap({ swap, flids, onDone }: { swap: string; flids: string[]; onDone: () => void }): VNode {
  return (
    <>
      <p>
        {t(
          'Going live is held, so the boards still show the flights from before. Either the mailbox has no snapshot, or we lack too many of those flights.',
        )}{' '}
        <Requested />
      </p>
      <p class="bar">
        <Action
          label={t('Confirm: go live without them')}
          run={() => change('/hold/confirm', { swap })}
          confirm={t('Take {0} flights off every board?', flids.length)}
          onDone={onDone}
        />
      </p>
      <Lacking rows={flids} columns={{ FLID: (flid) => flid }} />
    </>
  );
}

function Decision({ snapshot, flights, swap, swapLacks, onDone }: Hold & { onDone: () => void }): VNode {
  if (swap && swapLacks) return <HeldSwap swap={swap} flids={swapLacks} onDone={onDone} />;
  if (!snapshot) return <Empty text="No snapshot is held." />;

  const { id, seq, heldAt } = snapshot;

  return (
    <>
      <p>
        {t(
          'The snapshot of {0} lacked these {1} flights. They are still on the boards.',
          timeText(heldAt),
          flights.length,
        )}{' '}
        {id !== null && (
          <MessageLink id={id} seq={seq}>
            {t('message {0}', id)}
          </MessageLink>
        )}{' '}
        <Requested />
      </p>
      <p class="bar">
        <Action
          label={t('Discard: keep them')}
          run={() => change('/hold/discard', { seq })}
          confirm={t('Keep {0} flights on the boards?', flights.length)}
          onDone={onDone}
        />
        <Action
          label={t('Confirm: remove them')}
          run={() => change('/hold/confirm', { seq })}
          confirm={t('Take {0} flights off every board?', flights.length)}
          onDone={onDone}
        />
      </p>
      <Lacking
        rows={flights}
        columns={{
          Flight: ({ FLID, FLNO }) => <FlightLink flid={FLID}>{FLNO}</FlightLink>,
          FLID: ({ FLID }) => FLID,
          Direction: ({ MVIN }) => t(MVIN === 'A' ? 'arrival' : 'departure'),
          Scheduled: ({ scheduledAt }) => <time>{minuteText(scheduledAt)}</time>,
        }}
      />
    </>
  );
}

export function Held(): VNode {
  const hold = useApi<Hold>('/hold', 5000);

  return (
    <>
      <h1>{t('Held removals')}</h1>
      <Loaded from={hold}>{(data) => <Decision {...data} onDone={hold.reload} />}</Loaded>
    </>
  );
}
