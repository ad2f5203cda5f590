/** "Where is 3U8881?" */
import type { VNode } from 'preact';
import type { findingsSchema } from '../routes/flights.js';
import { type Answer, pageQuery, queryText, useApi } from './api.js';
import { FLIGHT_COLUMNS, WHY } from './flight-columns.js';
import { t } from './language.js';
import { messageColumns } from './messages.js';
import { Badge, Empty, FlightLink, Loaded } from './parts.js';
import { Table } from './table.js';

function Findings({ text }: { text: string }): VNode {
  const findings = useApi<Answer<typeof findingsSchema>>(`/find${queryText({ text })}`, 10_000);
  const { Flight, Scheduled, Status, Gate } = FLIGHT_COLUMNS;

  return (
    <Loaded from={findings}>
      {({ flights, unapplied, hasHistory }) => (
        <>
          {!hasHistory && <p class="note">{t('The history is unavailable, so archived flights are left out.')}</p>}
          <Table
            rows={flights}
            empty="No schedule record has named such a flight."
            columns={{
              Flight,
              'On the boards': ({ standing, master }) => (
                <>
                  <Badge word={standing} /> {t(WHY[standing])}{' '}
                  {master && <FlightLink flid={master.flid}>{t('master {0}', master.flight)}</FlightLink>}
                </>
              ),
              'Operating day': ({ operatingDay }) => operatingDay,
              Scheduled,
              Direction: FLIGHT_COLUMNS.Direction,
              'From or to': FLIGHT_COLUMNS['From or to'],
              Status,
              Gate,
            }}
          />
          <h2>{t('Messages about it that were not applied')}</h2>
          <Table
            rows={unapplied}
            keyOf={({ seq }) => seq}
            empty="There are none."
            columns={messageColumns(findings.reload)}
          >
            <a href={`/admin/messages${queryText({ flight: text })}`}>{t('All its messages')}</a>
          </Table>
        </>
      )}
    </Loaded>
  );
}

export function Find(): VNode {
  const { text } = pageQuery();

  return (
    <>
      <h1>{text ? t('Where is {0}?', text) : t('Find a flight')}</h1>
      {text ? <Findings text={text} /> : <Empty text="Type a flight number or an FLID into the box at the top." />}
    </>
  );
}
