/** A bad day: fog, boarding that is broken off, returns, late cancellations, and reports that never come. */
import type { Tags } from '../../sis/instructions.js';
import type { Item } from '../../sis/tags.js';
import * as airport from './airport.js';
import type { Dice } from './dice.js';

/** Times are minutes after the day's midnight. */
export type Reporter = (minute: number, tags: Tags) => void;

/** What really happened at a gate, whatever the AODB reported. Times are the AODB's. */
export interface Boarding {
  flid: string;
  gate: string;
  from: string;
  until: string;
}

/** In minutes before a flight leaves its gate. */
const BOARDS = 35;
const LAST_CALL = 15;
const GATE_CLOSES = 8;

/** In minutes after it. */
const TAKES_OFF = 14;

export class BadDay {
  readonly boardings: Boarding[] = [];
  readonly #fog: { from: number; until: number };
  /** By gate: when each of its flights leaves. */
  readonly #bookings = new Map<string, number[]>();

  constructor(
    private readonly dice: Dice,
    private readonly time: (minute: number) => string,
  ) {
    const from = dice.between(7 * 60, 16 * 60);
    this.#fog = { from, until: from + dice.between(120, 240) };
  }

  /** How long the fog holds up a landing or a departure that was planned for this minute. */
  fogDelay(minute: number): number {
    const { from, until } = this.#fog;

    return minute >= from && minute < until ? until - minute + this.dice.between(20, 120) : 0;
  }

  /** A few flights' ends are never reported. */
  losing(report: Reporter): Reporter {
    if (!this.dice.chance(6)) return report;

    return (minute, tags) => {
      if (!/"(ACTT|GCTM|FBAG)"/.test(JSON.stringify(tags))) report(minute, tags);
    };
  }

  /** A departure that is scheduled for one minute, and whose aircraft is ready at another. */
  leave(flid: string, scheduled: number, ready: number, report: Reporter): void {
    const { dice, time } = this;
    const leaves = ready + this.fogDelay(ready);
    const isCaughtByFog = leaves > ready && ready - BOARDS < this.#fog.from;
    const gate = this.#bookGate(isCaughtByFog ? [ready, leaves] : [leaves]);

    this.#checkIn(scheduled, leaves, report);
    if (dice.chance(15)) report(scheduled - 200, { GTDT: [{ GTNO: '1', GATE: dice.pick(airport.GATES) }] });
    report(scheduled - 110, { GTDT: [{ GTNO: '1', GATE: gate }] });

    if (isCaughtByFog) {
      if (ready - scheduled >= 15) report(scheduled - 100, { ESTT: time(ready) });
      report(ready - BOARDS, { BOTM: time(ready - BOARDS), EXSC: 'BOR', EXSR: '正在登机' });
      report(ready - LAST_CALL, { LACL: time(ready - LAST_CALL) });
      report(ready - GATE_CLOSES, {
        ESTT: time(leaves),
        EXSC: 'DLY',
        EXSR: '本场大雾，登机暂停，请在登机口附近等候广播通知',
      });
    } else if (leaves - scheduled >= 15) {
      report(scheduled - 60, { DELY: [{ CODE: 'WX', value: '大雾' }], EXSC: 'DLY', EXSR: '延误，时间待定' });
      report(Math.max(scheduled - 59, leaves - 90), { ESTT: time(leaves), EXSR: '延误' });
    }

    if (leaves - scheduled >= 150 && dice.chance(15)) {
      report(leaves - 45, { CNCL: time(leaves - 45), EXSC: 'CAN', EXSR: '因天气原因取消' });
      return;
    }
    this.#board(flid, gate, leaves, this.losing(report));
  }

  #checkIn(scheduled: number, leaves: number, report: Reporter): void {
    const { dice, time } = this;
    const first = dice.between(0, airport.COUNTERS.length - 4);
    const [opens, closes] = [scheduled - 150, leaves - 40];

    const counters = (more: Item): Item[] =>
      airport.COUNTERS.slice(first, first + 2 + (first % 3)).map((CHKC, at) => ({
        CKNO: String(at + 1),
        CHKC,
        CCLS: at === 0 ? 'J' : 'Y',
        PCOT: time(opens),
        PCCT: time(closes),
        ...more,
      }));

    report(scheduled - 240, { CKDT: counters({}) });
    report(opens, { CKDT: counters({ COTM: time(opens) }) });
    report(closes, { CKDT: counters({ COTM: time(opens), CCTM: time(closes) }) });
  }

  #board(flid: string, GATE: string, leaves: number, report: Reporter): void {
    const { dice, time } = this;
    const [BOTM, LACL, GCTM] = [time(leaves - BOARDS), time(leaves - LAST_CALL), time(leaves - GATE_CLOSES)];
    const gate = { GTNO: '1', GATE, GOTM: BOTM };
    this.boardings.push({ flid, gate: GATE, from: BOTM, until: GCTM });

    // Some AODBs send the planned times of boarding well ahead.
    if (dice.chance(10)) report(leaves - 85, { BOTM, LACL });
    report(leaves - BOARDS, { BOTM, GTDT: [gate], EXSC: 'BOR', EXSR: '正在登机' });
    report(leaves - LAST_CALL, { LACL, EXSC: 'LBD', EXSR: '催促登机' });
    report(leaves - GATE_CLOSES, { GTDT: [{ ...gate, GCTM }], EXSC: null, EXSR: null });
    report(leaves + TAKES_OFF, { ACTT: time(leaves + TAKES_OFF), EXSC: 'DEP', EXSR: '已起飞' });

    if (dice.chance(3)) {
      const returns = leaves + TAKES_OFF + 40;
      report(returns, { FRET: { REID: 'A', value: '机械故障' }, ESTT: time(returns + 150), EXSC: null, EXSR: null });
    }
  }

  /** One at which no other flight boards at these times, if there is such a gate. */
  #bookGate(leaving: readonly number[]): string {
    const isFree = (gate: string): boolean =>
      (this.#bookings.get(gate) ?? []).every((other) => leaving.every((minute) => Math.abs(minute - other) > BOARDS));

    const free = airport.GATES.filter(isFree);
    const gate = this.dice.pick(free.length > 0 ? free : airport.GATES);

    this.#bookings.set(gate, [...(this.#bookings.get(gate) ?? []), ...leaving]);
    return gate;
  }
}
