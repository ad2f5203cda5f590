// The customer signs `docs/acceptance.zh-CN.md`, so it may claim only what a test that exists can show.
import { existsSync, readFileSync } from 'node:fs';
import { type Expression, parse, type Super } from 'acorn';
import { simple } from 'acorn-walk';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';

const PAGE = readFileSync('docs/acceptance.zh-CN.md', 'utf8');

const NEED_A_TEST = ['符合', '有偏离'];
const LISTED_FIRST = ['有偏离', '未实现', '未取得'];
const VERDICTS = ['符合', '有偏离', '待确认', '未实现', '未取得'];

/** Every number that the contract cites. It has no US-11. */
const CONTRACT_NUMBERS =
  'US-01 US-02 US-03 US-04 US-05 US-06 US-07 US-08 US-09 US-10 US-12 US-13 US-14 OPS-3 Q17 Q18 Q19 Q20 D1'.split(' ');

const NONE = '—';
const HEADER = ['行号', '条款', '编号', '结论', '我方做法', '偏离及原因', '测试'];

const cellsOf = (line: string) =>
  line
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim());

/** Every line of every table that has `HEADER`, so that a mistyped row is checked and not passed over. */
const LINES = (PAGE.match(/(^\|.*\n)+/gm) ?? [])
  .map((table) => table.trim().split('\n').map(cellsOf))
  .flatMap(([header, _rule, ...lines]) => (header.join() === HEADER.join() ? lines : []));

const ROWS = LINES.map(([id, , numbers = '', verdict, , departure, tests = '']) => ({
  id,
  numbers,
  verdict,
  departure,
  citations: tests === NONE ? [] : tests.split('<br>'),
}));

const idsOf = (rows: typeof ROWS) => rows.map(({ id }) => id);

/** `test`, `test.for(…)` or `test.each(…)`. A test that is skipped or still to do shows nothing. */
function declaresTest(callee: Expression | Super): boolean {
  if (callee.type === 'Identifier') return callee.name === 'test';
  if (callee.type !== 'CallExpression' || callee.callee.type !== 'MemberExpression') return false;

  const { object, property } = callee.callee;
  return declaresTest(object) && property.type === 'Identifier' && ['for', 'each'].includes(property.name);
}

function titlesIn(source: string): string[] {
  const { code } = transformSync(source, { loader: 'ts' });
  const titles: string[] = [];

  simple(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
    CallExpression({ callee, arguments: [title, body] }) {
      if (declaresTest(callee) && body && title.type === 'Literal') titles.push(String(title.value));
    },
  });
  return titles;
}

function faultOf(citation: string): string | undefined {
  const [, file, title] = /^`(test\/[\w./-]+\.test\.ts)`：`([^`]+)`$/.exec(citation) ?? [];
  if (!file) return `${citation} is not written as \`file\`：\`title\``;
  if (!existsSync(file)) return `there is no file ${file}`;

  return titlesIn(readFileSync(file, 'utf8')).includes(title) ? undefined : `${file} has no test "${title}"`;
}

test('only the title of a test that runs counts as one', () => {
  const source = `
    // test('a comment', () => {});
    describe('a group', () => test('plain', () => expect('a value').toBe("test('a string', () => {})")));
    test.for<[string]>([['an example']])('with %s', () => {});
    test.each([1])("one's own", { timeout: 1 }, () => {});
    test.skip('skipped', () => {});
    test('without a body');
    /x/.test('a match');`;

  expect(titlesIn(source)).toEqual(['plain', 'with %s', "one's own"]);
});

test('every row has all its cells, a number of its own and a verdict from the set', () => {
  expect(idsOf(ROWS)).toEqual([...PAGE.matchAll(/^\| *(\d+\.\d+) /gm)].map(([, id]) => id));
  expect(LINES.filter((cells) => cells.length !== HEADER.length || cells.includes(''))).toEqual([]);
  expect(idsOf(ROWS).filter((id, at, all) => all.indexOf(id) !== at)).toEqual([]);
  expect(idsOf(ROWS.filter(({ verdict }) => !VERDICTS.includes(verdict)))).toEqual([]);
});

test('every test that a row names exists', () => {
  const faults = ROWS.flatMap(({ id, citations }) =>
    citations.map(faultOf).flatMap((fault) => (fault ? `${id}: ${fault}` : [])),
  );

  expect(faults).toEqual([]);
});

test('a row that claims conformity or a departure names a test', () => {
  const claims = ROWS.filter(({ verdict }) => NEED_A_TEST.includes(verdict));

  expect(idsOf(claims.filter(({ citations }) => citations.length === 0))).toEqual([]);
});

test('a departure has its reason, and a row that conforms has no departure', () => {
  expect(idsOf(ROWS.filter(({ verdict, departure }) => verdict === '有偏离' && departure === NONE))).toEqual([]);
  expect(idsOf(ROWS.filter(({ verdict, departure }) => verdict === '符合' && departure !== NONE))).toEqual([]);
});

test.for(LISTED_FIRST)('the opening list of %s agrees with the rows', (listed) => {
  const [, list = ''] = new RegExp(`^- \\*\\*${listed}\\*\\*：(.*)$`, 'm').exec(PAGE) ?? [];

  expect(list.match(/\d+\.\d+/g) ?? []).toEqual(idsOf(ROWS.filter(({ verdict }) => verdict === listed)));
});

test('every row that the page refers to exists', () => {
  const referred = (PAGE.match(/第 [\d.、]+ 行/g) ?? []).flatMap((text) => text.match(/\d+\.\d+/g) ?? []);

  expect(referred.filter((id) => !idsOf(ROWS).includes(id))).toEqual([]);
});

test("each of the contract's numbers has a row, and no row has another", () => {
  const cited = new Set(
    ROWS.flatMap(({ numbers }) => (numbers === NONE ? [] : numbers.replaceAll('`', '').split(/[、～]/))),
  );

  expect([...cited].sort()).toEqual(CONTRACT_NUMBERS.toSorted());
});
