import { expect, test } from 'vitest';
import { reportAdmissions } from '../../../src/features/access/rules/admission.js';
import { waitAfter } from '../../../src/features/access/rules/guesses.js';
import { isUsedUp, stepOfCode } from '../../../src/features/access/rules/second-factor.js';
import { codeSchema, nameSchema, newPasswordSchema } from '../../../src/features/access/rules/typed.js';

test('an account waits from its fifth failure, twice as long each time, and at most 15 minutes', () => {
  expect([4, 5, 6, 10, 11, 5000].map((failures) => waitAfter(failures, 0) / 1000)).toEqual([0, 15, 30, 480, 900, 900]);
  expect([waitAfter(5, 14_000), waitAfter(5, 16_000)]).toEqual([1000, 0]);
});

test("codes are RFC 6238's, and count for one step to either side", () => {
  const SECRET = 'GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ';
  const stepAt = (seconds: number, code = '081804') => stepOfCode(SECRET, code, seconds * 1000);

  expect([-60, -30, 0, 30, 60].map((offset) => stepAt(1_111_111_109 + offset))).toEqual([
    null,
    37_037_036,
    37_037_036,
    37_037_036,
    null,
  ]);
  expect(['081805', '', '口令口令口令'].map((code) => stepAt(1_111_111_109, code))).toEqual([null, null, null]);
});

test('a code counts once, unless the clock has gone back since', () => {
  expect([null, 99, 100, 102, 340].map((last) => isUsedUp(100, last))).toEqual([false, false, true, true, false]);
});

test('a short ADMIN_PASSWORD is reported', () => {
  const fixFor = (ADMIN_PASSWORD: string) =>
    reportAdmissions({ ADMIN_PASSWORD } as any, { accounts: 1, tokens: 1 })[0].fix?.english;

  expect([fixFor('1'), fixFor('twelve chars')]).toEqual([expect.stringContaining('under 12 characters'), undefined]);
});

test('names, passwords and codes are read as people type them', () => {
  expect(['081 804', '０８１８０４', 81_804].map((code) => codeSchema.parse(code))).toEqual(Array(3).fill('081804'));
  expect([' ｄｕｔｙ。１ ', '值班员•甲'].map((name) => nameSchema.parse(name))).toEqual(['duty.1', '值班员·甲']);
  expect(newPasswordSchema.parse('ｔｗｅｌｖｅ　ｃｈａｒｓ\r\n')).toBe('twelve chars');

  for (const name of ['', 'two words', '<b>', '..', 'API_TOKEN', 'Anonymous', 'x'.repeat(65)]) {
    expect(nameSchema.safeParse(name).success, name).toBe(false);
  }
  for (const password of ['eleven char', '😀'.repeat(6), `short${' '.repeat(20)}`, 'one line\nand another']) {
    expect(newPasswordSchema.safeParse(password).success, password).toBe(false);
  }
});
