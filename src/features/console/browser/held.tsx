/** The flights that a short snapshot would have removed. */
import type { VNode } from 'preact';
import type { holdSchema } from '../routes/hold.js';
import { type Answer, call, pageQuery, urlOf, useApi } from './api.js';
import { directionText } from './flights.js';
import { Action } from './forms.js';
import { type Text, t } from './language.js';
import { Empty, FlightLink, Loaded, MessageLink, Time, TO_THE_MINUTE, timeText } from './parts.js';
import { type Columns, LIMITS, ShowAll, Table } from './table.js';

type Hold = Answer<typeof holdSchema>;

const QUESTIONS = { confirm: 'Take {0} flights off every board?', discard: 'Keep {0} flights on the boards?' } as const;

const OUTCOMES = {
  confirm: '{0} flights are taken off the boards.',
  discard: '{0} flights stay on the boards.',
} as const;

function Lacking<Row>({ rows, columns }: { rows: Row[]; columns: Columns<Row> }): VNode {
  const query = pageQuery();
  const shown = query.limit ? rows : rows.slice(0, LIMITS.shown);

  return (
    <Table rows={shown} all={() => Promise.resolve({ rows })} columns={columns} empty="There are none.">
      {shown.length < rows.length && <ShowAll query={query} />}
    </Table>
  );
}

function Decision({ snapshot, flights, swap, swapLacks, onDone }: Hold & { onDone: () => void }): VNode {
  const requests = <a href={urlOf('/requests')}>{t('The answer to a request for the schedule may settle this.')}</a>;

  // The hold is named in the call, so that a decision cannot fall on a later one.
  const shown = swap ? { swap } : { seq: snapshot?.seq };
  const count = (swapLacks ?? flights).length;
  const decide = async (decision: keyof typeof OUTCOMES): Promise<string> =>
    t(OUTCOMES[decision], (await call<{ count: number }>(`/hold/${decision}`, shown)).count);
  const button = (label: Text, decision: keyof typeof QUESTIONS): VNode => (
    <Action label={t(label)} run={() => decide(decision)} confirm={t(QUESTIONS[decision], count)} onDone={onDone} />
  );

  if (swap && swapLacks) {
    return (
      <>
        <p>
          {t(
            'Going live is held, so the boards still show the flights from before. Either the mailbox has no snapshot, or we lack too many of those flights.',
          )}{' '}
          {requests}
        </p>
        <p class="bar">{button('Confirm: go live without them', 'confirm')}</p>
        <Lacking rows={swapLacks} columns={{ FLID: (flid) => flid }} />
      </>
    );
  }
  if (!snapshot) return <Empty text="No snapshot is held." />;

  const { id, seq, heldAt } = snapshot;

  return (
    <>
      <p>
        {t('The snapshot of {0} lacked these {1} flights. They are still on the boards.', timeText(heldAt), count)}{' '}
        {id !== null && <MessageLink id={id} seq={seq} isNamed />} {requests}
      </p>
      <p class="bar">
        {button('Discard: keep them', 'discard')}
        {button('Confirm: remove them', 'confirm')}
      </p>
      <Lacking
        rows={flights}
        columns={{
          Flight: ({ FLID, FLNO }) => <FlightLink flid={FLID}>{FLNO}</FlightLink>,
          FLID: ({ FLID }) => FLID,
          Direction: directionText,
          Scheduled: ({ scheduledAt }) => <Time at={scheduledAt} format={TO_THE_MINUTE} />,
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
