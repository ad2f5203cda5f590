/** The console's frame. Every link loads a page, so the address holds all state and the back button works. */
import { render, type VNode } from 'preact';
import { pageQuery, useApi } from './api.js';
import { addTexts, LANGUAGE, switchLanguage, t } from './language.js';
import { FIND, OWN_PAGES, type Page, type Pages } from './pages.js';
import { TIME_ZONE } from './time.js';
import { asOfText, Freshness, type Judgement } from './verdict.js';

interface FrameProps {
  pages: Pages;
  page: Page;
  item: string | undefined;
}

function Menu({ pages, page }: Omit<FrameProps, 'item'>): VNode {
  const listed = Object.entries(pages).filter(([, { place }]) => place !== undefined);
  listed.sort(([, a], [, b]) => Number(a.place) - Number(b.place));

  return (
    <nav>
      {listed.map(([name, each]) => (
        <a key={name} href={`/admin/${name}`} aria-current={each === page && 'page'}>
          {t(each.label)}
        </a>
      ))}
      <a href="/admin/queues">{t('Bull Board')}</a>
    </nav>
  );
}

function Frame({ pages, page, item }: FrameProps): VNode {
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
            defaultValue={page === FIND ? pageQuery().text : ''}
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
      <Menu pages={pages} page={page} />
      <div class="freshness">
        <Freshness from={judgement} />
      </div>
      <main id="content" tabIndex={-1} class={judgement.problem && 'stale'}>
        {page.view(item, judgement)}
      </main>
    </>
  );
}

export function showConsole(added: readonly Pages[]): void {
  const pages: Pages = Object.fromEntries([OWN_PAGES, ...added].flatMap((some) => Object.entries(some)));
  const [name = '', item] = location.pathname.split('/').slice(2).map(decodeURIComponent);
  const page = pages[name.toLowerCase()] ?? FIND;

  for (const { texts } of Object.values(pages)) addTexts(texts);
  document.documentElement.lang = LANGUAGE === 'zh' ? 'zh-CN' : 'en';
  document.title = [item, t(page.label), 'msgexchange'].filter(Boolean).join(' · ');

  render(<Frame pages={pages} page={page} item={item} />, document.body);
}
