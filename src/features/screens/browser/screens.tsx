/** All screens, and what can be done to many at once. */
import type { VNode } from 'preact';
import { type Answer, call, type Query, queryText, useApi, useQuery } from '../../console/browser/api.js';
import { Action, ActionForm, change, choicesOf, Field, Search } from '../../console/browser/forms.js';
import { LANGUAGE, t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Badge, FlightLink, Loaded, ScreenLink, TO_THE_MINUTE, timeText } from '../../console/browser/parts.js';
import { LIMITS, ShowAll, Table } from '../../console/browser/table.js';
import type { screenListSchema } from '../routes/screens.js';
import { SCREEN_STATES } from '../rules/presence.js';
import { NoticeFields, Screen, viewText } from './screen.js';
import { SCREEN_PAGE_TEXTS } from './texts.js';

type Data = Answer<typeof screenListSchema>;

const CHARSETS = [
  ['utf-8', 'CSV UTF-8'],
  ['gbk', 'CSV from a Chinese Excel (GBK)'],
  ['utf-16', 'Unicode text (UTF-16)'],
] as const;

function Brief({ rows }: { rows: Data['screens'][number]['expected'] }): VNode {
  return (
    <>
      {rows?.length === 0 && <small>{t('no flights')}</small>}
      {rows?.map(({ flid, flight, status }) => (
        <div key={flid}>
          <FlightLink flid={flid}>{flight}</FlightLink> <small>{status[LANGUAGE]}</small>
        </div>
      ))}
    </>
  );
}

function List({ isDriven, counts, screens, total, query }: Data & { query: Query }): VNode {
  const all = async (): Promise<{ rows: Data['screens'] }> => ({
    rows: (await call<Data>(`/screens${queryText({ ...query, limit: String(LIMITS.all) })}`)).screens,
  });

  return (
    <>
      {!isDriven && <p class="note">{t('No screen is driven, since this is a shadow.')}</p>}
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
          View: ({ view }) => viewText(view),
          'Should show': ({ expected }) => <Brief rows={expected} />,
          'Last confirmed': ({ confirmed }) => <Brief rows={confirmed} />,
          When: ({ confirmedAt }) => <time>{timeText(confirmedAt)}</time>,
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
      run={() => change(`/screens/notice/${noticeId}`, {}, 'DELETE')}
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
  const send = ({ to = '', ...notice }: Query): Promise<string> =>
    change('/screens/notice', { ...notice, ...(to === 'all' ? { all: true } : { group: to.slice(1) }) });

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

  const upload = ({ charset }: Query, form: HTMLFormElement): Promise<string> =>
    change(
      '/screens/assignments',
      new Blob([new FormData(form).get('sheet') ?? ''], { type: `text/csv; charset=${charset}` }),
    );

  return (
    <>
      <h1>{t('Screens')}</h1>
      <details>
        <summary>{t('Assign many from a spreadsheet')}</summary>
        <p>{t('Save it as CSV, with headings such as: deviceNo, group, direction, gate, counter, carousel, limit')}</p>
        <ActionForm submit="Assign" send={upload} onDone={list.reload}>
          <Field label="File" name="sheet" type="file" required />
          <Field
            label="Saved as"
            name="charset"
            choices={CHARSETS.map(([value, label]) => [value, t(label)])}
            required
          />
        </ActionForm>
      </details>
      <details>
        <summary>{t('Send a notice to a group, or to all screens')}</summary>
        <NoticeForm groups={list.data?.groups ?? []} onDone={list.reload} />
      </details>
      <Notices notices={list.data?.notices ?? []} onDone={list.reload} />
      <Search onChange={setQuery}>
        <Field label="Screen, group or code" name="text" />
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
