/** The console and the reference board. Each is one page, whose script picks the view from the address. */
import { fileURLToPath } from 'node:url';
import cors from 'cors';
import express, { type RequestHandler, type Router } from 'express';

const built = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const VIEWS: string[] = [
  '/',
  '/flights{/:flid}',
  '/screens{/:deviceNo}',
  '/find',
  '/held',
  '/history',
  '/messages{/:id}',
  '/requests',
  '/reference{/:category}',
  '/unmapped',
  '/comparison',
  '/actions',
];

/** The zone is a validated IANA name, so it needs no escaping. */
function pageFor(timeZone: string): string {
  return `<!doctype html>
<html lang="en" data-time-zone="${timeZone}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>msgexchange</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/admin/assets/style.css">
<script type="module" src="/admin/assets/main.js"></script>
<noscript>控制台需要 JavaScript。The console needs JavaScript.</noscript>
</html>`;
}

export function consolePages(timeZone: string): Router {
  return express
    .Router()
    .use('/assets', express.static(built('./console'), { index: false }))
    .get(VIEWS, (_request, response) => void response.type('html').send(pageFor(timeZone)));
}

/** Its addresses are relative, so that a proxy can serve it under a path of its own. */
const BOARD_PAGE = `<!doctype html>
<html lang="zh-CN">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>航班信息 Flight information</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="board/style.css">
<script type="module" src="board/main.js"></script>
<noscript>本页需要 JavaScript。This page needs JavaScript.</noscript>
</html>`;

/** None of these files holds a flight, so they need no token, and a page of any origin may import the client. */
export function boardPages(): Router {
  const client = (file: string, type: string): RequestHandler[] => [
    cors(),
    (_request, response) => response.type(type).sendFile(file, { root: built('../board-client') }),
  ];

  const page: RequestHandler = ({ originalUrl }, response) => {
    const [path = '', ...query] = originalUrl.split('?');

    if (path.endsWith('/')) response.redirect(['../board', ...query].join('?'));
    else response.type('html').send(BOARD_PAGE);
  };

  return express
    .Router()
    .get('/', page)
    .get('/client.js', client('index.js', 'js'))
    .get('/client.d.ts', client('index.d.ts', 'text'))
    .use(express.static(built('./board'), { index: false }));
}
