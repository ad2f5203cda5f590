import type { VNode } from 'preact';
import { MESSAGE_STATES } from '../../rules/outcome.js';
import type { messagePageSchema } from '../routes/messages.js';
import { Action } from './actions.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { Badge, Field, FlightLink, Loaded, MessageLink, Search, Table } from './parts.js';
import { instantOf, timeText } from './time.js';

type Data = Answer<typeof messagePageSchema>;

export type Message = Data['messages'][number];

export function Remedies({ id, seq, state, dismissed, onDone }: Message & { onDone: () => void }): VNode {
  return (
    <>
      {(state === 'dead' || state === 'skipped') && (
        <Action path={`/messages/${id}/replay?seq=${seq}`} onDone={onDone}>
          Replay
        </Action>
      )}
      {state === 'dead' && !dismissed && (
        <Action path={`/messages/${id}/dismiss?seq=${seq}`} onDone={onDone}>
          Dismiss
        </Action>
      )}
      {state === 'pending' && !dismissed && (
        <Action
          path={`/messages/${id}/dismiss?seq=${seq}`}
          confirm={`Give up message ${id}? Its change will not be applied.`}
          onDone={onDone}
        >
          Give up
        </Action>
      )}
    </>
  );
}

export function State({ state, dismissed, replayAsked }: Message): VNode {
  return (
    <>
      <Badge>{state}</Badge> {dismissed && <Badge>dismissed</Badge>} {replayAsked && <Badge>to be replayed</Badge>}
    </>
  );
}

export function Messages(): VNode {
  const { before, ...typed } = pageQuery();
  const filter = {
    ...typed,
    ...(typed.from && { from: instantOf(typed.from) }),
    ...(typed.to && { to: instantOf(typed.to) }),
  };
  const page = useApi<Data>(`/messages${queryText({ ...filter, ...(before && { before }) })}`, 5000);

  const toAll = (remedy: string, label: string, which: string): VNode => (
    <Action
      path={`/messages/${remedy}`}
      body={filter}
      confirm={`${label} every ${which} message that matches this search, on all pages?`}
      onDone={page.reload}
    >
      {label} all that match
    </Action>
  );

  const content = ({ messages, before: next }: Data): VNode => (
    <>
      {Object.keys(filter).length > 0 && messages.some(({ reason }) => reason) && (
        <p class="bar">
          {toAll('replay', 'Replay', 'dead or skipped')} {toAll('dismiss', 'Dismiss', 'dead')}
        </p>
      )}
      <Table
        rows={messages}
        keyOf={({ seq }) => seq}
        empty="No message matches."
        columns={{
          Id: ({ id, seq }) => <MessageLink id={id} seq={seq} />,
          Queued: ({ waitingSince, replays }) => (
            <>
              <time>{timeText(waitingSince)}</time> {replays > 0 && <small>replayed</small>}
            </>
          ),
          Type: ({ type, subtype }) => (type ? `${type}/${subtype}` : 'unreadable'),
          Flight: ({ FLID, flightNumber }) =>
            FLID && (
              <>
                <FlightLink flid={FLID} /> <small>{flightNumber}</small>
              </>
            ),
          State,
          Reason: ({ detail }) => detail,
          '': (message) => <Remedies {...message} onDone={page.reload} />,
        }}
      />
      {next && (
        <p>
          <a href={queryText({ ...typed, before: String(next) })}>Older messages</a>
        </p>
      )}
    </>
  );

  return (
    <>
      <h1>Messages</h1>
      <Search>
        <Field label="Mailbox id" name="id" />
        <Field label="Flight number or FLID" name="flight" />
        <Field label="Type or subtype" name="type" />
        <Field label="State" name="state" choices={MESSAGE_STATES} />
        <Field label="Dismissed" name="dismissed" choices={['true', 'false']} />
        <Field label="From" name="from" type="datetime-local" />
        <Field label="To" name="to" type="datetime-local" />
      </Search>
      <Loaded from={page}>{content}</Loaded>
    </>
  );
}
