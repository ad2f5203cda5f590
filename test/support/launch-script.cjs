// node launch-script.cjs <script> <main.js> <words...> runs the script from quick-program.ts as if it were main.js.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { setFlagsFromString } = require('node:v8');
const { Script } = require('node:vm');

const [, filename] = process.argv.splice(1, 2);
const main = process.argv[1];
const compiled = `${filename}.compiled`;
const source = readFileSync(filename, 'utf8');

if (!existsSync(compiled)) {
  // By default a function is compiled only when it is first called, and so would not be kept.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  writeFileSync(compiled, script.createCachedData());
}

const script = new Script(source, { filename, cachedData: readFileSync(compiled) });
script.runInThisContext()(createRequire(main), path.dirname(main));
