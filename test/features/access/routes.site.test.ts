import { expect } from 'vitest';
import { openApiOf } from '../../support/descriptions.js';
import { test } from '../../support/fixtures.js';
import { ADMIN_PASSWORD, addAccount, addToken, basic, bearer, CLOSED, type Headers, signIn } from './support.js';

/** What each route needs. A route that is missing here fails the test. */
const ENDPOINTS = {
  nothing: ['GET /health', 'GET /ready', 'POST /admin/api/session'],
  rows: [
    'GET /flights',
    'GET /flights/stream',
    'GET /screens/{deviceNo}/command',
    ...['status', 'data', 'error', 'ack'].map((kind) => `POST /screens/{deviceNo}/${kind}`),
  ],
  flights: ['GET /all/flights', 'GET /all/flights/stream', 'GET /openapi.json', 'GET /asyncapi.json'],
  post: ['POST /cminmsgs/send', 'POST /schd/sync', 'POST /refdata/sync'],
  metrics: ['GET /metrics'],
  operator: [
    'POST /admin/api/schd/sync',
    'POST /admin/api/refdata/sync',
    'POST /admin/api/messages/replay',
    'POST /admin/api/messages/dismiss',
    'POST /admin/api/messages/{id}/replay',
    'POST /admin/api/messages/{id}/dismiss',
    'POST /admin/api/flights/{flid}/correction/preview',
    'POST /admin/api/flights/{flid}/correction',
    'POST /admin/api/hold/confirm',
    'POST /admin/api/hold/discard',
    'PUT /admin/api/mutes/{kind}',
    'DELETE /admin/api/mutes/{kind}',
    'POST /admin/api/screens/assignments',
    'POST /admin/api/screens/notice',
    'DELETE /admin/api/screens/notice/{noticeId}',
    'POST /admin/api/screens/{deviceNo}/notice',
    'PUT /admin/api/screens/{deviceNo}',
    'DELETE /admin/api/screens/{deviceNo}',
  ],
  admin: [
    'GET /admin/api/accounts',
    'POST /admin/api/accounts',
    'PUT /admin/api/accounts/{name}',
    'DELETE /admin/api/accounts/{name}',
    'GET /admin/api/tokens',
    'POST /admin/api/tokens',
    'DELETE /admin/api/tokens/{name}',
    'PUT /admin/api/profile',
  ],
  viewer: [
    ...`verdict overview servers alerts mutes messages messages/count messages/{id} flights flights/{flid} board find
        history actions reference reference/{category} hold requests requests/{id} screens screens/{deviceNo}
        screens/{deviceNo}/commands unmapped profile comparison comparison/differences account session`
      .split(/\s+/)
      .map((name) => `GET /admin/api/${name}`),
    'PUT /admin/api/account',
    // It comes last, as it ends the sessions.
    'DELETE /admin/api/session',
  ],
};

type Need = keyof typeof ENDPOINTS;

/** OpenAPI leaves these out. */
const PAGES: Partial<Record<Need, string[]>> = {
  nothing: [
    'GET /board',
    'GET /board/client.js',
    'GET /board/version',
    'GET /admin/sign-in',
    'GET /admin/sign-in/main.js',
  ],
  operator: ['PUT /admin/queues/api/queues/messages/retry/failed', 'PUT /admin/queues/api/queues/messages/m-7/retry'],
  viewer: [
    'GET /admin',
    'GET /admin/flights',
    'GET /admin/assets/main.js',
    'GET /admin/queues',
    'GET /admin/queues/api/queues',
  ],
};

/** What each caller may use, beside what needs nothing. */
const OPENS: Record<string, Need[]> = {
  nobody: [],
  'a wrong token': [],
  'a wrong cookie': [],
  viewer: ['viewer'],
  operator: ['viewer', 'operator'],
  admin: ['viewer', 'operator', 'admin'],
  ADMIN_PASSWORD: ['viewer', 'operator', 'admin'],
  rows: ['rows'],
  flights: ['rows', 'flights'],
  post: ['post'],
  metrics: ['metrics'],
  DISPLAY_TOKEN: ['rows'],
  API_TOKEN: ['rows', 'flights', 'post', 'metrics'],
};

const isRole = (need: string) => ['viewer', 'operator', 'admin'].includes(need);

/** A person is nobody outside `/admin`, and a program is nobody inside it. */
function expected(opens: Need[], need: Need) {
  if (need === 'nothing' || opens.includes(need)) return 'let in';

  return opens.some((each) => isRole(each) === isRole(need)) ? 403 : 401;
}

test('every route lets in whom the table says, and OpenAPI says the same', async ({ open }) => {
  const [API_TOKEN, DISPLAY_TOKEN] = ['api-token-0123456789', 'display-0123456789'];
  const site = await open({ ...CLOSED, ADMIN_PASSWORD, API_TOKEN, DISPLAY_TOKEN });

  const callers: Record<string, Headers> = {
    nobody: {},
    'a wrong token': bearer('wrong-0123456789'),
    'a wrong cookie': { cookie: `${site.settings.NAMESPACE}msgexchange_session=9999999999999-00.forged` },
    ADMIN_PASSWORD: basic(),
    API_TOKEN: bearer(API_TOKEN),
    DISPLAY_TOKEN: bearer(DISPLAY_TOKEN),
  };
  for (const role of ['viewer', 'operator', 'admin']) {
    await addAccount(site, `the-${role}`, role);
    callers[role] = await signIn(site.web, `the-${role}`);
  }
  for (const scope of ['rows', 'flights', 'post', 'metrics'])
    callers[scope] = bearer(await addToken(site, scope, scope));

  const { paths } = (await site.web.http('/openapi.json', { headers: callers.flights })).json;
  const described = Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, { security }]) => {
      const [need = 'nothing'] = Object.values<string[]>(security[0] ?? {}).flat();
      return [`${method.toUpperCase()} ${path}`, need];
    }),
  );
  const listed = Object.entries(ENDPOINTS).flatMap(([need, routes]) => routes.map((route) => [route, need]));
  expect(Object.fromEntries(described)).toEqual(Object.fromEntries(listed));

  // The bodies cannot be read, so a call that is let in changes nothing.
  const outcomeOf = async (route: string, headers: Headers) => {
    const [method, path] = route.replace(/\{\w+\}/, '7').split(' ');
    const body = method === 'POST' || method === 'PUT' ? '<' : undefined;
    const response = await fetch(site.web.url + path, { method, headers, body });

    await response.body?.cancel();

    const isMissingPage = response.status === 404 && method === 'GET' && Object.values(PAGES).flat().includes(route);

    return [401, 403, 429, 500].includes(response.status) || isMissingPage ? response.status : 'let in';
  };

  const wrong: string[] = [];
  for (const [need, endpoints] of Object.entries(ENDPOINTS) as [Need, string[]][]) {
    for (const route of [...(PAGES[need] ?? []), ...endpoints]) {
      for (const [caller, opens] of Object.entries(OPENS)) {
        const outcome = await outcomeOf(route, callers[caller]);
        if (outcome !== expected(opens, need)) wrong.push(`${route}, for ${caller}: ${outcome}`);
      }
    }
  }
  expect(wrong).toEqual([]);
});

test('the endpoints of accounts and tokens answer as OpenAPI says', async ({ open }) => {
  const site = await open({}, ['web']);
  const { description, complaints } = await openApiOf(site);
  await addAccount(site, 'duty', 'admin');
  const headers = await signIn(site.web, 'duty');

  for (const [route, status, body] of [
    ['post /session', 401, { name: 'duty', password: 'wrong' }],
    ['get /session', 200],
    ['get /account', 200],
    ['put /account', 400, { password: 'wrong' }],
    ['post /accounts', 200, { name: 'x', role: 'viewer' }],
    ['post /accounts', 409, { name: 'X', role: 'viewer' }],
    ['get /accounts', 200],
    ['put /accounts/{name}', 200, { resetPassword: true }],
    ['delete /accounts/{name}', 200],
    ['delete /accounts/{name}', 404],
    ['post /tokens', 200, { name: 'x', scopes: ['rows'] }],
    ['get /tokens', 200],
    ['delete /tokens/{name}', 200],
    ['delete /session', 200],
  ] as const) {
    const [method, path] = route.replace(' ', ' /admin/api').split(' ');
    const answer = await site.web.http(path.replace('{name}', 'x'), { method, headers, body: JSON.stringify(body) });
    const { schema } = description.paths[path][method].responses[status].content['application/json'];

    expect([answer.status, complaints(schema, answer.json)], route).toEqual([status, []]);
  }
});
