/** The console's frame. Every link loads a page, so the address holds all state and the back button works. */
import { render, type VNode } from 'preact';
import type { Text } from '../../../texts/words.js';
import { type Loading, pageQuery, useApi } from './api.js';
import { Comparison } from '../../compare/browser/comparison.js';
import { Find } from './find.js';
import { Flight } from './flight.js';
import { Flights } from './flights.js';
import { Held } from './held.js';
import { History } from './history.js';
import { LANGUAGE, switchLanguage, t } from './language.js';
import { Actions, Categories, Records, Unmapped } from './lists.js';
import { MessagePage } from './message.js';
import { Messages } from './messages.js';
import { Overview } from './overview.js';
import { Requests } from './requests.js';
import { Screen } from '../../screens/browser/screen.js';
import { Screens } from '../../screens/browser/screens.js';
import { TIME_ZONE } from './time.js';
import { asOfText, Freshness, type Judgement } from './verdict.js';

interface Section {
  label: Text;
  view: (item: string | undefined, judgement: Loading<Judgement>) => VNode;
}

const SECTIONS: Readonly<Record<string, Section>> = {
  '': { label: 'Overview', view: (_, judgement) => <Overview judgement={judgement} /> },
  flights: { label: 'Flights', view: (flid) => (flid ? <Flight flid={flid} /> : <Flights />) },
  screens: { label: 'Screens', view: (deviceNo) => (deviceNo ? <Screen deviceNo={deviceNo} /> : <Screens />) },
  held: { label: 'Held', view: () => <Held /> },
  history: { label: 'History', view: () => <History /> },
  messages: { label: 'Messages', view: (id) => (id ? <MessagePage id={id} /> : <Messages />) },
  requests: { label: 'Requests', view: () => <Requests /> },
  reference: {
    label: 'Reference data',
    view: (category) => (category ? <Records category={category} /> : <Categories />),
  },
  unmapped: { label: 'Unmapped', view: () => <Unmapped /> },
  comparison: { label: 'Comparison', view: () => <Comparison /> },
  actions: { label: 'Actions', view: () => <Actions /> },
};

/** The search box leads here, so it needs no link. */
const FIND: Section = { label: 'Find a flight', view: () => <Find /> };

const [name = '', item] = location.pathname.split('/').slice(2).map(decodeURIComponent);
const section = SECTIONS[name.toLowerCase()] ?? FIND;

function Frame(): VNode {
  const judgement = useApi<Judgement>('/verdict', 3000);

  return (
    <>
      <a class="skip" href="#content">
        {t('Skip to the content')}
      </a>
      <header class="top">
        <b>msgexchange</b>
        <form action="/admin/find" role="search">
          <input
            type="search"
            name="text"
            aria-label={t('Find a flight')}
            placeholder={t('Find a flight')}
            defaultValue={section === FIND ? pageQuery().text : ''}
            required
          />
        </form>
        <small>
          {judgement.data && asOfText(judgement.data)} ({TIME_ZONE})
        </small>
        <button type="button" lang={LANGUAGE === 'zh' ? 'en' : 'zh-CN'} onClick={switchLanguage}>
          {LANGUAGE === 'zh' ? 'English' : '中文'}
        </button>
      </header>
      <nav>
        {Object.entries(SECTIONS).map(([path, each]) => (
          <a key={path} href={`/admin/${path}`} aria-current={each === section && 'page'}>
            {t(each.label)}
          </a>
        ))}
        <a href="/admin/queues">{t('Bull Board')}</a>
      </nav>
      <div class="freshness">
        <Freshness from={judgement} />
      </div>
      <main id="content" tabIndex={-1} class={judgement.problem && 'stale'}>
        {section.view(item, judgement)}
      </main>
    </>
  );
}

document.documentElement.lang = LANGUAGE === 'zh' ? 'zh-CN' : 'en';
document.title = [item, t(section.label), 'msgexchange'].filter(Boolean).join(' · ');

render(<Frame />, document.body);
