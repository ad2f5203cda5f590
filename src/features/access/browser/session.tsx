/** Who is signed in, at the top of every page. When the session ends, it asks again over the page, which keeps what was typed. */

import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { type Answer, call, Refused, reloadAll, SITE, urlOf, useApi } from '../../console/browser/api.js';
import { Action } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import type { sessionSchema } from '../routes/session.js';
import { hideSecrets } from './shown-once.js';
import { SignInForm } from './sign-in-form.js';

export type OwnSession = Answer<typeof sessionSchema>;

async function signOut(): Promise<string> {
  await call('/session', {}, 'DELETE').catch((error: unknown) => {
    if (!(error instanceof Refused && error.code === 'UNAUTHORIZED')) throw error;
  });
  location.assign(urlOf('/sign-in'));
  return '';
}

/** It can be closed, so that someone who cannot sign in again can still copy their text. */
function SignInAgain({ last, onSignedIn }: { last: OwnSession | undefined; onSignedIn: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);

  // Someone may be in the middle of a word. Their next keys must not land in the name or the password.
  const open = (): void => {
    dialog.current?.showModal();
    dialog.current?.querySelector('h2')?.focus();
  };

  useEffect(() => {
    hideSecrets();
    open();
  }, []);

  return (
    <>
      <button type="button" onClick={open}>
        {t('Sign in')}
      </button>
      <dialog ref={dialog} class="sign-in" aria-labelledby="ended">
        <h2 id="ended" tabIndex={-1}>
          {t('Your session has ended')}
        </h2>
        <p>{t('Sign in to go on. Anything that you had typed is still on the page.')}</p>
        <SignInForm name={last?.isAccount ? last.name : ''} onSignedIn={onSignedIn} />
        <button type="button" onClick={() => dialog.current?.close()}>
          {t('Close')}
        </button>
      </dialog>
    </>
  );
}

export function SessionBar(): VNode | null {
  const { data: session, code } = useApi<OwnSession>('/session', 2000);
  const firstName = useRef<string>(undefined);

  // What is on the page belongs to the person who opened it. Their role may have changed since.
  useEffect(() => {
    if (!session) return;

    firstName.current ??= session.name;
    if (session.name === firstName.current) SITE.grants = [session.role];
    else location.reload();
  }, [session]);

  if (code === 'UNAUTHORIZED') return <SignInAgain last={session} onSignedIn={reloadAll} />;
  if (!session) return null;

  const { name, role, isAccount, isSession } = session;
  const who = `${name === 'anonymous' ? t(name) : name} · ${t(role)}`;

  return (
    <span class="session">
      {isAccount ? <a href={urlOf('/account')}>{who}</a> : who}
      {isSession ? (
        <Action label={t('Sign out')} run={signOut} needs="viewer" />
      ) : (
        <a href={urlOf('/sign-in')}>{t('Sign in')}</a>
      )}
    </span>
  );
}
