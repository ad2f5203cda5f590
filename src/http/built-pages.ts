import { fileURLToPath } from 'node:url';
import express, { type RequestHandler } from 'express';

/** Serves the script and the styles that the build has bundled for a page. A redirect would lose a proxy's path. */
export function builtPages(name: string): RequestHandler {
  return express.static(fileURLToPath(new URL(`../pages/${name}`, import.meta.url)), { index: false, redirect: false });
}
