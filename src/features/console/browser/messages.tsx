/** The search of the messages, and one message with its XML. */
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import xmlFormat from 'xml-formatter';
import { MESSAGE_STATES } from '../../../rules/message.js';
import type { countSchema, messagePageSchema, wholeMessageSchema } from '../routes/messages.js';
import { type Answer, call, pageQuery, type Query, queryText, useApi, useQuery } from './api.js';
import { Action, choicesOf, Field, Search } from './forms.js';
import { type Text, t } from './language.js';
import { MessageProgress } from './message-progress.js';
import { Badge, FlightLink, Loaded, MessageLink, Time, timeText, withNote } from './parts.js';
import { type Columns, Table } from './table.js';

type Page = Answer<typeof messagePageSchema>;

type Message = Page['messages'][number];

const MOST_EXPORTED = 20_000;

function Remedies({ id, seq, state, dismissed, onDone }: Message & { onDone: () => void }): VNode {
  const remedy = (name: string): Promise<unknown> =>
    call(`/messages/${id}/${name}?seq=${seq}&dismissed=${dismissed}`, {});

  // Each try is followed afresh, though the message is the same.
  const progress = (): VNode => <MessageProgress key={performance.now()} id={id} seq={seq} />;

  return (
    <>
      {(state === 'dead' || state === 'skipped') && (
        <Action label={t('Replay')} run={() => remedy('replay').then(progress)} onDone={onDone} />
      )}
      {state === 'dead' && !dismissed && (
        <Action
          label={t('Dismiss')}
          run={() => remedy('dismiss').then(() => t('Message {0} is dismissed.', id))}
          onDone={onDone}
        />
      )}
      {state === 'pending' && !dismissed && (
        <Action
          label={t('Give up')}
          run={() => remedy('dismiss').then(progress)}
          confirm={t('Give up message {0}? Its change will not be applied.', id)}
          onDone={onDone}
        />
      )}
    </>
  );
}

export function State({ state, dismissed, replayAsked, isOwn }: Message): VNode {
  return (
    <>
      <Badge word={state} /> {dismissed && <Badge word="dismissed" />} {replayAsked && <Badge word="to_be_replayed" />}{' '}
      {isOwn && <Badge word="ours" />}
    </>
  );
}

const replayedText = ({ arrivedAt, waitingSince }: Message): string =>
  waitingSince === arrivedAt ? '' : t('Replayed {0}', timeText(waitingSince));

export function messageColumns(onDone: () => void): Columns<Message> {
  return {
    Id: ({ id, seq }) => <MessageLink id={id} seq={seq} />,
    Arrived: (message) => withNote(<Time at={message.arrivedAt} />, replayedText(message)),
    Type: ({ type, subtype }) => (type ? `${type}/${subtype}` : t('unreadable')),
    Flight: ({ FLID, flightNumber, finishedAt }) =>
      FLID && withNote(<FlightLink flid={FLID} when={finishedAt ?? undefined} />, flightNumber),
    State: (message) => <State {...message} />,
    Reason: ({ detail }) => detail,
    '': (message) => message.state !== 'applied' && <Remedies {...message} onDone={onDone} />,
  };
}

const QUESTIONS: Record<'replay' | 'dismiss', Text> = {
  replay: 'Replay the {0} dead or skipped messages that match this search?',
  dismiss: 'Dismiss the {0} dead letters that match this search?',
};

const OUTCOMES: Record<keyof typeof QUESTIONS, Text> = {
  replay: '{0} messages are queued to run again. The list will show how each one ends.',
  dismiss: '{0} dead letters are dismissed.',
};

/** It acts on those that were counted: not on any that arrive while the question is open. */
async function remedyAll(remedy: keyof typeof QUESTIONS, filter: Query): Promise<string | null> {
  // A date that is half typed is in the form, but not in the search.
  if (!document.querySelector<HTMLFormElement>('main form')?.reportValidity()) return null;

  const counting = `/messages/count${queryText({ ...filter, remedy })}`;
  const { count, before } = await call<Answer<typeof countSchema>>(counting);
  if (count === 0) return t('There are none.');

  if (!confirm(t(QUESTIONS[remedy], count))) return null;

  return t(OUTCOMES[remedy], (await call<{ count: number }>(`/messages/${remedy}`, { ...filter, before })).count);
}

/** A search for text is exported as far back as it has looked. */
async function allMessages(filter: Query): Promise<{ rows: Message[]; isCut: boolean }> {
  const rows: Message[] = [];
  let before: number | string | null = filter.before ?? '';

  while (before !== null && rows.length < MOST_EXPORTED) {
    const page: Page = await call<Page>(`/messages${queryText({ ...filter, before: String(before), limit: '500' })}`);
    rows.push(...page.messages);
    before = page.before;
  }
  return { rows, isCut: before !== null };
}

function lookedAtText({ messages, since, isAll }: NonNullable<Page['lookedAt']>, query: Query): string {
  const isNarrowed = Object.keys(query).some((name) => name !== 'text');
  if (isAll && !isNarrowed) return t('The text was looked for in all {0} messages.', messages);
  if (isAll && !query.before)
    return t('The text was looked for in the {0} messages that fit the other fields.', messages);

  return t('The text was looked for in {0} messages, back to {1}.', messages, timeText(since));
}

export function Messages(): VNode {
  const [query, setQuery] = useQuery();
  const list = useApi<Page>(`/messages${queryText(query)}`, 5000);

  const content = ({ messages, before: next, lookedAt }: Page): VNode => {
    // "All that match" covers every page of a search. With text, it covers only the messages that were looked through.
    const { before, ...search } = query;
    const filter = lookedAt ? { ...query, after: String(lookedAt.after) } : search;
    const hasRemedies = Object.keys(search).length > 0;

    const toAll = (remedy: keyof typeof QUESTIONS, label: Text): VNode => (
      <Action label={t(label)} disabled={list.isBehind} run={() => remedyAll(remedy, filter)} onDone={list.reload} />
    );

    return (
      <>
        {lookedAt && <p class="note">{lookedAtText(lookedAt, query)}</p>}
        {hasRemedies && (
          <p class="bar">
            {toAll('replay', 'Replay all that match')} {toAll('dismiss', 'Dismiss all that match')}
          </p>
        )}
        <Table
          rows={messages}
          all={() => allMessages(filter)}
          keyOf={({ seq }) => seq}
          empty="No message matches."
          columns={messageColumns(list.reload)}
        >
          {next && <a href={queryText({ ...search, before: String(next) })}>{t('Older messages')}</a>}
        </Table>
      </>
    );
  };

  return (
    <>
      <h1>{t('Messages')}</h1>
      <Search onChange={setQuery}>
        <Field label="Mailbox id" name="id" />
        <Field label="Flight number or FLID" name="flight" />
        <Field label="Type or subtype" name="type" />
        <Field label="Text in the XML" name="text" />
        <Field label="State" name="state" choices={choicesOf(MESSAGE_STATES)} />
        <Field label="Dismissed" name="dismissed" choices={Object.entries({ true: t('yes'), false: t('no') })} />
        <Field label="From" name="from" type="datetime-local" />
        <Field label="To" name="to" type="datetime-local" />
      </Search>
      <Loaded from={list}>{content}</Loaded>
    </>
  );
}

type WholeMessage = Answer<typeof wholeMessageSchema>;

const SHOWN_LENGTH = 100_000;

function Xml({ id, xml, record, truncated }: WholeMessage): VNode {
  const { flid = '' } = pageQuery();
  const [isIndented, setIndented] = useState(true);
  const download = useMemo(() => URL.createObjectURL(new Blob([xml], { type: 'application/octet-stream' })), [xml]);

  const text = (record || xml).slice(0, SHOWN_LENGTH);
  const options = {
    indentation: '  ',
    collapseContent: true,
    lineSeparator: '\n',
    throwOnFailure: false,
    strictMode: true,
  };

  return (
    <>
      <p class="bar">
        <button type="button" aria-pressed={isIndented} onClick={() => setIndented(true)}>
          {t('Indented')}
        </button>
        <button type="button" aria-pressed={!isIndented} onClick={() => setIndented(false)}>
          {t('As received')}
        </button>
        <a href={download} download={`message-${id}.xml`}>
          {t('Download')}
        </a>
        {record && <small>{t('Only the record of flight {0} is shown.', flid)}</small>}
        {record === '' && <b>{t('This message has no record of flight {0}.', flid)}</b>}
        {!record && xml.length > SHOWN_LENGTH && <small>{t('Only the start is shown.')}</small>}
        {truncated && <small>{t('It was too large, and only its start was kept.')}</small>}
      </p>
      <pre>{isIndented && isWellFormed(record ? `<r>${text}</r>` : text) ? xmlFormat(text, options) : text}</pre>
    </>
  );
}

/** The formatter would mend broken XML, and so hide what is wrong with it. */
function isWellFormed(xml: string): boolean {
  return (
    !xml.includes('<!DOCTYPE') &&
    !new DOMParser().parseFromString(xml.trimStart(), 'text/xml').querySelector('parsererror')
  );
}

const SHOWN_FLIGHTS = 20;

export function MessagePage({ id }: { id: string }): VNode {
  const [isPending, setPending] = useState(false);
  const path = `/messages/${encodeURIComponent(id)}${queryText(pageQuery())}`;
  const page = useApi<WholeMessage>(path, isPending ? 1000 : undefined);
  if (page.data && isPending !== (page.data.state === 'pending')) setPending(!isPending);

  const content = (message: WholeMessage): VNode => (
    <>
      <h1>
        {withNote(t('Message {0}', message.id), `${message.type}/${message.subtype}`)} <State {...message} />
      </h1>
      {message.reason && (
        <p class={message.state === 'dead' ? 'problem' : 'note'}>
          {message.detail} <small>{message.reason.split(':')[0]}</small>
        </p>
      )}
      <p class="bar">
        <span>{t('Arrived {0}', timeText(message.arrivedAt))}</span>
        {replayedText(message) && <span>{replayedText(message)}</span>}
        <span>{t('Finished {0}', timeText(message.finishedAt) || t('not yet'))}</span>
        <span>{t('Written back {0}', timeText(message.writtenBackAt) || t('not yet'))}</span>
        <Remedies {...message} onDone={page.reload} />
      </p>
      <p class="bar">
        {[...new Set([message.FLID ?? [], message.flights.slice(0, SHOWN_FLIGHTS)].flat())].map((flid) => (
          <FlightLink key={flid} flid={flid} when={message.finishedAt ?? undefined}>
            {t('flight {0}', flid)}
          </FlightLink>
        ))}
        {message.flights.length > SHOWN_FLIGHTS && <small>{t('and other flights')}</small>}
      </p>
      <Xml {...message} />
    </>
  );

  return <Loaded from={page}>{content}</Loaded>;
}
