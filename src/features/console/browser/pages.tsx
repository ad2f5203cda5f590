/** The console's own pages, and the frame around all. Every link loads a page, so the address holds all state. */
import { render, type VNode } from 'preact';
import type { Need } from '../../../rules/needs.js';
import type { Texts } from '../../../texts/words.js';
import { type Loading, may, PAGE_ITEM, PAGE_NAME, pageQuery, SITE, urlOf, useApi } from './api.js';
import { ignoreDoubleClicks } from './double-clicks.js';
import { Find } from './find.js';
import { Flight } from './flight.js';
import { Flights } from './flights.js';
import { LanguageSwitch } from './forms.js';
import { Held } from './held.js';
import { History } from './history.js';
import { addTexts, LANGUAGE, type Text, t } from './language.js';
import { Actions, Categories, Records } from './lists.js';
import { MessagePage, Messages } from './messages.js';
import { MovedOutcomes } from './outcomes.js';
import { asOfText, type BoardHealth, Freshness, Overview } from './overview.js';
import { Empty } from './parts.js';
import { Requests } from './requests.js';

export interface Page {
  label: Text;
  /** The Chinese of the texts that a feature's page adds. */
  texts?: Texts;
  /** The menu is sorted by this. Without it, the page is not in the menu. */
  place?: number;
  /** By default it is for viewers. */
  needs?: Need;
  /** `item` is what follows the page's name in the address. */
  view: (item: string | undefined, health: Loading<BoardHealth>) => VNode;
}

/** By their names in the address. The service answers only those that their feature's `index.ts` has in `pages`. */
export type Pages = Readonly<Record<string, Page>>;

const FIND: Page = { label: 'Find a flight', view: () => <Find /> };

const OWN_PAGES: Pages = {
  '': { label: 'Overview', place: 10, view: (_, health) => <Overview health={health} /> },
  flights: { label: 'Flights', place: 20, view: (flid) => (flid ? <Flight flid={flid} /> : <Flights />) },
  held: { label: 'Held', place: 30, view: () => <Held /> },
  history: { label: 'History', place: 40, view: () => <History /> },
  messages: { label: 'Messages', place: 50, view: (id) => (id ? <MessagePage id={id} /> : <Messages />) },
  requests: { label: 'Requests', place: 60, view: () => <Requests /> },
  reference: {
    label: 'Reference data',
    place: 70,
    view: (category) => (category ? <Records category={category} /> : <Categories />),
  },
  actions: { label: 'Actions', place: 90, view: () => <Actions /> },
  find: FIND,
};

interface FrameProps {
  pages: Pages;
  page: Page;
  item: string | undefined;
  /** Says who is signed in. */
  Session: () => VNode | null;
}

const isOffered = ({ needs = 'viewer' }: Page): boolean => may(needs);

function Frame({ pages, page, item, Session }: FrameProps): VNode {
  const menu = Object.entries(pages).filter(([, each]) => each.place !== undefined && isOffered(each));
  menu.sort(([, a], [, b]) => Number(a.place) - Number(b.place));

  const health = useApi<BoardHealth>('/verdict', 3000);

  return (
    <>
      <a class="skip" href="#content">
        {t('Skip to the content')}
      </a>
      <header class="top">
        <b>msgexchange</b>
        <form action={urlOf('/find')} role="search">
          <input
            type="search"
            name="text"
            aria-label={t('Find a flight')}
            placeholder={t('Find a flight')}
            defaultValue={page === FIND ? pageQuery().text : ''}
            required
          />
        </form>
        <small>
          {health.data && asOfText(health.data)} ({SITE.timeZone})
        </small>
        <Session />
        <LanguageSwitch />
      </header>
      <nav>
        {menu.map(([name, each]) => (
          <a key={name} href={urlOf(`/${name}`)} aria-current={each === page && 'page'}>
            {t(each.label)}
          </a>
        ))}
        <a href={urlOf('/queues')}>{t('Bull Board')}</a>
      </nav>
      <div class="freshness">
        <Freshness from={health} />
      </div>
      <main id="content" tabIndex={-1} class={health.problem && 'stale'}>
        {isOffered(page) ? page.view(item, health) : <Empty text="Your role does not open this page." />}
        <MovedOutcomes />
      </main>
    </>
  );
}

export function showConsole(added: readonly Pages[], Session: FrameProps['Session']): void {
  const pages: Pages = Object.fromEntries([OWN_PAGES, ...added].flatMap((some) => Object.entries(some)));
  const page = pages[PAGE_NAME.toLowerCase()] ?? FIND;
  const item = PAGE_ITEM && decodeURIComponent(PAGE_ITEM);

  for (const { texts } of Object.values(pages)) addTexts(texts);
  document.documentElement.lang = LANGUAGE === 'zh' ? 'zh-CN' : 'en';
  document.title = [item, t(page.label), 'msgexchange'].filter(Boolean).join(' · ');

  ignoreDoubleClicks();
  render(<Frame pages={pages} page={page} item={item} Session={Session} />, document.body);
}
