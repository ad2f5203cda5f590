/** The console's one page, and its assets. The script picks the view from the address. */
import { fileURLToPath } from 'node:url';
import express, { type Router } from 'express';

const ASSETS: string = fileURLToPath(new URL('./console', import.meta.url));

const VIEWS: string[] = [
  '/',
  '/flights{/:flid}',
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
<noscript>The console needs JavaScript.</noscript>
</html>`;
}

export function consolePages(timeZone: string): Router {
  return express
    .Router()
    .use('/assets', express.static(ASSETS, { index: false }))
    .get(VIEWS, (_request, response) => void response.type('html').send(pageFor(timeZone)));
}
