import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type AodbRequest, advance, nextToSend, refusedBy, retryOf } from '../../src/rules/request.js';
import { verbatim } from '../../src/texts/words.js';
import { Rules } from '../support/rules.js';
import { eror, record, refdata, schd } from '../support/sis.js';

const TIMEOUT = 10;
const POLICY = { attempts: 3, backoffMs: 2 };

/** The stores' part, in memory: it feeds the state machine as the poller and the workers do. */
class Conversation {
  readonly rules = new Rules();
  now = 0;
  seq = 0;

  get requests() {
    return this.rules.group.requests;
  }

  #step(chosen: (request: AodbRequest) => unknown, event: Parameters<typeof advance>[1]) {
    this.rules.group.requests = this.requests.map((request) => (chosen(request) ? advance(request, event) : request));
  }

  ask(subtype: string, more = {}) {
    const blank = {
      inFlight: false,
      attempt: 1,
      notBefore: 0,
      sending: null,
      write: null,
      deadlineSeq: null,
      detail: null,
      endedBySeq: null,
    };

    this.#step((request) => request.subtype === subtype, { is: 'superseded' });
    this.requests.push({
      ...blank,
      id: this.requests.length + 1,
      type: subtype === 'NONE' ? 'RQFD' : 'RQRD',
      subtype,
      state: 'queued',
      ...more,
    });
  }

  send(result: 'written' | 'uncertain' | 'not-written' = 'written', isSilent = false) {
    for (const type of ['RQFD', 'RQRD'] as const) {
      const id = nextToSend(this.requests, type, this.now, isSilent)?.id ?? 0;
      const sending = { seqn: id, xml: '', afterSeq: this.seq, afterOutId: 0, deadline: this.now + TIMEOUT };

      this.#step((request) => request.id === id, { is: 'sending', sending });
      this.#step((request) => request.id === id, { is: result, detail: verbatim('') });
    }
  }

  timeOut() {
    for (const { id } of this.requests.filter(({ inFlight, sending }) => inFlight && sending!.deadline < this.now)) {
      this.#step((request) => request.id === id, { is: 'timed-out' });
      const retry = retryOf(this.requests[id - 1], POLICY, this.now);
      if (retry) this.ask(retry.subtype, retry);
    }
  }

  hear(xml: string) {
    return this.rules.at(++this.seq, xml, this.now);
  }

  answer(subtype: string, isValid = true) {
    const [RECS, key] = [isValid ? 1 : 2, `k${this.seq}`];

    return this.hear(
      subtype === 'NONE'
        ? schd('RESP', [record(key)], RECS)
        : refdata(`${subtype}/RESP`, [{ GCOD: key, SCOD: key }], RECS),
    );
  }

  states() {
    return this.requests.map(({ state }) => state);
  }
}

test('random conversations keep one request in flight, apply only awaited answers, and always end', async () => {
  const subtype = fc.constantFrom('NONE', 'GLST', 'SLST');
  const step = fc.oneof(
    fc.record({ ask: subtype }),
    fc.record({ send: fc.constantFrom('written', 'written', 'uncertain', 'not-written'), isSilent: fc.boolean() }),
    fc.record({ answer: subtype, isValid: fc.boolean() }),
    fc.record({ error: fc.constantFrom({ TEXT: 'no' }, { TYPE: 'RQFD' }, { TYPE: 'RQRD' }, { SEQN: 1 }, { SEQN: 3 }) }),
    fc.record({ wait: fc.integer({ min: 1, max: 12 }), timeOut: fc.boolean() }),
  );
  let applied = 0;

  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), async (steps: any[]) => {
      const talk = new Conversation();

      for (const each of steps) {
        const before = talk.requests.slice();
        if (each.ask) talk.ask(each.ask);
        if (each.send) talk.send(each.send, each.isSilent);
        if (each.error) await talk.hear(eror(each.error));
        if (each.wait) talk.now += each.wait;
        if (each.timeOut) talk.timeOut();

        if (each.answer) {
          const isAwaited = before.some(
            (open) => open.subtype === each.answer && open.state === 'sent' && talk.now <= open.sending!.deadline,
          );
          const { state } = await talk.answer(each.answer, each.isValid);
          expect(state === 'applied').toBe(isAwaited && each.isValid);
          applied += Number(state === 'applied');
        }

        const slots = talk.requests.filter(({ inFlight }) => inFlight).map(({ type }) => type);
        expect(new Set(slots).size).toBe(slots.length);
        for (const { id, state } of before)
          if (state !== 'queued' && state !== 'sent') expect(talk.requests[id - 1].state).toBe(state);
      }

      for (let round = 0; round < 20; round += 1) {
        talk.send();
        talk.now += TIMEOUT + 1;
        talk.timeOut();
      }
      expect(talk.requests.filter(({ state, inFlight }) => inFlight || state === 'queued' || state === 'sent')).toEqual(
        [],
      );
    }),
    { seed: 4, numRuns: 1000 },
  );
  expect(applied).toBeGreaterThan(50);
});

test('an answer that was in the mailbox before the request does not count', async () => {
  const talk = new Conversation();
  talk.seq = 5;
  talk.ask('NONE');
  talk.send();

  expect((await talk.rules.at(5, schd('RESP', [record(1)]))).code).toBe('NO_OPEN_REQUEST');
  expect((await talk.rules.at(6, schd('RESP', [record(1)]))).state).toBe('applied');
});

test('an invalid answer fails its request, even when the XML breaks off', async () => {
  const talk = new Conversation();
  talk.ask('NONE');
  talk.send();

  expect((await talk.hear(schd('RESP', [record(1)]).slice(0, -30))).alerts).toEqual([
    'REQUEST_FAILED',
    'SNAPSHOT_INVALID',
  ]);
  expect(talk.states()).toEqual(['failed']);
});

test('an EROR is matched by SEQN, else by TYPE, else to the only open request', () => {
  const talk = new Conversation();
  talk.ask('NONE');
  talk.ask('GLST');
  talk.send();
  const match = (seqn?: string, type?: string, open = talk.requests) => refusedBy(open, { seqn, type })?.id;

  expect([match('000002', 'RQFD'), match('9', 'RQFD'), match(undefined, 'RQRD'), match()]).toEqual([
    2,
    undefined,
    2,
    undefined,
  ]);
  expect(match(undefined, undefined, talk.requests.slice(0, 1))).toBe(1);
});

test('a retry waits while the AODB is silent, and a new request passes it', () => {
  const talk = new Conversation();
  talk.ask('GLST');
  talk.send();
  talk.now = 100;
  talk.timeOut();
  talk.ask('SLST');
  talk.now = 200;
  talk.send('written', true);

  expect(talk.states()).toEqual(['timed_out', 'queued', 'sent']);
});
