import { fileURLToPath } from 'node:url';
import express, { type RequestHandler } from 'express';
import { NOT_LOADED } from './notices.js';

/** Serves the script and the styles that the build has bundled for a page. A redirect would lose a proxy's path. */
export function builtPages(name: string): RequestHandler {
  return express.static(fileURLToPath(new URL(`../pages/${name}`, import.meta.url)), { index: false, redirect: false });
}

/** A page whose script draws all of it. `assets` is the address of its built files, and the script finds `facts` in `#site`. */
export function pageHtml(assets: string, facts: object): string {
  // Within a script element, only `<` can end the JSON early.
  const json = JSON.stringify(facts).replaceAll('<', '\\u003c');

  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>msgexchange</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${assets}/style.css">
<script type="application/json" id="site">${json}</script>
<script type="module" src="${assets}/main.js"></script>
${NOT_LOADED}
</html>`;
}
