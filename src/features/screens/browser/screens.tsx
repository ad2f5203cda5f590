/** All screens, and what can be done to many at once. */
import type { VNode } from 'preact';
import { type Answer, call, may, type Query, queryText, useApi, useQuery } from '../../console/browser/api.js';
import { Action, ActionForm, choicesOf, Field, Search } from '../../console/browser/forms.js';
import { LANGUAGE, t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Badge, FlightLink, Loaded, ScreenLink, TO_THE_MINUTE, timeText } from '../../console/browser/parts.js';
import { LIMITS, ShowAll, Table } from '../../console/browser/table.js';
import type { screenListSchema } from '../routes/screens.js';
import { SCREEN_STATES } from '../rules/presence.js';
import { SheetForm, viewText } from './assignment.js';
import { differenceText } from './rows.js';
import { NoticeFields, Screen } from './screen.js';
import { SCREEN_PAGE_TEXTS } from './texts.js';

type Data = Answer<typeof screenListSchema>;

type Listed = Data['screens'][number];

const FAULTY_NAMED = 20;

function More({ count }: { count: number }): VNode | null {
  return count > 0 ? <small>{t('and {0} more', count)}</small> : null;
}

function Brief({ rows, total }: { rows: Listed['expected']; total: number }): VNode {
  return (
    <>
      {rows?.length === 0 && <small>{t('no flights')}</small>}
      {rows?.map(({ flid, flight, status }) => (
        <div key={flid}>
          <FlightLink flid={flid}>{flight}</FlightLink> <small>{status[LANGUAGE]}</small>
        </div>
      ))}
      <More count={total - (rows?.length ?? 0)} />
    </>
  );
}

function Differences({ differences, totals }: Listed): VNode | null {
  if (differences.length === 0) return null;

  return (
    <>
      {differences.map((difference) => (
        <div key={difference.flid}>
          {difference.flight} <small class="bad">{differenceText(difference)}</small>
        </div>
      ))}
      <More count={totals.differences - differences.length} />
    </>
  );
}

/** Such a screen confirms its empty list, so its state does not give it away. */
function FaultyViews({ deviceNos }: { deviceNos: string[] }): VNode | null {
  if (deviceNos.length === 0) return null;

  return (
    <p class="problem bar">
      {t('These screens may be blank, as their views have a code that the airport lacks:')}
      {deviceNos.slice(0, FAULTY_NAMED).map((deviceNo) => (
        <ScreenLink key={deviceNo} deviceNo={deviceNo} />
      ))}
      <More count={deviceNos.length - FAULTY_NAMED} />
    </p>
  );
}

function List({ isDriven, counts, screens, total, withViewFault, query }: Data & { query: Query }): VNode {
  const all = async (): Promise<{ rows: Data['screens'] }> => ({
    rows: (await call<Data>(`/screens${queryText({ ...query, limit: String(LIMITS.all) })}`)).screens,
  });

  return (
    <>
      {!isDriven && <p class="note">{t('No screen is driven, since this is a shadow.')}</p>}
      <FaultyViews deviceNos={withViewFault} />
      <p class="bar">
        {SCREEN_STATES.map((state) => (
          <a key={state} href={queryText({ state })}>
            <Badge word={state} /> {counts[state]}
          </a>
        ))}
      </p>
      <Table
        rows={screens}
        all={all}
        keyOf={({ deviceNo }) => deviceNo}
        empty="No screen matches. A screen appears here with its first status."
        columns={{
          Screen: ({ deviceNo }) => <ScreenLink deviceNo={deviceNo} />,
          Group: ({ group }) => group,
          State: ({ state }) => <Badge word={state} />,
          View: ({ view, viewFault }) => (
            <>
              {viewText(view)} {viewFault && <div class="bad">{viewFault}</div>}
            </>
          ),
          'Should show': ({ expected, totals }) => <Brief rows={expected} total={totals.expected} />,
          'Last confirmed': ({ confirmed, totals }) => <Brief rows={confirmed} total={totals.confirmed} />,
          Differences,
          When: ({ confirmedAt }) => confirmedAt && <time>{timeText(confirmedAt)}</time>,
        }}
      >
        {total > screens.length && <ShowAll query={query} />}
      </Table>
    </>
  );
}

function Notices({ notices, onDone }: Pick<Data, 'notices'> & { onDone: () => void }): VNode | null {
  if (notices.length === 0) return null;

  const end = ({ noticeId, text }: Data['notices'][number]): VNode => (
    <Action
      label={t('End')}
      confirm={t('End this notice on every screen that has it? {0}', text)}
      run={() => call(`/screens/notice/${noticeId}`, {}, 'DELETE').then(() => t('The notice is ended: {0}', text))}
      onDone={onDone}
    />
  );

  return (
    <section>
      <h2>{t('Running notices')}</h2>
      <Table
        isPart
        rows={notices}
        keyOf={({ noticeId }) => noticeId}
        empty="There are none."
        columns={{
          Notice: ({ text }) => text,
          Until: ({ until }) => <time>{timeText(until, TO_THE_MINUTE)}</time>,
          'Screens that confirmed it': ({ confirmed, screens }) => `${confirmed} / ${screens}`,
          '': end,
        }}
      />
    </section>
  );
}

/** A group's value has a prefix, so that no group's name can mean all screens. */
function NoticeForm({ groups, onDone }: Pick<Data, 'groups'> & { onDone: () => void }): VNode {
  const choices = [
    ['', t('Choose…')],
    ['all', t('All screens')],
    ...groups.map((group) => [`:${group}`, group] as const),
  ] as const;
  const send = async ({ to = '', ...notice }: Query): Promise<string> => {
    const recipients = to === 'all' ? { all: true } : { group: to.slice(1) };
    const { count } = await call<{ count: number }>('/screens/notice', { ...notice, ...recipients });

    return t('The notice was issued to {0}. Screens: {1}.', recipients.group ?? t('All screens'), count);
  };

  return (
    <ActionForm submit="Send" send={send} onDone={onDone}>
      <Field label="Send to" name="to" choices={choices} given="" required />
      <NoticeFields />
    </ActionForm>
  );
}

function Screens(): VNode {
  const [query, setQuery] = useQuery();
  const list = useApi<Data>(`/screens${queryText(query)}`, 5000);

  return (
    <>
      <h1>{t('Screens')}</h1>
      <details hidden={!may('operator')}>
        <summary>{t('Assign many from a spreadsheet')}</summary>
        <p>{t('Save it as CSV, with headings such as: deviceNo, group, direction, gate, counter, carousel, limit')}</p>
        <SheetForm onDone={list.reload} />
      </details>
      <details hidden={!may('operator')}>
        <summary>{t('Send a notice to a group, or to all screens')}</summary>
        <NoticeForm groups={list.data?.groups ?? []} onDone={list.reload} />
      </details>
      <Notices notices={list.data?.notices ?? []} onDone={list.reload} />
      <Search onChange={setQuery}>
        <Field label="Screen, group, code or flight" name="text" />
        <Field label="State" name="state" choices={choicesOf(SCREEN_STATES)} />
      </Search>
      <Loaded from={list}>{(data) => <List {...data} query={query} />}</Loaded>
    </>
  );
}

export const SCREEN_PAGES: Pages = {
  screens: {
    label: 'Screens',
    texts: SCREEN_PAGE_TEXTS,
    place: 25,
    view: (deviceNo) => (deviceNo ? <Screen deviceNo={deviceNo} /> : <Screens />),
  },
};
