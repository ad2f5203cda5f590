/** One message: how it ended, and its XML. */
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import xmlFormat from 'xml-formatter';
import type { wholeMessageSchema } from '../routes/messages.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { t } from './language.js';
import { Remedies, replayedText, State } from './messages.js';
import { FlightLink, Loaded } from './parts.js';
import { timeText } from './time.js';

type Data = Answer<typeof wholeMessageSchema>;

const SHOWN_LENGTH = 100_000;

function Xml({ id, xml, record, truncated }: Data): VNode {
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

export function MessagePage({ id }: { id: string }): VNode {
  const [isPending, setPending] = useState(false);
  const page = useApi<Data>(
    `/messages/${encodeURIComponent(id)}${queryText(pageQuery())}`,
    isPending ? 1000 : undefined,
  );
  if (page.data && isPending !== (page.data.state === 'pending')) setPending(!isPending);

  const content = (message: Data): VNode => (
    <>
      <h1>
        {t('Message {0}', message.id)}{' '}
        <small>
          {message.type}/{message.subtype}
        </small>{' '}
        <State {...message} />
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
        {[...new Set([message.FLID ?? [], message.flights.slice(0, 20)].flat())].map((flid) => (
          <FlightLink key={flid} flid={flid}>
            {t('flight {0}', flid)}
          </FlightLink>
        ))}
      </p>
      <Xml {...message} />
    </>
  );

  return <Loaded from={page}>{content}</Loaded>;
}
