import { userInfo } from 'node:os';
import { expect } from 'vitest';
import { newSecret } from '../../../src/features/access/rules/second-factor.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { TcpProxy } from '../../support/proxy.js';
import { range } from '../../support/sis.js';
import { TIMER_SCALE } from '../../support/site/processes.js';
import {
  ADMIN_PASSWORD,
  actionsOf,
  addAccount,
  anotherWeb,
  basic,
  CLOSED,
  codeOf,
  cookieOf,
  from,
  loggedActions,
  PASSWORD,
  send,
  signIn,
  statusOf,
  trySignIn,
} from './support.js';

const endsEverywhere = (webs: Parameters<typeof statusOf>[0][], session: Record<string, string>) =>
  eventually(
    async () => expect(await Promise.all(webs.map((web) => statusOf(web, session)))).toEqual(webs.map(() => 401)),
    10_000 * TIMER_SCALE,
  );

test('commands manage accounts, and a change ends their sessions in every web process', async ({ open }) => {
  const site = await open({ ...CLOSED, LOG_LEVEL: 'error' });
  const webs = [site.web, await anotherWeb(site)];
  const add = (input: string | Buffer, name: string) =>
    site.processes.pipe(input, 'user', 'add', name, '--role', 'viewer', '--password-stdin');

  expect(await add('1', 'Duty')).toMatchObject({ code: 1, stderr: expect.stringContaining('at least 12 characters') });
  expect((await add(Buffer.from(`\uFEFF${PASSWORD}`, 'utf16le'), 'Duty')).stderr).toContain('not in UTF-8');
  expect((await add(`\uFEFF${PASSWORD} \r\n`, 'Duty')).code).toBe(0);
  expect(await add(PASSWORD, 'duty')).toMatchObject({ code: 1, stderr: expect.stringContaining('duty already') });

  const answer = await trySignIn(
    site.web,
    { name: ' ｄｕｔｙ' },
    { 'x-forwarded-proto': 'https', 'x-forwarded-prefix': '/fids' },
  );
  expect(answer.headers.getSetCookie()[0]).toMatch(/; Path=\/fids\/admin; HttpOnly; Secure; SameSite=Lax$/);
  const first = cookieOf(answer);
  expect((await send(webs[1], 'GET', '/session', first)).body).toMatchObject({ name: 'Duty', role: 'viewer' });

  const { password } = (await site.processes.json('user', 'change', 'duty', '--role', 'admin', '--reset-password'))
    .json;
  await endsEverywhere(webs, first);
  expect((await trySignIn(site.web, { name: 'duty' })).status).toBe(401);
  const second = await signIn(webs[1], 'duty', { password });
  expect((await site.processes.json('user', 'list')).json).toMatchObject([
    { name: 'Duty', role: 'admin', signedInFrom: '127.0.0.1' },
  ]);

  const byName = async (who: string) =>
    (await send(site.web, 'GET', `/actions?who=${who}`, second)).body.map(({ action }: any) => action);
  expect(await byName('DUTY')).toEqual(['sign in', 'failed sign-in', 'sign in']);
  expect(await byName(userInfo().username)).toEqual(['change account', 'add account']);
  expect(await byName('dut')).toEqual([]);

  expect((await site.processes.command('user', 'remove', 'duty')).code).toBe(0);
  await endsEverywhere(webs, second);

  const expected = [
    'command | add account | Duty: role viewer',
    'Duty at 127.0.0.1 | sign in | with a password',
    'command | change account | Duty: role admin, was viewer; password reset',
    'Duty at 127.0.0.1 | failed sign-in | the name or the password is wrong',
    'Duty at 127.0.0.1 | sign in | with a password',
    'command | remove account | Duty',
  ];
  expect(await actionsOf(site)).toEqual(expected);

  // The service's own log has what the commands did too, whatever its level.
  await eventually(() => expect(loggedActions(site.processes.log)).toHaveLength(expected.length), 20_000);
  await eventually(async () => expect(await site.db.count('operator_action where awaits_log')).toBe(0));
  expect(site.processes.log).not.toMatch(new RegExp(`${PASSWORD}|${second.cookie.split('=')[1]}`));
});

test('a session ends by itself, during an outage too', async ({ open }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD, SESSION_MS: '10000' }, []);
  const postgres = await TcpProxy.before(site.settings.DATABASE_URL);
  site.settings.DATABASE_URL = postgres.url;
  await addAccount(site, 'duty', 'viewer');
  await site.run('web');

  const sessions = [await signIn(site.web, 'duty'), await signIn(site.web, 'admin', { password: ADMIN_PASSWORD })];
  postgres.cut();
  for (const session of sessions) expect(await statusOf(site.web, session)).toBe(200);
  for (const session of sessions)
    await eventually(async () => expect(await statusOf(site.web, session)).toBe(401), 12_000);
});

test('sessions outlast an outage, in which admin can sign in and anyone can sign out for good', async ({ open }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD }, []);
  const [postgres, redis] = await Promise.all(
    [site.settings.DATABASE_URL, site.settings.REDIS_URL].map((url) => TcpProxy.before(url)),
  );
  Object.assign(site.settings, { DATABASE_URL: postgres.url, REDIS_URL: redis.url });
  await addAccount(site, 'duty', 'operator');
  await site.run('web');
  const webs = [site.web, await anotherWeb(site)];

  redis.cut();
  const [staying, leaving] = [await signIn(site.web, 'duty'), await signIn(site.web, 'duty')];
  expect(await statusOf(webs[1], leaving)).toBe(200);
  redis.mend();
  await eventually(async () =>
    expect(await site.redis.pubsub('NUMSUB', `${site.name}_msgexchange:signed-out`)).toContain(2),
  );
  await eventually(async () =>
    expect((await send(site.web, 'GET', '/servers', staying)).body).toContainEqual({
      server: 'redis',
      problem: null,
      alert: null,
    }),
  );

  postgres.cut();
  await eventually(async () =>
    expect((await trySignIn(site.web, { name: 'duty' }, from('10.0.0.9'))).message).toContain('only admin can sign in'),
  );
  expect((await trySignIn(site.web, { name: 'admin', password: 'wrong' })).status).toBe(401);
  const admin = await signIn(site.web, 'admin', { password: ADMIN_PASSWORD });

  for (const web of webs)
    for (const session of [staying, leaving, admin])
      expect(await statusOf(web, session, '/admin/api/verdict')).toBe(200);
  for (const session of [leaving, admin]) {
    expect((await send(site.web, 'DELETE', '/session', session)).status).toBe(200);
    await endsEverywhere(webs, session);
  }
  expect(loggedActions(site.processes.log).slice(-2)).toMatchObject([
    { who: 'duty', action: 'sign out' },
    { who: 'ADMIN_PASSWORD', action: 'sign out' },
  ]);

  // A process that has never read the sessions must not say that one has ended.
  expect(await statusOf(await anotherWeb(site), staying)).toBe(503);

  postgres.mend();
  await eventually(async () => expect(await site.db.count('ended_session')).toBe(2));
  const later = await anotherWeb(site);
  expect(await Promise.all([staying, leaving, admin].map((session) => statusOf(later, session)))).toEqual([
    200, 401, 401,
  ]);

  const withOldPassword = await signIn(later, 'admin', { password: ADMIN_PASSWORD });
  expect(await statusOf(await anotherWeb(site, { ADMIN_PASSWORD: 'another' }), withOldPassword)).toBe(401);
});

test('a second factor is demanded, counts once, and can be removed by an admin', async ({ open }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD }, ['web']);
  const strict = await anotherWeb(site, { REQUIRE_TOTP: 'true' });
  const secret = newSecret();
  const outcome = async (body: object) => (await trySignIn(strict, { name: 'duty', ...body })).message;
  await addAccount(site, 'duty', 'operator');

  expect(await statusOf(strict, await signIn(site.web, 'duty'))).toBe(401);
  const demand = await trySignIn(strict, { name: 'duty' });
  expect([demand.code, demand.headers.getSetCookie()]).toEqual(['SECOND_FACTOR_MISSING', []]);
  expect(await outcome({ newSecondFactor: { secret, code: codeOf(secret, 5) } })).toContain('does not fit the key');

  const used = codeOf(secret);
  const session = await signIn(strict, 'duty', { newSecondFactor: { secret, code: used } });
  const other = newSecret();

  expect(await outcome({ code: used })).toContain('has been used');
  expect(await outcome({ newSecondFactor: { secret: other, code: codeOf(other) } })).toContain('needs the code');

  const code = codeOf(secret, 1);
  const together = await Promise.all([site.web, strict].map((web) => trySignIn(web, { name: 'duty', code })));
  expect(together.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 401]);

  await send(site.web, 'PUT', '/accounts/duty', basic(), { removeSecondFactor: true });
  await endsEverywhere([site.web, strict], session);
  expect(await outcome({})).toContain('demands a second factor');
});

test('people change their own passwords, and two admins cannot remove each other', async ({ open }) => {
  const site = await open(CLOSED, ['web']);
  for (const name of ['day', 'night']) await addAccount(site, name, 'admin');
  const [here, elsewhere, night] = [
    await signIn(site.web, 'day'),
    await signIn(site.web, 'day'),
    await signIn(site.web, 'night'),
  ];
  const change = (password: string, newPassword: string) =>
    send(site.web, 'PUT', '/account', here, { password, newPassword });

  expect((await change('wrong', 'another long password')).status).toBe(401);
  expect((await change(PASSWORD, 'short')).message).toBe('newPassword: must have at least 12 characters');
  expect((await change(PASSWORD, PASSWORD)).message).toBe('the new password is the present one');
  const day = cookieOf(await change(PASSWORD, 'another long password'));

  expect(await Promise.all([day, here, elsewhere].map((session) => statusOf(site.web, session)))).toEqual([
    200, 401, 401,
  ]);
  expect((await actionsOf(site)).slice(3)).toEqual([
    'day at 127.0.0.1 | failed sign-in | on changing their own account: the present password is wrong',
    'day at 127.0.0.1 | change account | day: own password changed',
  ]);
  await signIn(site.web, 'day', { password: 'another long password' });

  await Promise.all([
    send(site.web, 'DELETE', '/accounts/night', day),
    send(site.web, 'PUT', '/accounts/day', night, { role: 'viewer' }),
  ]);
  expect(await site.db.count("account where role = 'admin'")).toBe(1);
});

test('an account may be called admin, beside ADMIN_PASSWORD', async ({ open }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD }, ['web']);
  expect((await trySignIn(site.web, { name: 'admin' })).status).toBe(401);

  await addAccount(site, 'admin', 'viewer');
  for (const password of [PASSWORD, ADMIN_PASSWORD]) await signIn(site.web, 'admin', { password });

  await eventually(async () =>
    expect(await actionsOf(site)).toEqual([
      'ADMIN_PASSWORD at 127.0.0.1 | failed sign-in | the name or the password is wrong',
      'admin at 127.0.0.1 | sign in | with a password',
      'ADMIN_PASSWORD at 127.0.0.1 | sign in | with a password',
    ]),
  );
});

test('guesses at an account are slowed in every web process, but not at its usual address', async ({ open }) => {
  const site = await open(CLOSED, ['web']);
  const webs = [site.web, await anotherWeb(site)];
  const secret = newSecret();
  await addAccount(site, 'duty', 'operator');
  await addAccount(site, 'careful', 'operator', secret);
  cookieOf(await trySignIn(site.web, { name: 'duty' }, from('10.0.0.1')));

  // A name without an account behaves the same, and a right password does not start the count of codes afresh.
  for (const guess of [
    { name: 'duty', password: 'wrong' },
    { name: 'my password, by a slip', password: 'wrong' },
    { name: 'careful', code: codeOf(secret, 9) },
  ]) {
    const answers = await Promise.all(range(8).map((n) => trySignIn(webs[n % 2], guess, from(`10.1.0.${n}`))));
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([
      401, 401, 401, 401, 401, 429, 429, 429,
    ]);

    const barred = await trySignIn(site.web, { name: guess.name, code: codeOf(secret) }, from('10.2.0.1'));
    expect([barred.status, barred.headers.get('retry-after')]).toEqual([
      429,
      expect.stringMatching(/^([1-9]|1[0-5])$/),
    ]);
    if (guess.name === 'duty') cookieOf(await trySignIn(site.web, { name: 'duty' }, from('10.0.0.1')));
  }

  await site.db.query("update sign_in_failure set at = now() - interval '16 seconds'");
  cookieOf(await trySignIn(site.web, { name: 'careful', code: codeOf(secret) }, from('10.2.0.1')));
  expect(`${site.processes.log} ${(await actionsOf(site)).join()}`).not.toContain('by a slip');
});

test('a cookie is no way to guess ADMIN_PASSWORD, and only scripts are asked for HTTP Basic', async ({ open }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD }, ['web']);
  const session = await signIn(site.web, 'admin', { password: ADMIN_PASSWORD });
  const other = await signIn(site.web, 'admin', { password: ADMIN_PASSWORD });
  expect(await statusOf(site.web, session)).toBe(200);

  for (const n of range(10)) expect(await statusOf(site.web, { cookie: session.cookie + n })).toBe(401);
  expect([await statusOf(site.web, other), await statusOf(site.web, session)]).toEqual([429, 200]);
  await eventually(async () => expect(await site.db.count("operator_action where action = 'failed sign-in'")).toBe(10));

  const challenge = async (headers: Record<string, string>) =>
    (await site.web.http('/admin', { headers })).headers.get('www-authenticate');
  expect(await challenge({})).toMatch(/^Basic /);
  expect([await challenge({ accept: 'text/html' }), await challenge({ referer: site.web.url })]).toEqual([null, null]);

  const slip = await site.web.http('/admin/api/session', { method: 'POST', body: `{"password":${ADMIN_PASSWORD}}` });
  expect(slip.message).toBe('body: not JSON');
});

test('guesses from an address are slowed, and failures are listed within a bound', async ({ open }) => {
  const site = await open({ ...CLOSED, ADMIN_PASSWORD }, ['web']);
  const ask = (password: string, address: string) => statusOf(site.web, { ...basic(password), ...from(address) });

  // A script with an old password does not bar its neighbours.
  for (const _ of range(20)) expect(await ask('old', '10.0.0.1')).toBe(401);
  expect(await ask(ADMIN_PASSWORD, '10.0.0.1')).toBe(200);

  for (const n of range(9))
    expect((await trySignIn(site.web, { name: `name${n}` }, from('10.0.0.1'))).status).toBe(401);
  const barred = await trySignIn(site.web, { name: 'admin', password: ADMIN_PASSWORD }, from('10.0.0.1'));
  expect([barred.code, Number(barred.headers.get('retry-after')) > 10]).toEqual(['TOO_MANY_ATTEMPTS', true]);
  expect([await ask(ADMIN_PASSWORD, '10.0.0.1'), await ask(ADMIN_PASSWORD, '10.0.0.2')]).toEqual([429, 200]);

  // Many addresses share 30 guesses, and cannot bar one that has had the password.
  for (const n of range(29)) expect(await ask(`guess${n}`, `10.1.0.${n}`)).toBe(401);
  expect([await ask(ADMIN_PASSWORD, '10.0.0.3'), await ask(ADMIN_PASSWORD, '10.0.0.2')]).toEqual([429, 200]);

  await site.processes.stop();
  await site.db.query('delete from operator_action');
  await site.run('web');
  for (const n of range(130)) await ask('old', `10.3.0.${n}`);
  await site.processes.stop();

  const listed = await actionsOf(site);
  expect([listed.length, listed.at(-1)]).toEqual([
    101,
    'anonymous | failed sign-in | 30 more within an hour, which only the log lists',
  ]);
  expect(loggedActions(site.processes.log).filter(({ actor }) => actor.includes(' 10.3.0.'))).toHaveLength(130);
});
