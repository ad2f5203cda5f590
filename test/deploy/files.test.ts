import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { expect, test } from 'vitest';
import which from 'which';
import { SETTING_NAMES } from '../../src/config.js';
import { commandsOn } from '../support/manual.js';

const read = (path: string) => readFileSync(path, 'utf8');

test.for([
  ['systemd-analyze', 'verify', '--man=no', 'deploy/msgexchange.service'],
  ['promtool', 'check', 'config', '--syntax-only', 'deploy/prometheus.yaml'],
])('%s accepts its file', ([program, ...args], { skip }) => {
  skip(!process.env.CI && !which.sync(program, { nothrow: true }), `${program} is not installed`);
  const { status, stderr } = spawnSync(program, args, { encoding: 'utf8' });

  // systemd only warns of a line that it does not understand.
  expect(stderr).not.toContain('msgexchange');
  expect(status, stderr).toBe(0);
});

test('the templates and app.json name only settings that exist', () => {
  const names = [
    ...['settings', 'owner'].flatMap((name) => Object.keys(parseEnv(read(`deploy/${name}.env`)))),
    ...Object.keys(JSON.parse(read('app.json')).env),
  ];

  expect(SETTING_NAMES).toEqual(expect.arrayContaining(names));
});

test('the English page has only commands that are tested in the Chinese guide', () => {
  const [making, ...installing] = commandsOn('docs/install.md');

  expect(making).toBe('npm run bundle');
  expect(commandsOn('docs/operations.zh-CN.md')).toEqual(expect.arrayContaining(installing));
});

test('app.json has the plans and settings of the rehearsed commands', () => {
  const { addons, formation, env } = JSON.parse(read('app.json'));
  const commands = commandsOn('docs/heroku.md').join('\n');

  expect(commands.match(/(?<=addons:create )\S+/g)).toEqual(addons);
  for (const { size } of Object.values<any>(formation)) expect(commands).toContain(`ps:type ${size}`);
  for (const [name, { value = '', required = true, generator }] of Object.entries<any>(env)) {
    if (required && !generator) expect(commands).toContain(` ${name}=${value}`);
  }
});

test("the package's version is the changelog's newest", () => {
  expect(/^## (\d.*)/m.exec(read('CHANGELOG.md'))![1]).toBe(JSON.parse(read('package.json')).version);
});
