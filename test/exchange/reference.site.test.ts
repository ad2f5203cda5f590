import { readFile } from 'node:fs/promises';
import pg from 'pg';
import { expect } from 'vitest';
import { CATEGORIES } from '../../src/sis/categories.js';
import { test } from '../support/fixtures.js';
import { range, refdata } from '../support/sis.js';

test('admin-api can read every view, with its named columns, and nothing else', async ({ site }) => {
  const recordOf = ({ key, columns }: (typeof CATEGORIES)[number]) =>
    Object.fromEntries([...key, ...Object.keys(columns)].map((tag) => [tag, tag]));
  await site.deliver(CATEGORIES.map((category) => refdata(`${category.code}/DNLD`, [recordOf(category)])));

  const script = await readFile('sql/admin-api-role.sql', 'utf8');
  await site.db.query(script);
  await site.db.query(script);
  await site.db.query(`create role ${site.name} login password 'p' in role msgexchange_reference_reader`);
  const reader = new pg.Client(site.settings.DATABASE_URL.replace(/postgres:\w+@/, `${site.name}:p@`));
  await reader.connect();

  for (const { view, key, columns, repeating } of CATEGORIES) {
    const named = Object.entries(columns).map(([tag, column]) => [column, repeating.includes(tag) ? [tag] : tag]);
    expect((await reader.query(`select * from ${view}`)).rows).toMatchObject([
      { code: key.join(':'), ...Object.fromEntries(named) },
    ]);
  }
  for (const query of [
    'select * from proc_text',
    'select * from flight_schd',
    'delete from ref_gate',
    "update ref_master set code = ''",
  ]) {
    await expect(reader.query(query)).rejects.toThrow(/permission denied/);
  }
  await reader.end();
  await site.db.query(`drop role ${site.name}`);
});

test('a reader sees the old list of 20,000 or the new one, never a mix', async ({ site }) => {
  const listOf = (first: number, OWID: string) =>
    refdata(
      'REGN/DNLD',
      range(20_000, first).map((number) => ({ RNUM: `B${number}`, ITAT: '320', OWID })),
    );
  const look = async () =>
    JSON.stringify(await site.db.query('select owner, count(*)::int from ref_registration group by 1'));
  await site.deliver(listOf(1, 'old'));

  const seen = new Set([await look()]);
  await site.mailbox.insert(listOf(5001, 'new'));
  while ((await site.mailbox.unprocessed()).length > 0) seen.add(await look());

  expect([...seen.add(await look())]).toEqual(['[{"owner":"old","count":20000}]', '[{"owner":"new","count":20000}]']);
  expect((await site.deliver(listOf(5001, 'new'))).state).toBe('unchanged');
});

test('a bad or empty list leaves its category alone and alerts, until a good one comes', async ({ site }) => {
  await site.deliver(refdata('GLST/DNLD', [{ GCOD: 'A' }]), refdata('RSTA/CHNG', [{ RTYP: 'GATE', RSID: 'A' }]));

  expect((await site.deliver(refdata('GLST/DNLD', [{ GCOD: 'B' }, { PIER: 'C' }]))).reason).toMatch(
    /GCOD is missing, in record 2/,
  );
  expect((await site.deliver(refdata('GLST/DNLD', []))).reason).toBe('EMPTY_LIST');
  expect((await site.deliver(refdata('RSTA/DNLD', []))).state).toBe('applied');
  expect(await site.db.query('select category, code from ref_master')).toEqual([{ category: 'GLST', code: 'A' }]);

  for (const kind of ['REFERENCE_INVALID', 'EMPTY_REFERENCE_LIST']) await site.web.alertOpens(kind);
  await site.deliver(refdata('GLST/DNLD', [{ GCOD: 'B' }]));
  for (const kind of ['REFERENCE_INVALID', 'EMPTY_REFERENCE_LIST']) await site.web.alertClears(kind);
});
