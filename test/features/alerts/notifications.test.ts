import { describe, expect, test } from 'vitest';
import { ALERTS, TEXTS } from '../../../src/cli/features.js';
import {
  type DueAlert,
  isDropped,
  lastingRefusalOf,
  nextOf,
  Pace,
} from '../../../src/features/alerts/rules/delivery.js';
import { hasNewCause, RecentConditions } from '../../../src/features/alerts/rules/measured.js';
import {
  answerOf,
  callOf,
  chatTextOf,
  type Notification,
  type Receiver,
} from '../../../src/features/alerts/rules/notification.js';
import { receiverOf, Webhook } from '../../../src/features/alerts/stores/webhook.js';
import { words } from '../../../src/features/alerts/texts.js';
import { verbatim } from '../../../src/texts/words.js';
import { type HttpHandler, serveHttp } from '../../support/proxy.js';

const NOW = Date.parse('2027-01-14T00:30:00Z');

const DEAD: Notification = {
  occasion: 'onset',
  kind: 'DEAD_LETTERS',
  rule: ALERTS.DEAD_LETTERS,
  detail: words('{0} to replay or dismiss', 2),
  openedAt: new Date(NOW),
  resolvedAt: null,
};

const ENGLISH: Receiver = {
  format: 'json',
  secret: undefined,
  language: 'en',
  texts: TEXTS,
  namespace: '',
  timeZone: 'Asia/Shanghai',
};
const CHINESE: Receiver = { ...ENGLISH, language: 'zh' };

describe('a notification', () => {
  test.each([
    ['https://oapi.dingtalk.com/robot/send?access_token=x', {}, 'dingtalk', 'zh'],
    ['https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=x', {}, 'wecom', 'zh'],
    ['https://open.feishu.cn/hook/x', {}, 'feishu', 'zh'],
    ['https://open.larksuite.com/hook/x', { ALERT_LANGUAGE: 'en' }, 'feishu', 'en'],
    ['https://relay.example/oapi.dingtalk.com', {}, 'json', 'en'],
    ['https://relay.example', { ALERT_WEBHOOK_FORMAT: 'wecom' }, 'wecom', 'zh'],
  ] as const)('to %s with %j goes as %s, in %s', (url, settings, format, language) => {
    expect(receiverOf(url, { NAMESPACE: '', AIRPORT_TZ: 'UTC', ...settings }, TEXTS)).toMatchObject({
      format,
      language,
    });
  });

  test('as JSON has these fields', () => {
    expect(callOf(DEAD, ENGLISH, NOW).body).toEqual({
      status: 'firing',
      kind: 'DEAD_LETTERS',
      severity: 'warning',
      title: 'Dead letters need attention',
      detail: '2 to replay or dismiss',
      effect: ALERTS.DEAD_LETTERS.effect.en,
      remedy: ALERTS.DEAD_LETTERS.remedy.en,
      hasNewCause: false,
      openedAt: new Date(NOW),
      resolvedAt: null,
      namespace: '',
      text: 'msgexchange firing: Dead letters need attention (DEAD_LETTERS)',
    });
  });

  test('in a chat gives the severity, the title, the effect and the remedy', () => {
    const stopped = {
      ...DEAD,
      kind: 'WORKER_MISSING',
      rule: ALERTS.WORKER_MISSING,
      detail: words('cannot connect'),
    } as const;

    expect(chatTextOf(stopped, { ...CHINESE, namespace: 't1_' }).split('\n')).toEqual([
      '[严重] 没有运行中的 worker（处理）进程',
      '详情：无法连接',
      '影响：航显停止更新。',
      '处理方法：启动该进程：msgexchange worker',
      '起始时间：2027-01-14 08:30:00',
      'msgexchange t1_ WORKER_MISSING',
    ]);
    expect(chatTextOf({ ...DEAD, occasion: 'new cause' }, ENGLISH)).toMatch(/^\[Warning, New cause\] Dead/);
    expect(chatTextOf({ ...DEAD, occasion: 'recovery', resolvedAt: new Date(NOW + 1000) }, ENGLISH)).toMatch(
      /^\[Resolved, Warning\] Dead.*Resolved at: 2027-01-14 08:30:01/s,
    );
  });

  // The signatures were worked out with `openssl dgst -sha256 -hmac`.
  test('is signed as each service wants', () => {
    const call = (format: Receiver['format']) => callOf(DEAD, { ...CHINESE, format, secret: 'SECret' }, NOW);
    const text = chatTextOf(DEAD, CHINESE);
    const body = { msgtype: 'text', text: { content: text } };

    expect(call('wecom')).toEqual({ body, query: {} });
    expect(call('dingtalk')).toEqual({
      body,
      query: { timestamp: '1799886600000', sign: 'zp3Cr1iu42cRzAi00XfeY7kEES3ND1Ulmw/ubkGRU7E=' },
    });
    expect(call('feishu')).toEqual({
      body: {
        msg_type: 'text',
        content: { text },
        timestamp: '1799886600',
        sign: '2f8Hu2EwAto6529NAEW/8vr8cNfkFRncGvDmVtLJ2RY=',
      },
      query: {},
    });
  });

  test.each([
    ['@all <@boss> @13800000000', '＠all ＜＠boss＞ ＠13800000000'],
    ['<at user_id="all">x</at> &lt;', '＜at user_id="all"＞x＜/at＞ ＆lt;'],
    ['[here](https://bad.example/x)', '［here］(https[:]//bad[.]example/x)'],
    ['www.例子.中国 10.0.0.1:80 after 1.5 s.', 'www[.]例子[.]中国 10[.]0[.]0[.]1:80 after 1.5 s.'],
    ['a\r\nWhat to do:\u202E b', 'a What to do:  b'],
  ])('quotes %j as %s', (detail, shown) => {
    expect(chatTextOf({ ...DEAD, detail: verbatim(detail) }, ENGLISH).split('\n')[1]).toBe(`Detail: ${shown}`);
  });

  test('loses only the end of its detail to the size limit', () => {
    for (const kind of Object.keys(ALERTS)) {
      const text = chatTextOf({ ...DEAD, kind, rule: ALERTS[kind], detail: verbatim('雾😀@'.repeat(400)) }, CHINESE);

      expect(Buffer.byteLength(text)).toSatisfy((bytes) => bytes > 2040 && bytes <= 2048);
      expect([text.isWellFormed(), text.includes('…\n影响'), text.endsWith(kind)]).toEqual([true, true, true]);
    }
  });
});

test.each([
  ['json', 204, '', true, '204'],
  ['json', 200, 'null', true, '200'],
  ['json', 200, '{"code":200}', true, '200'],
  ['json', 200, '{"errcode":40008,"errmsg":"invalid"}', false, '200, errcode 40008: invalid'],
  ['wecom', 200, '{"errcode":0,"errmsg":"ok"}', true, '200'],
  ['dingtalk', 200, '{"errcode":"310000","errmsg":{}}', false, '200, errcode 310000'],
  ['feishu', 200, '{"code":0}', true, '200'],
  ['feishu', 200, '{"code":19021,"msg":"sign match fail"}', false, '200, code 19021: sign match fail'],
  ['wecom', 502, '<html>', false, '502'],
] as const)('for %s, the answer %d %s is a delivery: %s', (format, status, body, isTaken, summary) => {
  expect(answerOf(format, status, body)).toEqual({ isTaken, summary });
});

describe('the webhook', () => {
  async function sendTo(handle: HttpHandler, timeoutMs?: number) {
    const url = `${(await serveHttp(handle)).replace('//', '//me:p%40ss@')}/hook/path-key?access_token=query-key`;

    return new Webhook(url, { ...CHINESE, format: 'dingtalk', secret: 'SECret' }, timeoutMs).send(DEAD);
  }

  test('repeats no secret that the receiver quotes', async () => {
    const sending = sendTo(({ url, headers }, _, response) => {
      const credentials = atob(headers.authorization!.replace('Basic ', ''));
      response.end(JSON.stringify({ errcode: 1, errmsg: `${url} ${credentials} SECret` }));
    });

    await expect(sending).rejects.toThrow(
      'the webhook answered 200, errcode 1: /hook/***?access_token=***&timestamp=***&sign=*** me:*** ***',
    );
  });

  test('follows no redirect', async () => {
    const sending = sendTo((_request, _body, response) => response.writeHead(302, { location: '/login' }).end());

    await expect(sending).rejects.toThrow('the webhook answered 302');
  });

  test('gives up on an answer that stalls', async () => {
    const sending = sendTo((_request, _body, response) => response.write('{"errcode":'), 200);

    await expect(sending).rejects.toThrow('the webhook cannot be reached: no answer within 0.2 s');
  });
});

describe('of the notifications that are due', () => {
  const due = (id: number, kind: string, rest: Partial<DueAlert> = {}): DueAlert => ({
    id,
    kind,
    onsetSent: false,
    resolvedAt: null,
    isKindOpen: true,
    hasSuccessor: false,
    lastRefusedAt: null,
    refusedMs: null,
    refusal: null,
    ...rest,
  });
  const [allMuted, noneMuted] = [() => true, () => false];
  const over = { resolvedAt: new Date(NOW), isKindOpen: false };
  const refused = { lastRefusedAt: new Date(NOW), refusedMs: 1001, refusal: verbatim('no') };

  test('critical ones and their recoveries go first, and refused ones last', () => {
    const inOrder = [
      due(4, 'PAUSED'),
      due(5, 'WEB_MISSING', { ...over, onsetSent: true }),
      due(3, 'NEW_TAG'),
      due(2, 'BACKLOG', over),
      due(1, 'DATA_STALE', refused),
    ];

    expect(inOrder.map((_, at) => nextOf(inOrder.slice(at).reverse(), ALERTS, noneMuted))).toEqual(inOrder);
  });

  test('a mute holds back all but the recovery of what was announced', () => {
    const alerts = [
      due(1, 'PAUSED'),
      due(2, 'NEW_TAG', { onsetSent: true }),
      due(3, 'BACKLOG', { ...over, onsetSent: true }),
    ];

    expect(alerts.map((alert) => nextOf([alert], ALERTS, allMuted)?.id)).toEqual([undefined, undefined, 3]);
  });

  test('one that came and went is dropped under a mute, or from a chat once its kind has opened again', () => {
    const old = due(1, 'BACKLOG', { ...over, hasSuccessor: true });

    expect([
      isDropped(old, 'wecom', noneMuted),
      isDropped(old, 'json', allMuted),
      isDropped(old, 'json', noneMuted),
      isDropped({ ...old, hasSuccessor: false }, 'wecom', noneMuted),
      isDropped({ ...old, onsetSent: true }, 'wecom', allMuted),
    ]).toEqual([true, true, false, false, false]);
  });

  test('one that is over and is always refused makes way for the next of its kind', () => {
    const stuck = due(1, 'BACKLOG', { ...over, ...refused, onsetSent: true, hasSuccessor: true, refusedMs: 600_001 });
    const variants = [{}, { refusedMs: 600_000 }, { hasSuccessor: false }];

    expect(variants.map((more) => isDropped({ ...stuck, ...more }, 'json', noneMuted))).toEqual([true, false, false]);
  });

  test('one is undelivered once it has been refused for too long, unless it is muted', () => {
    const alerts = [due(1, 'PAUSED'), due(2, 'BACKLOG', refused)];

    expect([
      lastingRefusalOf(alerts, noneMuted, 1000),
      lastingRefusalOf(alerts, noneMuted, 1001),
      lastingRefusalOf(alerts, allMuted, 1000),
    ]).toEqual([verbatim('no'), undefined, undefined]);
  });

  test.each([
    ['wecom', 'taken', 18],
    ['wecom', 'refused', 6],
    ['json', 'refused', 6],
  ] as const)('%s, with all %s, is called %d times in a minute', (format, outcome, expected) => {
    const pace = new Pace(format);
    let calls = 0;

    for (let now = 0; now <= 60_000; now += pace.waitMs(now, outcome === 'refused')) {
      pace[outcome](now, calls > 0);
      calls += 1;
    }
    expect(calls).toBe(expected);
  });
});

describe('a new cause', () => {
  test.each([
    [{ newest: 5 }, { newest: 6 }, true],
    [{ newest: 5 }, { newest: 5 }, false],
    [{ newest: 5 }, { newest: 4 }, false],
    [{ g1: 0 }, { g2: 0 }, true],
    [{ g1: 0, g2: 0 }, { g2: 0 }, false],
    [{}, { constructor: 0 }, true],
  ] as Array<[object, object, boolean]>)('between %j and %j: %s', (before, now, isNew) => {
    expect(hasNewCause({ ...before }, { ...now })).toBe(isNew);
  });
});

test.each([
  [4000, [true, true, false, false]],
  [12_000, [true, false, false, false]],
])('with a check every %d ms, a condition that has ended counts at the next four as %j', (everyMs, expected) => {
  const recent = new RecentConditions(30_000);
  recent.afterCheck(['BACKLOG'], 100_000, 0);

  expect([1, 2, 3, 4].map((check) => recent.afterCheck([], 100_000 + check * everyMs, 0)('BACKLOG'))).toEqual(expected);
});
