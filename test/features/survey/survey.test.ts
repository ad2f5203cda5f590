import { expect, test } from 'vitest';
import { testAssumptions } from '../../../src/features/survey/rules/assumptions.js';
import { Survey } from '../../../src/features/survey/rules/survey.js';
import { NO_PROFILE } from '../../../src/rules/profile.js';
import type { PastRequest } from '../../../src/rules/request.js';
import { readMessage } from '../../../src/sis/message.js';
import { AirportZone } from '../../../src/sis/zone.js';
import { adft, eror, fdel, flop, range, record, schd, sis, snapshot } from '../../support/sis.js';

/** The time in the test messages' `DTTM`, in Shanghai. */
const SENT = Date.parse('2060-03-01T05:00:00+08:00');

interface Traffic {
  messages: string[];
  arrivals?: number[];
  statuses?: string[];
  requests?: PastRequest[];
}

async function surveyOf({ messages, arrivals = [], statuses = [], requests = [] }: Traffic) {
  const survey = new Survey(
    { zone: new AirportZone('Asia/Shanghai'), provisionalFlights: false, holdPercent: 20, profile: NO_PROFILE },
    requests,
  );

  for (const [at, xml] of messages.entries()) {
    const row = { mailboxId: at + 1, bytes: xml.length, receivedAt: SENT + (arrivals[at] ?? 0), markedAt: SENT };
    survey.add(row, await readMessage(xml));
  }
  for (const status of statuses) survey.evidence.statuses.add(status);

  const findings = survey.findings();
  return {
    ...findings,
    verdicts: testAssumptions({ ...findings, evidence: survey.evidence, requestTimeoutMs: 120_000 }),
  };
}

const day = (SODT: string, first: number) => range(30, first).map((flid) => record(flid, { SODT }));
const [today, tomorrow] = [day('01MAR600900', 1), day('02MAR600900', 31)];
const twoDays = snapshot(...today, ...tomorrow);
const asked = (inner: string) => [{ routingId: 'OSH5RQFD', xml: `<RQFD>${inner}</RQFD>`, insertedAt: SENT }];
const answer = schd('RESP', today);

test.for<[name: string, verdict: string, traffic: Traffic]>([
  ['whole schedule', 'confirmed', { messages: [twoDays, twoDays] }],
  ['whole schedule', 'contradicted', { messages: [snapshot(...today), snapshot(...tomorrow)] }],
  ['whole schedule', 'open', { messages: [twoDays] }],
  ['FLID', 'contradicted', { messages: [adft(1), adft(1, { SODT: '01MAR610900' })] }],
  ['FLID', 'confirmed', { messages: [adft(1), adft(2, { SODT: '01MAR610900' })] }],
  ['FLID', 'open', { messages: [adft(1), adft(1, { SODT: '03MAR600900' })] }],
  ['Ids follow', 'confirmed', { messages: [adft(1), adft(2)], arrivals: [5000, 0] }],
  ['Ids follow', 'contradicted', { messages: [adft(1), adft(2)], arrivals: [61_000, 0] }],
  ['STATUS', 'confirmed', { messages: [], statuses: ['VALID'] }],
  ['STATUS', 'contradicted', { messages: [], statuses: ['VALID', 'INVALID'] }],
  ['zone', 'confirmed', { messages: [adft(1)], arrivals: [90_000] }],
  ['zone', 'contradicted', { messages: [adft(1)], arrivals: [8 * 3_600_000] }],
  ['Values', 'contradicted', { messages: [adft(1, { ESTT: 'soon' })] }],
  ['RECS', 'contradicted', { messages: [schd('DNLD', today, 31)] }],
  ['CTOT', 'contradicted', { messages: [adft(1, { CTOT: '01MAR600900' })] }],
  ['CTOT', 'confirmed', { messages: [twoDays, flop(1, { CTOT: '01MAR600900' }), twoDays] }],
  ['other kind', 'contradicted', { messages: [sis('SCHD/DEL', '')] }],
  ['no dates', 'open', { messages: [answer], requests: asked('<STDB>01MAR600000</STDB>') }],
  ['no dates', 'confirmed', { messages: [answer], requests: asked('') }],
  ['no dates', 'contradicted', { messages: [eror()], requests: asked('') }],
  ['TIMEOUT', 'contradicted', { messages: [answer], arrivals: [121_000], requests: asked('') }],
])('the assumption about "%s" is %s', async ([name, verdict, traffic]) => {
  const { verdicts } = await surveyOf(traffic);

  expect(verdicts.find((each) => each.name.includes(name))).toMatchObject({ verdict });
});

test('outcomes are those of the rules, and peaks are counted by time of arrival', async () => {
  const change = flop(1, { STND: '5' });
  const messages = [change, twoDays, change, change, fdel(1), change];
  const { outcomes, reasons, peaks } = await surveyOf({ messages, arrivals: [0, 1000, 1000, 2000, 60_000, 60_000] });

  expect(outcomes).toEqual({ applied: 3, unchanged: 1, skipped: 2, dead: 0 });
  expect(reasons.map(({ code }) => code)).toEqual(['UNKNOWN_FLIGHT', 'FLIGHT_REMOVED']);
  expect(peaks.map(({ count }) => count)).toEqual([2, 4, 6]);
});
