/** What a browser shows in place of a page. No script has run that could choose a language, so each is in both. */
import escapeHtml from 'escape-html';
import type { Request, Response } from 'express';
import type { Label } from '../texts/words.js';
import { OLDEST_CHROMIUM } from './browsers.js';
import { prefixFor } from './prefix.js';

/** Java's `HttpURLConnection` asks for HTML unless it is told otherwise. */
const JAVA_ACCEPT = 'text/html, image/gif, image/jpeg,';

export function wantsPage(request: Request): boolean {
  return request.accepts('json', 'html') === 'html' && !request.get('accept')?.startsWith(JAVA_ACCEPT);
}

const inBoth = ({ zh, en }: Label): string =>
  `<span lang="zh-CN">${escapeHtml(zh)}</span><br><span lang="en">${escapeHtml(en)}</span>`;

const LAYOUT = 'max-width: 40rem; margin: 0 auto; padding: 2rem 1.25rem; font: 1rem/1.6 system-ui, sans-serif';

const CHECK_ADDRESS: Label = { zh: '请检查地址是否输错。', en: 'Check the address for a slip.' };

function titleOf(response: Response): Label {
  switch (response.statusCode) {
    case 401:
      // A mistyped address outside `/admin` meets the API's guard, where nobody can sign in.
      return { zh: '地址有误，或仅供程序调用', en: 'This address is mistyped, or is for programs' };
    case 403:
      return { zh: '无权访问', en: 'Access is refused' };
    case 404:
      return { zh: '没有这个页面', en: 'There is no such page' };
    default:
      return { zh: '无法打开此页面', en: 'This page cannot be opened' };
  }
}

/** A relative address leads to the console even through a proxy that does not name its path. */
function consoleAddress(response: Response): string {
  const prefix = prefixFor(response);
  const [path = ''] = response.req.originalUrl.split('?');

  return prefix ? `${prefix}/admin` : `${'../'.repeat(Math.max(0, path.split('/').length - 2))}admin`;
}

/** For a response that has its status already. */
export function sendErrorPage(response: Response, reason: Label): void {
  const title = titleOf(response);

  // Nobody stands by a board to reload it.
  if (response.statusCode === 503) response.set('refresh', '5');

  response.type('html').send(`<!doctype html>
<html lang="zh-CN">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title.zh} ${title.en}</title>
<link rel="icon" href="data:,">
<main style="${LAYOUT}; overflow-wrap: anywhere">
<h1 style="font-size: 1.4rem">${inBoth(title)}</h1>
<p>${inBoth(response.statusCode === 404 ? CHECK_ADDRESS : reason)}</p>
<p><a href="${consoleAddress(response)}" style="display: inline-block; padding: 0.75rem 0">打开控制台 Open the console</a></p>
<p><small>msgexchange · HTTP ${response.statusCode}</small></p>
</main>
</html>`);
}

const NOT_LOADED_TEXTS: Label[] = [
  { zh: '页面未能加载，请刷新重试。', en: 'The page has not loaded. Try reloading it.' },
  {
    zh: '如果经代理的子路径访问，请管理员让代理在 X-Forwarded-Prefix 中发送该路径，并设置 TRUST_PROXY。',
    en: 'Under a proxy’s path, the proxy must send that path as X-Forwarded-Prefix, and TRUST_PROXY must be set.',
  },
  {
    zh: `浏览器须为 Chrome 或 Edge ${OLDEST_CHROMIUM.console} 及以上版本，并启用 JavaScript。`,
    en: `The browser must be Chrome or Edge ${OLDEST_CHROMIUM.console} or later, with JavaScript on.`,
  },
];

/** It stands where a page's script will draw, and shows if that has drawn no `main` within two seconds. */
export const NOT_LOADED = `<aside id="not-loaded" style="${LAYOUT}; animation: not-loaded 2s step-end">
<style>
@keyframes not-loaded { from { visibility: hidden; position: absolute } }
main ~ #not-loaded { display: none }
</style>
${NOT_LOADED_TEXTS.map((text) => `<p>${inBoth(text)}</p>`).join('\n')}
</aside>`;
