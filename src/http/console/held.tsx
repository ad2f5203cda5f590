/** The flights that a short snapshot would have removed. */
import type { VNode } from 'preact';
import type { holdSchema } from '../routes/hold.js';
import { Action } from './actions.js';
import { type Answer, useApi } from './api.js';
import { Empty, FlightLink, Loaded, MessageLink, Table } from './parts.js';
import { timeText } from './time.js';

const MOST_ROWS = 2000;

type Hold = Answer<typeof holdSchema>;

function HeldSwap({ flids, onDone }: { flids: string[]; onDone: () => void }): VNode {
  return (
    <>
      <p>
        Going live is held, so the boards still show the flights from before. Either the mailbox has no snapshot, or we
        lack too many of those flights. The answer to our <a href="/admin/requests">request</a> for the schedule settles
        it.
      </p>
      <Action
        path="/hold/confirm"
        confirm={`Go live, and take ${flids.length} flights off every board?`}
        onDone={onDone}
      >
        Confirm: go live without them
      </Action>
      <Table rows={flids.slice(0, MOST_ROWS)} empty="We lack none of them." columns={{ FLID: (flid) => flid }} />
    </>
  );
}

function Decision({ snapshot, flights, swapLacks, onDone }: Hold & { onDone: () => void }): VNode {
  if (swapLacks) return <HeldSwap flids={swapLacks} onDone={onDone} />;
  if (!snapshot) return <Empty>No snapshot is held.</Empty>;

  const { id, seq, heldAt } = snapshot;
  const count = flights.length.toLocaleString('en');

  return (
    <>
      <p>
        The snapshot {id !== null && <MessageLink id={id} seq={seq} />} of <time>{timeText(heldAt)}</time> lacked these{' '}
        {count} flights. They are still on the boards. If a <a href="/admin/requests">request</a> for the schedule is
        still open, its answer may settle this.
      </p>
      <p class="bar">
        <Action path="/hold/discard" body={{ seq }} confirm={`Keep ${count} flights on the boards?`} onDone={onDone}>
          Discard: keep them
        </Action>
        <Action path="/hold/confirm" body={{ seq }} confirm={`Take ${count} flights off every board?`} onDone={onDone}>
          Confirm: remove them
        </Action>
      </p>
      <Table
        rows={flights.slice(0, MOST_ROWS)}
        empty="Each of them has since been named again, removed or archived."
        columns={{
          Flight: ({ FLID, FLNO }) => <FlightLink flid={FLID}>{FLNO}</FlightLink>,
          FLID: ({ FLID }) => FLID,
          Direction: ({ MVIN }) => (MVIN === 'A' ? 'Arrival' : 'Departure'),
          Scheduled: ({ scheduledAt }) => <time>{timeText(scheduledAt)}</time>,
        }}
      />
      {flights.length > MOST_ROWS && <p>These are the first {MOST_ROWS}. The command msgexchange held lists all.</p>}
    </>
  );
}

export function Held(): VNode {
  const hold = useApi<Hold>('/hold', 5000);

  return (
    <>
      <h1>Held removals</h1>
      <Loaded from={hold}>{(data) => <Decision {...data} onDone={hold.reload} />}</Loaded>
    </>
  );
}
