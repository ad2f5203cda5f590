/**
 * `npm test` starts the program some 400 times, and each start would spend a second of CPU on finding and compiling its
 * modules. So the built program and its libraries are joined into one script, which is compiled once. The script also
 * shortens the waits that the program marks with `scaled`.
 */
import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { builtinModules } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { build, type Plugin } from 'esbuild';
import { CLI, TIMER_SCALE } from './site/processes.js';

const LAUNCHER = fileURLToPath(new URL('launch-script.cjs', import.meta.url));

/** A start makes much garbage, and the cores are too busy for helper threads to gain anything. */
const LESS_COLLECTING = ['--min-semi-space-size=16', '--single-threaded-gc'];

/** Node's own modules, and libraries in machine code. */
const LEFT_OUT = new RegExp(`^(node:.*|${builtinModules.join('|')}|lz4-napi|msgpackr-extract)$`);

/** Node can keep the compiled form of a script, but not of a module. A script cannot `import`, so these are required. */
const requireLeftOut: Plugin = {
  name: 'require what is left out',
  setup(esbuild) {
    esbuild.onResolve({ filter: LEFT_OUT }, ({ path, kind }) =>
      kind === 'require-call' ? { path, external: true } : { path, namespace: 'left-out' },
    );
    esbuild.onLoad({ filter: /./, namespace: 'left-out' }, ({ path }) => ({
      contents: `module.exports = require('${path}')`,
    }));
  },
};

/** The program finds its migrations and pages from where its modules lie. */
const keepLocations: Plugin = {
  name: 'keep locations',
  setup(esbuild) {
    esbuild.onLoad({ filter: /\.js$/ }, async ({ path }) => {
      if (!path.startsWith(dirname(dirname(CLI)))) return undefined;
      const code = await readFile(path, 'utf8');

      return { contents: code.replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))) };
    });
  },
};

/** Writes the script into the folder. Returns Node's arguments that run it. */
export async function buildQuickProgram(folder: string): Promise<string[]> {
  const contents = `
    import { scaleTimers } from '../timers.js';
    scaleTimers(${TIMER_SCALE});
    await import('./main.js');`;

  const { outputFiles } = await build({
    stdin: { contents, resolveDir: dirname(CLI) },
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    plugins: [requireLeftOut, keepLocations],
    external: ['apache-arrow*'],
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
  });

  const script = join(folder, 'program.js');
  await writeFile(script, `(async (require, __dirname) => { 'use strict'; ${outputFiles[0].text} })`);

  // The first run compiles it.
  const program = [...LESS_COLLECTING, LAUNCHER, script, CLI];
  await promisify(execFile)(process.execPath, [...program, '--version'], { env: {} });
  return program;
}
