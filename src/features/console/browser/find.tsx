/** What the search box finds. */
import type { VNode } from 'preact';
import { codesOfAirline } from '../../../rules/airline-names.js';
import { plainText } from '../../../rules/spelling.js';
import type { findingsSchema } from '../routes/find.js';
import type { Finding } from '../rules/staff-row.js';
import { type Answer, pageQuery, queryText, urlOf, useApi } from './api.js';
import { FLIGHT_COLUMNS, numberCell, statusCell, whenOf } from './flight-columns.js';
import { WHY } from './flights.js';
import { type Text, t } from './language.js';
import { messageColumns } from './messages.js';
import { Badge, Empty, FlightLink, Loaded } from './parts.js';
import { type Columns, Table } from './table.js';

type Findings = Answer<typeof findingsSchema>;

const FINDING_COLUMNS: Columns<Finding> = {
  Flight: (row) => numberCell(row, whenOf(row)),
  'On the boards': (row) => (
    <>
      <Badge word={row.standing} /> {t(WHY[row.standing])}{' '}
      {row.master && (
        <FlightLink flid={row.master.flid} when={whenOf(row)}>
          {t('master {0}', row.master.flight)}
        </FlightLink>
      )}
    </>
  ),
  'Operating day': ({ operatingDay }) => operatingDay,
  Scheduled: FLIGHT_COLUMNS.Scheduled,
  Direction: FLIGHT_COLUMNS.Direction,
  'From or to': FLIGHT_COLUMNS['From or to'],
  Status: (row) => statusCell(row),
  Gate: FLIGHT_COLUMNS.Gate,
};

/** We can say that no schedule named it only if we have looked everywhere, and have followed every schedule. */
function whyNone({ unapplied, hasHistory }: Findings): Text {
  if (unapplied.some(({ type }) => type !== 'FLOP'))
    return 'We have no such flight, but a message below names it and was not applied.';

  return hasHistory ? 'No schedule that was applied has named such a flight.' : 'No flight matches.';
}

function Found({ text }: { text: string }): VNode {
  const loading = useApi<Findings>(`/find${queryText({ text })}`, 10_000);
  const search = queryText({ flight: text });

  const content = (findings: Findings): VNode => {
    const { flights, hasEarlier, unapplied, hasEarlierUnapplied, hasHistory } = findings;

    return (
      <>
        {!hasHistory && <p class="note">{t('The history is unavailable, so archived flights are left out.')}</p>}
        <Table
          rows={flights}
          all={() => Promise.resolve({ rows: flights, isCut: hasEarlier })}
          empty={whyNone(findings)}
          columns={FINDING_COLUMNS}
        >
          {hasEarlier && (
            <a href={urlOf(`/history${search}`)}>{t('Only the latest are listed. History has the earlier ones.')}</a>
          )}
        </Table>
        <h2>{t('Messages about it that were not applied')}</h2>
        <Table
          rows={unapplied}
          all={() => Promise.resolve({ rows: unapplied, isCut: hasEarlierUnapplied })}
          keyOf={({ seq }) => seq}
          empty="There are none."
          columns={messageColumns(loading.reload)}
        >
          {hasEarlierUnapplied && <span>{t('These are the latest {0}.', unapplied.length)}</span>}
          <a href={urlOf(`/messages${search}`)}>{t('All its messages')}</a>
        </Table>
      </>
    );
  };

  return <Loaded from={loading}>{content}</Loaded>;
}

function Answered({ text }: { text: string }): VNode {
  if (!codesOfAirline(plainText(text))) return <Found text={text} />;

  return (
    <p class="empty">
      <a href={urlOf(`/flights${queryText({ text })}`)}>{t('This is an airline. List its live flights')}</a>
    </p>
  );
}

export function Find(): VNode {
  const { text } = pageQuery();

  return (
    <>
      <h1>{text ? t('Where is {0}?', text) : t('Find a flight')}</h1>
      {text ? <Answered text={text} /> : <Empty text="Type a flight number or an FLID into the box at the top." />}
    </>
  );
}
