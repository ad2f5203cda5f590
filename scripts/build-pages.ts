/**
 * Bundles what browsers load. esbuild rewrites newer syntax, but leaves newer built-ins and most newer CSS as they
 * are. So the build fails on any that the oldest Chromium which we promise lacks.
 */
import { type BuildOptions, build } from 'esbuild';
import { OLDEST_CHROMIUM } from '../src/http/browsers.js';
import { scriptCheckFor, tooNewInStyles } from './too-new.js';

/** The sources, by their names in `dist`. */
type Entries = Record<string, string>;

const CONSOLE: Entries = {
  'pages/console/main': 'src/cli/browser/console.ts',
  'pages/console/style': 'src/features/console/browser/style.css',
  'pages/sign-in/main': 'src/features/access/browser/sign-in-page.tsx',
  'pages/sign-in/style': 'src/features/console/browser/style.css',
  'pages/bull-board/main': 'src/http/browser/bull-board.ts',
  'pages/bull-board/style': 'src/http/browser/bull-board.css',
};

const BOARD: Entries = {
  'pages/board/main': 'src/cli/browser/board.ts',
  'pages/board/style': 'src/features/displays/browser/style.css',
  'board-client/package': 'src/board-client/package.json',
};

const optionsFor = (entryPoints: Entries, version: number): BuildOptions => ({
  entryPoints,
  outdir: 'dist',
  target: `chrome${version}`,
  bundle: true,
  format: 'esm',
  charset: 'utf8',
  loader: { '.json': 'copy' },
  tsconfig: 'src/features/tsconfig.json',
  // esbuild would refuse `\p{…}` for lacking the newest scripts, though Chromium has had it since 64.
  supported: { 'regexp-unicode-property-escapes': true },
  logOverride: { 'unsupported-regexp': 'error' },
});

/** Where white space is kept, esbuild puts each source's path in a comment above its code. */
const BEFORE_SOURCE = /^(?=\/[/*] \S*(?:src|node_modules)\/\S+(?: \*\/)?$)/m;

/** Local names are shortened, so that none is taken for a global. */
async function check(entries: Entries, version: number): Promise<void> {
  const { outputFiles } = await build({ ...optionsFor(entries, version), minifyIdentifiers: true, write: false });
  const tooNewInScript = scriptCheckFor(version);

  for (const { path, text } of outputFiles.filter((file) => !file.path.endsWith('.json'))) {
    for (const code of text.split(BEFORE_SOURCE)) {
      const found = path.endsWith('.css') ? tooNewInStyles(code, version) : tooNewInScript(code);
      if (found.length === 0) continue;

      const source = /^\/[/*] (\S+)/.exec(code)?.[1] ?? path;
      console.error(`${source} must work on Chromium ${version}, which lacks ${found.join(', ')}`);
      process.exitCode = 1;
    }
  }
}

for (const [entries, version] of [
  [CONSOLE, OLDEST_CHROMIUM.console],
  [BOARD, OLDEST_CHROMIUM.board],
] as const) {
  await build({ ...optionsFor(entries, version), minify: true });
  await check(entries, version);
}

// Displays also load the client whole, as `tsc` has written it.
await check({ client: 'src/board-client/index.ts' }, OLDEST_CHROMIUM.board);
