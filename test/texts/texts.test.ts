import { readdir, readFile } from 'node:fs/promises';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { ALERTS, FEATURES, TEXTS } from '../../src/cli/features.js';
import { measuredFindings } from '../../src/features/alerts/rules/measured.js';
import { RANGE_FIELDS } from '../../src/features/console/typed-range.js';
import { checked, idSchema, listLimit, sentence } from '../../src/http/endpoint.js';
import { ruleOf } from '../../src/rules/alerts.js';
import { languageOf, printTable } from '../../src/runtime/terminal.js';
import { readMessage } from '../../src/sis/message.js';
import { Outage, wordsOf } from '../../src/stores/failure.js';
import { decoded, restored, type Texts, translator, verbatim, type Words, words } from '../../src/texts/words.js';
import { EXCHANGE_TEXTS } from '../../src/texts/zh-exchange.js';
import { adft } from '../support/sis.js';

const inChinese = translator('zh', TEXTS);
const inBoth = (sentence: Words) => [sentence.english, inChinese(sentence)];

describe('the tables of Chinese', async () => {
  const files = (await readdir('src', { recursive: true })).filter((file) => /\.tsx?$/.test(file));
  const isTable = (file: string) => /\/(texts|zh-\w+)\.ts$/.test(file);
  const sources = await Promise.all(
    files.filter((file) => !isTable(file)).map(async (file) => [file, await readFile(`src/${file}`, 'utf8')]),
  );
  const tables = await Promise.all(
    files.filter(isTable).map(async (file) => {
      const exported = Object.values(await import(/* @vite-ignore */ `../../src/${file}`));
      return [file, exported.find((each) => typeof each === 'object') as Texts] as const;
    }),
  );

  test.each(tables)('%s has the placeholders of its English', (_, texts) => {
    const placeholdersOf = (text: string) => (text.match(/\{\d\}/g) ?? []).toSorted();

    for (const [english, chinese] of Object.entries(texts)) {
      expect(placeholdersOf(chinese), english).toEqual(placeholdersOf(english));
    }
  });

  // Any folder may use the texts of the exchange and of the console's frame. States come from the exchange's rules.
  test.each(tables)('%s has no text that nothing uses', (table, texts) => {
    const isShared = table.startsWith('texts/') || table.startsWith('features/console/');
    const folder = isShared ? '' : table.replace(/(browser\/)?texts\.ts$/, '');
    const source = sources.flatMap(([file, text]) => (file.startsWith(folder) ? text : [])).join('');
    const isUsed = (key: string) =>
      source.includes(`'${key}'`) ||
      source.includes(`"${key}"`) ||
      (/^\w+$/.test(key) && new RegExp(`\\b${key}:`).test(source));

    expect(Object.keys(texts).filter((key) => !isUsed(key))).toEqual([]);
  });

  test("each of the service's keys is in one table, and each table is listed", () => {
    const listed = [EXCHANGE_TEXTS, ...FEATURES.map(({ texts }) => texts ?? {})].flatMap(Object.keys);
    const written = tables.filter(([file]) => !/browser|zh-tags/.test(file)).flatMap(([, texts]) => Object.keys(texts));

    expect(written.toSorted()).toEqual([...new Set(listed)].toSorted());
  });
});

test('a stopped job reads in order', () => {
  const findings = measuredFindings({
    settings: { ALERT_AFTER_MS: 1000, SCHEDULE_AHEAD_MS: 1000 },
    status: { stages: {} },
    schedule: {},
    leases: new Map(),
    openKinds: new Set(),
    jobs: ['prune', 'archive'].map((name) => ({ name, everyMs: 1000 })),
    watchedMs: 50_000,
  } as any);

  expect(inBoth(findings.get('REPEATABLE_JOB_STOPPED')!.detail)).toEqual([
    'prune has not finished a run for 50 s; archive has not finished a run for 50 s',
    'prune 已有 50 秒未完成运行；archive 已有 50 秒未完成运行',
  ]);
});

test.each([
  [
    adft(1, { MVIN: 'is empty' }),
    'FLTR/MVIN "is empty" is not A or D, in record 1 (FLID 1)',
    '第 1 (FLID 1) 条记录：FLTR/MVIN“is empty”不是A 或 D',
  ],
  ['<MSG><META>', 'line 1: unclosed tag: META', '第 1 行：标签未闭合：META'],
])('an invalid message is explained, and its own words stay: %#', async (xml, english, chinese) => {
  expect(inBoth(((await readMessage(xml)).body as any).detail)).toEqual([english, chinese]);
});

test('a refused input names its fields', () => {
  const schema = z.object({ reason: sentence, from: RANGE_FIELDS.from, minutes: z.number().max(5) });
  const refuse = vi.fn(() => checked(schema, { reason: ' ', from: 'soon', minutes: 6 }));

  expect(refuse).toThrow(/^reason: is empty; from: must be a day .*; minutes: must be at most 5$/);
  expect(inChinese(refuse.mock.results[0].value.words)).toMatch(
    /^原因：不能为空；开始时间：须为日期或时间.*；静默时长：不能超过 5$/,
  );
});

describe('typed input', () => {
  const schema = z.strictObject({ id: idSchema, limit: listLimit, text: sentence, state: z.enum(['dead', 'applied']) });
  const GOOD = { id: '1', text: '（１）', state: 'dead' };

  test('may have full-width digits in its numbers, and its texts stay as they are', () => {
    expect(checked(schema, { ...GOOD, id: '１２', limit: '５' })).toEqual({ ...GOOD, id: 12, limit: 5 });
  });

  test.each([
    [{ id: '十二' }, 'id: must be a number, not "十二"', '编号：须为数字，而不是“十二”'],
    [{ id: '１.５' }, 'id: must be a whole number, not "１.５"', '编号：须为整数，而不是“１.５”'],
    [{ id: undefined }, 'id: is required', '编号：必须填写'],
    [{ limit: '0' }, 'limit: must be more than 0', '行数：须大于 0'],
    [{ text: 'x'.repeat(501) }, 'text: must be at most 500 characters', '文本：不能超过 500 个字符'],
    [{ state: 'x' }, 'state: must be one of dead, applied, not "x"', '状态：须为 dead、applied 之一，而不是“x”'],
    [{ limt: '1' }, 'there is no field "limt"', '没有“limt”这一项'],
  ])('is refused with its cause: %#', (wrong, english, chinese) => {
    const refuse = vi.fn(() => checked(schema, { ...GOOD, ...wrong }));

    expect(refuse).toThrow();
    expect(inBoth(refuse.mock.results[0].value.words)).toEqual([english, chinese]);
  });
});

test("a server's failure is put into Chinese by its code, and no password shows", () => {
  const refused = Object.assign(new Error('no'), { code: 'ECONNREFUSED', address: '10.0.0.1', port: 6379 });

  expect(inBoth(wordsOf(new Outage('redis', new Outage('redis', refused))))).toEqual([
    'redis: no',
    'redis：连接被拒绝（10.0.0.1:6379）',
  ]);
  expect(inBoth(wordsOf(new Error('cannot connect')))).toEqual(['cannot connect', 'cannot connect']);
  expect(inBoth(wordsOf(new Outage('redis', 'redis://me:secret@host')))).toEqual([
    'redis: redis://***@host',
    'redis：redis://***@host',
  ]);
});

describe('a stored sentence', () => {
  test('has no NUL and no half character, even where it was cut', () => {
    const cut = words('flight {0}', `\0\uD800{0}${'😀'.repeat(500)}`).cut(13);

    expect(cut.encoded).not.toMatch(/\\u/);
    expect(cut.encoded.length).toBeLessThan(80);
    expect(cut.english).toBe('flight \uFFFD\uFFFD{0}\uFFFD…');
    expect(restored(cut.english, JSON.parse(cut.encoded))).toEqual(cut);
    expect(decoded(cut.encoded)).toEqual(cut);
  });

  test('stays in English if it has no key, if its key has gone, or if an earlier release wrote over it', () => {
    expect(
      [
        restored('flight 1', null),
        restored('gone 1', { key: 'gone {0}', values: [1] }),
        restored('flight 2', words('flight {0}', 1).stored),
        decoded('cannot connect'),
      ].map(inChinese),
    ).toEqual(['flight 1', 'gone 1', 'flight 2', 'cannot connect']);
  });
});

test('an alert whose kind has gone is not called harmless', () => {
  expect(ruleOf(ALERTS, 'GONE')).toMatchObject({
    title: { en: 'GONE, a kind of alert that no longer exists' },
    effect: { en: 'Not known.' },
  });
});

test.each([
  [{}, 'en'],
  [{ LANG: 'zh_CN.UTF-8' }, 'zh'],
  [{ LANG: 'zh_CN.UTF-8', LC_MESSAGES: 'C' }, 'en'],
  [{ LC_ALL: 'zh_TW', LC_MESSAGES: 'C' }, 'zh'],
  [{ LC_ALL: '', LANG: 'zh' }, 'zh'],
])('with %j a command speaks %s', (environment, language) => {
  expect(languageOf(environment)).toBe(language);
});

test('a table lines up with Chinese in it, and loses none of it', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  printTable(['检查项', '详情'], ['雾'.repeat(100), 'ok'], (text) => ['a', verbatim(text)]);
  const table = String(write.mock.calls[0][0]).trimEnd();
  write.mockRestore();

  const widths = table.split('\n').map((line) => line.replace(/\p{Script=Han}/gu, '--').length);
  expect([...new Set(widths)]).toEqual([83]);
  expect(table.match(/雾/g)).toHaveLength(100);
});
