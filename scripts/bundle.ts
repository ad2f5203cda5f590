/**
 * Makes the archive for a server without internet, in the given folder or this one, and prints its path. It holds npm's
 * tarball, which has the dependencies that are installed here, and adds what differs between processors, and an SBOM.
 */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

interface Locked {
  version: string;
  integrity: string;
  cpu?: string[];
}

interface Packed {
  filename: string;
  integrity: string;
}

/** npm 10 runs `prepare` even so, which would compile again. A shell that does nothing stops that. */
const NO_SCRIPTS = ['--ignore-scripts', '--script-shell=true', '--foreground-scripts=false'];

const PROCESSORS = ['x64', 'arm64'];

/** The packages with machine code, one for each processor. */
const NATIVE = /^node_modules\/(@antoniomuso\/lz4-napi-linux-\w+-gnu|@msgpackr-extract\/msgpackr-extract-linux-\w+)$/;

const lock = JSON.parse(readFileSync('package-lock.json', 'utf8')) as {
  version: string;
  packages: Record<string, Locked>;
};
const name = `msgexchange-${lock.version}`;
const archive = resolve(process.argv[2] ?? '.', `${name}.tar.gz`);
const work = mkdtempSync(join(tmpdir(), 'msgexchange-bundle-'));
const home = join(work, name);

function run(program: string, args: string[], cwd = '.'): string {
  return execFileSync(program, args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 26 });
}

/** Returns the tarball's digest. */
function unpack(spec: string, folder: string): string {
  const options = ['--json', ...NO_SCRIPTS, '--prefer-offline', '--pack-destination', work];
  const [{ filename, integrity }] = Object.values(JSON.parse(run('npm', ['pack', spec, ...options])) as object) as [
    Packed,
  ];

  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  run('tar', ['-xzf', join(work, filename), '-C', folder, '--strip-components=1', '--no-same-owner']);
  return integrity;
}

function addMachineCode(): void {
  // The tarball leaves this one for npm to fetch, so that a consumer gets it for their own system.
  cpSync('node_modules/lz4-napi', join(home, 'node_modules/lz4-napi'), { recursive: true });

  for (const [path, { version, integrity, cpu = [] }] of Object.entries(lock.packages)) {
    const packageName = NATIVE.exec(path)?.[1];
    if (!packageName || !cpu.some((each) => PROCESSORS.includes(each))) continue;

    if (unpack(`${packageName}@${version}`, join(home, path)) !== integrity) {
      throw new Error(`the registry's ${packageName} is not the one in package-lock.json`);
    }
  }
}

try {
  unpack('.', home);
  addMachineCode();

  // The bundle cannot build itself, and npm lists no tree that lacks a package.
  run('npm', ['pkg', 'delete', 'devDependencies', 'scripts'], home);
  writeFileSync(join(home, 'sbom.cdx.json'), run('npm', ['sbom', '--sbom-format=cyclonedx', '--omit=dev'], home));

  // npm gives every file one fixed date, so after an upgrade a browser could keep a page of the same size.
  const attributes = ['--owner=0', '--group=0', '--mode=a+rX,go-w', '--mtime=now'];
  run('tar', ['-czf', archive, ...attributes, '-C', work, name]);
} finally {
  rmSync(work, { recursive: true });
}
console.log(archive);
