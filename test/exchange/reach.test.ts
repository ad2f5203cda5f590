import { expect, test } from 'vitest';
import { scriptCheckFor, tooNewInStyles } from '../../scripts/too-new.js';
import { plainPath } from '../../src/http/prefix.js';

test("a proxy's path counts only if it is a plain path", () => {
  expect(['/fids', '/fids/', '/ops/t-2.a', '/%E8%88%AA%E6%98%BE'].map(plainPath)).toEqual([
    '/fids',
    '/fids',
    '/ops/t-2.a',
    '/%E8%88%AA%E6%98%BE',
  ]);

  for (const header of ['/', 'fids', '//host', 'http://host', '/a/../b', '/%2e%2e', '/a"b', '/a\\b', '/a?b', '/a, /b'])
    expect(plainPath(header), header).toBe('');
});

const on109 = scriptCheckFor(109);

test.each([
  ['a.toSorted()', '.toSorted()'],
  ['a?.with(0, 1)', '.with()'],
  ['b({ with: a.with }); a.with(0, 1)', '.with()'],
  ['a.union(b)', '.union()'],
  ['a.showPopover()', '.showPopover()'],
  ['URL.parse(a)', 'URL.parse'],
  ['Object.groupBy(a, b)', 'Object.groupBy'],
  ['AbortSignal.any(a)', 'AbortSignal.any'],
  ['a.values().find(b)', 'Iterator.find'],
  ['Temporal.Now', 'Temporal'],
])('the build refuses %s for Chromium 109', (code, name) => {
  expect(on109(code)).toContain(name);
});

test.each([
  ['a { --ink: light-dark(#000, #fff) }', 'light-dark()'],
  ['a { color: color-mix(in srgb, red, blue) }', 'color-mix()'],
  ['a:not(:user-invalid) { top: 0 }', ':user-invalid'],
  ['a { field-sizing: content }', 'field-sizing'],
  ['a { grid-template-columns: subgrid }', 'grid-template-columns: subgrid'],
  ['a { height: 2rlh }', 'rlh'],
  ['@starting-style { a { top: 0 } }', '@starting-style'],
  ['@media (scripting: none) { a { top: 0 } }', '@media (scripting)'],
])('the build refuses %s for Chromium 109', (code, name) => {
  expect(tooNewInStyles(code, 109)).toContain(name);
});

test('the build allows what is old enough, what a module defines itself, and what is tried first', () => {
  const newerThan90 = ['a.at(-1); Object.hasOwn(a, b)', 'a:has(b) { height: 1dvh }'];

  expect([on109(newerThan90[0]), tooNewInStyles(newerThan90[1], 109)]).toEqual([[], []]);
  expect(scriptCheckFor(90)(newerThan90[0])).toEqual(['Object.hasOwn', '.at()']);
  expect(tooNewInStyles(newerThan90[1], 90)).toEqual([':has', 'dvh']);

  expect(on109('JSON.parse(a); Object.keys(a).map(b); class A { take() {} }; a.take()')).toEqual([]);
  expect(on109('if (a.moveBefore) a.moveBefore(b); if ("getWeekInfo" in a) a.getWeekInfo()')).toEqual([]);
  expect(tooNewInStyles('@supports (field-sizing: content) { a { field-sizing: content } }', 109)).toEqual([]);
});
