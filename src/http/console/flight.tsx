/** One flight: what it shows now, and which message made it so. */
import type { VNode } from 'preact';
import { FLIGHT_TAGS, type Item, TAG_BY_NAME } from '../../sis/tags.js';
import type { flightPageSchema } from '../routes/flights.js';
import { type Answer, useApi } from './api.js';
import { Badge, Empty, FlightLink, Loaded, MessageLink, ScreenLink, Table } from './parts.js';
import { timeText } from './time.js';
import { labelOf, Value } from './values.js';

type Data = Answer<typeof flightPageSchema>;
type Entry = Data['timeline'][number];

/** What people come to ask about stands first. */
const FIRST: readonly string[] = ['GTDT', 'SODT', 'ESTT', 'ACTT', 'EXSR', 'STND', 'CLDT', 'CKDT', 'ROUT'];

/** More changes than this, as when a flight is created, are folded away. */
const SHOWN_CHANGES = 5;

/** Whether a change gave the flight other gates, stands or belts, and not only other times for the same ones. */
function assigns(name: string, change: unknown[] = []): boolean {
  const tag = TAG_BY_NAME.get(name);
  const resource = tag?.shape === 'numbered' ? tag.fields[1]?.name : undefined;
  const [from, to] = change.map((items) =>
    JSON.stringify((items as Item[] | null)?.map?.((item) => item[resource ?? ''])),
  );

  return resource === undefined || from !== to;
}

function Values({ flight, timeline, names, flid }: Data & { flid: string }): VNode {
  const present = [...new Set([...FIRST, ...FLIGHT_TAGS.map(({ name }) => name)])].filter(
    (name) => flight?.[name] !== undefined,
  );

  const setBy = (name: string): VNode => {
    const touching = timeline.filter(({ changes }) => name in changes);
    const message = (touching.find(({ changes }) => assigns(name, changes[name])) ?? touching[0])?.message;
    return message ? (
      <MessageLink {...message} flid={flid}>
        message {message.id}
      </MessageLink>
    ) : (
      <small>pruned</small>
    );
  };

  return (
    <Table
      rows={present}
      empty="There are no values."
      columns={{
        Field: (name) => (
          <>
            {labelOf(name)} <small>{name}</small>
          </>
        ),
        Value: (name) => <Value name={name} value={flight?.[name]} names={names} />,
        'Set by': setBy,
      }}
    />
  );
}

function deliveryText({ deliveries, message, version, isDueOnSchd }: Entry): string {
  const texts = deliveries.map(({ change, key, sentAt, overtakenAt, error }) => {
    const refusal = error && `refused${overtakenAt ? ' and overtaken' : ''}: ${error}`;
    const fate = sentAt ? `sent ${timeText(sentAt, 'HH:mm:ss.SSS')}` : (refusal ?? 'waiting');
    return `${change} of ${key} on msg, ${fate}`;
  });
  const isSnapshot = message?.type === 'SCHD' && message.subtype !== 'ADFT';

  return (
    texts.join('; ') || (isSnapshot && version ? `${isDueOnSchd ? 'waiting' : 'sent'} on schd` : 'nothing to send')
  );
}

function Step({ entry, names, flid }: { entry: Entry; names: Data['names']; flid: string }): VNode {
  const { message, version, deliveries } = entry;
  const changes = Object.entries(entry.changes);

  const table = (
    <Table
      rows={changes}
      empty=""
      columns={{
        Field: ([name]) => labelOf(name),
        From: ([name, [from]]) => <Value name={name} value={from} names={names} />,
        To: ([name, [, to]]) => <Value name={name} value={to} names={names} />,
      }}
    />
  );

  return (
    <li>
      <header>
        <time>{timeText(message?.finishedAt ?? deliveries[0]?.createdAt ?? null)}</time>
        {message ? (
          <MessageLink {...message} flid={flid}>
            {message.type}/{message.subtype} {message.id}
          </MessageLink>
        ) : (
          'Archived'
        )}
        {message && <Badge>{message.state}</Badge>}
        {version && <small>version {version}</small>}
      </header>
      {message?.detail && <p>{message.detail}</p>}
      {message?.state === 'applied' && changes.length === 0 && version && <p>One of its codeshares changed.</p>}
      {changes.length > SHOWN_CHANGES ? (
        <details>
          <summary>{changes.length} fields changed</summary>
          {table}
        </details>
      ) : (
        changes.length > 0 && table
      )}
      <small>Kafka: {deliveryText(entry)}</small>
      {entry.screens && (
        <p class="item">
          <small>Confirmed by {entry.screens.count} screens:</small>
          {entry.screens.first.map(({ deviceNo, at }) => (
            <small key={deviceNo}>
              <ScreenLink deviceNo={deviceNo} /> {timeText(at, 'HH:mm:ss.SSS')}
            </small>
          ))}
        </p>
      )}
    </li>
  );
}

export function Flight({ flid }: { flid: string }): VNode {
  const page = useApi<Data>(`/flights/${encodeURIComponent(flid)}`, 3000);

  const content = (data: Data): VNode => {
    const { flight, standing, problem, timeline, names } = data;

    return (
      <>
        <h1>
          {flight?.FLNO ?? flid} <Badge>{standing}</Badge> {flight?.provisional && <Badge>provisional</Badge>}
        </h1>
        {flight && (
          <p class="bar">
            <span>
              {flight.MVIN === 'A' ? 'Arrival' : 'Departure'} of {flight.operatingDay ?? 'no operating day yet'},
              version {flight.version}, changed {timeText(flight.updatedAt)}
            </span>
            {flight.codeshares.map(({ FLID, FLNO }) => (
              <FlightLink key={FLID} flid={FLID}>
                codeshare {FLNO}
              </FlightLink>
            ))}
          </p>
        )}
        <div class="pair">
          <section id="values">
            <h2>Values</h2>
            {problem ? <Empty>{problem}</Empty> : <Values {...data} flid={flid} />}
          </section>
          <section>
            <h2>Timeline, newest first</h2>
            {timeline.length === 0 && <Empty>Its messages have been pruned.</Empty>}
            <ol class="timeline">
              {timeline.map((entry) => (
                <Step key={entry.message?.seq ?? `v${entry.version}`} entry={entry} names={names} flid={flid} />
              ))}
            </ol>
          </section>
        </div>
      </>
    );
  };

  return <Loaded from={page}>{content}</Loaded>;
}
