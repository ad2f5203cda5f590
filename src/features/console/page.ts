/** The console is one page, whose script picks the view from the address. */
import express, { type Router } from 'express';
import { builtPages } from '../../http/built-pages.js';
import type { AlertCatalogue } from '../../rules/alerts.js';

/** What the script needs before its first call. */
export interface SiteFacts {
  timeZone: string;
  alerts: AlertCatalogue;
  actions: readonly string[];
}

function pageFor(site: SiteFacts): string {
  // Within a script element, only `<` can end the JSON early.
  const json = JSON.stringify(site).replaceAll('<', '\\u003c');

  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>msgexchange</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/admin/assets/style.css">
<script type="application/json" id="site">${json}</script>
<script type="module" src="/admin/assets/main.js"></script>
<noscript>控制台需要 JavaScript。The console needs JavaScript.</noscript>
</html>`;
}

export function consolePages(addresses: readonly string[], site: SiteFacts): Router {
  const page = pageFor(site);

  return express
    .Router()
    .use('/assets', builtPages('console'))
    .get([...addresses], (_request, response) => void response.type('html').send(page));
}
