/** The reference board and the client. None of these files holds a flight, so they need no token. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import cors from 'cors';
import express, { type RequestHandler, type Router } from 'express';
import { frameable } from '../../http/app.js';
import { builtPages } from '../../http/built-pages.js';

const CLIENT_FOLDER = fileURLToPath(new URL('../../board-client', import.meta.url));

/** It changes with the page's script or styles. An open board compares it with its own, and loads itself again. */
function boardVersion(): string {
  const digest = createHash('sha256');
  for (const file of ['main.js', 'style.css']) {
    digest.update(readFileSync(new URL(`../../pages/board/${file}`, import.meta.url)));
  }
  return digest.digest('hex').slice(0, 16);
}

/** The service may go away between the page and its script or styles. The page then reloads, once the service answers. */
const RELOAD_IF_INCOMPLETE = `addEventListener('error', function (event) {
  if (event.target === window) return;
  setInterval(function () {
    fetch('board/version').then(function (answer) { if (answer.ok) location.reload(); }, function () {});
  }, 5000);
}, true);`;

/** Its addresses are relative, so that a proxy can serve it under a path of its own. */
const pageOf = (version: string): string => `<!doctype html>
<html lang="zh-CN" data-version="${version}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>航班信息 Flight information</title>
<link rel="icon" href="data:,">
<script>${RELOAD_IF_INCOMPLETE}</script>
<link rel="stylesheet" href="board/style.css?${version}">
<script type="module" src="board/main.js?${version}"></script>
<noscript>本页需要 JavaScript。This page needs JavaScript.</noscript>
</html>`;

export function boardPages(): Router {
  const version = boardVersion();

  const client = (file: string, type: string): RequestHandler[] => [
    cors(),
    (_request, response) => response.type(type).sendFile(file, { root: CLIENT_FOLDER }),
  ];

  const page: RequestHandler = ({ originalUrl }, response) => {
    const [path = '', ...query] = originalUrl.split('?');

    if (path.endsWith('/')) response.redirect(['../board', ...query].join('?'));
    else response.set('cache-control', 'no-cache').type('html').send(pageOf(version));
  };

  return express
    .Router()
    .get('/', frameable(RELOAD_IF_INCOMPLETE), page)
    .get('/version', (_request, response) => response.set('cache-control', 'no-store').json({ version }))
    .get('/client.js', client('index.js', 'js'))
    .get('/client.d.ts', client('index.d.ts', 'text'))
    .use(builtPages('board'));
}
