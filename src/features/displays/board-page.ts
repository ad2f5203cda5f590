/** The reference board, and the client that it is built on. */
import { fileURLToPath } from 'node:url';
import cors from 'cors';
import express, { type RequestHandler, type Router } from 'express';
import { builtPages } from '../../http/built-pages.js';

const CLIENT_FOLDER = fileURLToPath(new URL('../../board-client', import.meta.url));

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
    (_request, response) => response.type(type).sendFile(file, { root: CLIENT_FOLDER }),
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
    .use(builtPages('board'));
}
