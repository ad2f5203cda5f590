/** One message: how it ended, and its XML. */
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import xmlFormat from 'xml-formatter';
import type { wholeMessageSchema } from '../routes/messages.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { Remedies, State } from './messages.js';
import { FlightLink, Loaded } from './parts.js';
import { timeText } from './time.js';

type Data = Answer<typeof wholeMessageSchema>;

const SHOWN_LENGTH = 100_000;

/** One flight's record from a message that holds many. */
function recordIn(xml: string, flid: string | undefined): string | undefined {
  const records = xml.split(/(?=<FLTR[\s>])/).slice(1);
  const record =
    records.length > 1 ? records.find((each) => /<FLID>\s*([^<]*?)\s*</.exec(each)?.[1] === flid) : undefined;

  return record?.split(/(?<=<\/FLTR>)/)[0];
}

function Xml({ id, xml, truncated }: Data): VNode {
  const { flid } = pageQuery();
  const [isIndented, setIndented] = useState(true);
  const record = useMemo(() => recordIn(xml, flid), [xml]);
  const download = useMemo(() => URL.createObjectURL(new Blob([xml], { type: 'application/octet-stream' })), [xml]);

  const text = (record ?? xml).slice(0, SHOWN_LENGTH);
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
          Indented
        </button>
        <button type="button" aria-pressed={!isIndented} onClick={() => setIndented(false)}>
          As received
        </button>
        <a href={download} download={`message-${id}.xml`}>
          Download
        </a>
        {record && <small>Only the record of flight {flid} is shown.</small>}
        {!record && xml.length > SHOWN_LENGTH && <small>Only the start is shown.</small>}
        {truncated && <small>It was too large, and only its start was kept.</small>}
      </p>
      <pre>{isIndented && (record ?? isWellFormed(text)) ? xmlFormat(text, options) : text}</pre>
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

export function MessagePage({ id }: { id: string }): VNode {
  const [isPending, setPending] = useState(false);
  const page = useApi<Data>(
    `/messages/${encodeURIComponent(id)}${queryText({ seq: pageQuery().seq ?? '' })}`,
    isPending ? 1000 : undefined,
  );
  if (page.data && isPending !== (page.data.state === 'pending')) setPending(!isPending);

  const content = (message: Data): VNode => (
    <>
      <h1>
        Message {message.id}{' '}
        <small>
          {message.type}/{message.subtype}
        </small>{' '}
        <State {...message} />
      </h1>
      {message.reason && (
        <p class={message.state === 'dead' ? 'problem' : 'note'}>
          {message.state === 'dead' ? message.reason : `${message.reason}: ${message.detail}`}
        </p>
      )}
      <p class="bar">
        <span>
          {message.replays > 0 ? 'Replayed' : 'Arrived'} {timeText(message.waitingSince)}
        </span>
        <span>Finished {timeText(message.finishedAt) || 'not yet'}</span>
        <span>Written back {timeText(message.writtenBackAt) || 'not yet'}</span>
        <Remedies {...message} onDone={page.reload} />
      </p>
      <p class="bar">
        {[...new Set([message.FLID ?? [], message.flights.slice(0, 20)].flat())].map((flid) => (
          <FlightLink key={flid} flid={flid}>
            flight {flid}
          </FlightLink>
        ))}
      </p>
      <Xml {...message} />
    </>
  );

  return <Loaded from={page}>{content}</Loaded>;
}
