/** The script of the sign-in page. */
import { render } from 'preact';
import { PAGE_NAME, SITE, urlOf } from '../../console/browser/api.js';
import { LanguageSwitch } from '../../console/browser/forms.js';
import { addTexts, LANGUAGE, t } from '../../console/browser/language.js';
import type { SignInFacts } from '../routes/sign-in-page.js';
import { SignInForm } from './sign-in-form.js';
import { ACCESS_PAGE_TEXTS } from './texts.js';

const { hasNoAccounts } = SITE as Pick<SignInFacts, 'root'> as SignInFacts;

/** The page may stand in the place of another. A cookie's path has one spelling, so `/ADMIN` would never get it. */
function goOn(): void {
  if (PAGE_NAME.toLowerCase() === 'sign-in' || !location.pathname.startsWith(SITE.root)) location.replace(urlOf('/'));
  else location.reload();
}

addTexts(ACCESS_PAGE_TEXTS);
document.documentElement.lang = LANGUAGE === 'zh' ? 'zh-CN' : 'en';
document.title = `${t('Sign in')} · msgexchange`;

render(
  <main class="sign-in">
    <header class="bar">
      <h1>msgexchange</h1>
      <LanguageSwitch />
    </header>
    <SignInForm onSignedIn={goOn} />
    {hasNoAccounts ? (
      <p class="note">
        {t('This site has no account yet. To make the first, run:')} <code>msgexchange user add NAME --role admin</code>
      </p>
    ) : (
      <p>
        <small>{t('An admin can reset a forgotten password, or a lost second factor.')}</small>
      </p>
    )}
  </main>,
  document.body,
);
