/** The sign-in page. It also stands in the place of any page that needs a sign-in, so that the address is kept. */
import { type Response, Router } from 'express';
import { builtPages, pageHtml } from '../../../http/built-pages.js';
import { prefixFor } from '../../../http/prefix.js';
import type { Access } from '../index.js';

export interface SignInFacts {
  root: string;
  hasNoAccounts: boolean;
}

export function sendSignInPage({ cache }: Access, response: Response): void {
  const root = `${prefixFor(response)}/admin`;
  const facts: SignInFacts = { root, hasNoAccounts: cache.stored?.accounts === 0 };

  response.type('html').send(pageHtml(`${root}/sign-in`, facts));
}

export function signInPages(access: Access): Router {
  return Router()
    .get('/', (_request, response) => sendSignInPage(access, response))
    .use(builtPages('sign-in'));
}
