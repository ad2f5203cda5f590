/** One aircraft's visit: it arrives, turns round and leaves, and the AODB reports each step. */
import type { Tags } from '../../sis/instructions.js';
import type { Content, Item } from '../../sis/tags.js';
import * as airport from './airport.js';
import type { BadDay, Reporter } from './bad-day.js';
import type { Dice } from './dice.js';

/** A change to one flight. Times are minutes after the day's midnight. */
export interface Report {
  minute: number;
  flid: string;
  subtype: string;
  tags: Tags;
}

export interface Day {
  dice: Dice;
  time: (minute: number) => string;
  newFlid: () => string;
  /** Otherwise flights land from 06:00 to 22:00. */
  hasNightFlights: boolean;
  badDay: BadDay | undefined;
}

export interface Rotation {
  /** The arrival, the departure, and any codeshares. */
  flights: Content[];
  reports: Report[];
  arrivalMinute: number;
}

class Visit {
  readonly reports: Report[] = [];
  readonly stand: string;
  readonly arrives: number;
  readonly departs: number;
  readonly delay: number;

  constructor(private readonly day: Day) {
    const { dice, hasNightFlights, badDay } = day;
    this.stand = dice.pick(airport.STANDS);
    this.arrives = (hasNightFlights ? dice.between(0, 287) : dice.between(72, 264)) * 5;
    this.departs = this.arrives + dice.between(11, 20) * 5;
    this.delay = dice.chance(22) ? dice.between(20, 110) : dice.between(-10, 8);
    this.delay += badDay?.fogDelay(this.arrives + this.delay) ?? 0;
  }

  get leaves(): number {
    return this.departs + Math.max(0, this.delay);
  }

  reporter(flid: string): Reporter {
    return (minute, tags) => this.reports.push({ minute, flid, subtype: Object.keys(tags)[0] ?? '', tags });
  }

  cancel(report: Reporter): void {
    const minute = this.arrives - 180;
    report(minute, { CNCL: this.day.time(minute) });
    report(minute + 1, { EXSC: 'CAN', EXSR: '因天气原因取消' });
  }

  divert(report: Reporter): void {
    report(this.arrives - 15, { FLAB: { ARES: 'WS', value: '风切变复飞' } });
    report(this.arrives - 5, { FDIV: { DDES: 'CKG', DDIR: 'TO', value: '本场雷雨，备降重庆' } });
    report(this.arrives - 4, { EXSC: 'DIV', EXSR: '备降' });
  }

  approach(report: Reporter): void {
    const { dice, time } = this.day;
    const takesOff = this.arrives + this.delay - dice.between(90, 170);

    report(this.arrives - 240, {
      PSDT: [{ PSNO: '1', PSST: this.stand, STST: time(this.arrives), STET: time(this.departs) }],
    });
    report(takesOff - 30, { PEDT: time(takesOff) });
    report(takesOff, { PADT: time(takesOff) });
    report(takesOff + 2, { ESTT: time(this.arrives + this.delay + dice.between(-6, 6)) });
    report(takesOff + 5, { PAXC: String(dice.between(80, 164)) });
    this.#announceDelay(report, takesOff - 20, this.arrives);
  }

  land(report: Reporter): void {
    const { dice, time } = this.day;
    const lands = this.arrives + this.delay;
    const carousel: Item = { CLNO: '1', BELT: dice.pick(airport.CAROUSELS), PCOT: time(lands + 15) };

    report(lands - 25, { CLDT: [carousel] });
    report(lands, { ACTT: time(lands), RUNW: dice.pick(['02L', '02R']) });
    report(lands + 1, { EXSC: 'ARR', EXSR: '已到达' });
    report(lands + 7, { CHOT: [{ CSNO: '1', CHTM: time(lands + 7), CHID: 'ON', CHST: this.stand }], STND: this.stand });
    report(lands + 9, { ABTM: [{ ASNO: '1', ABDG: this.stand, ABOP: 'A', AOTM: time(lands + 9) }] });
    report(lands + 10, { PORT: [{ POID: 'O', POTM: time(lands + 10) }] });
    report(lands + 20, { CLDT: [{ ...carousel, FBAG: time(lands + 20) }] });
    report(lands + 35, { CLDT: [{ ...carousel, FBAG: time(lands + 20), LBAG: time(lands + 35) }] });
  }

  leave(report: Reporter): void {
    const { dice, time } = this.day;
    const { leaves } = this;
    const counters = [1, 2].map((number) => ({
      CKNO: String(number),
      CHKC: dice.pick(airport.COUNTERS),
      PCOT: time(this.departs - 150),
    }));
    const gate = (): Item => ({ GTNO: '1', GATE: dice.pick(airport.GATES), PGOT: time(leaves - 40) });
    const lastGate = gate();

    report(this.departs - 240, { CKDT: counters });
    report(this.departs - 235, { CHDT: [{ CHNO: '1', CHUT: dice.pick(airport.CHUTES) }] });
    if (dice.chance(15)) report(this.departs - 200, { GTDT: [gate()] });
    report(this.departs - 110, { GTDT: [lastGate] });
    this.#announceDelay(report, this.departs - 100, this.departs);
    if (dice.chance(4))
      report(leaves - 90, { VIPF: [{ VPCD: 'V1', VIPT: [{ VSCD: 'LOUNGE', VTQY: '2' }] }], VIPP: '2' });

    report(this.arrives + this.delay - 5, { STND: this.stand });
    report(leaves - 60, { TOBT: time(leaves) });
    report(leaves - 50, { CTOT: time(leaves + 15) });
    report(leaves - 45, { SRVT: [{ SRTC: 'FUEL', SRQT: '1', SRST: time(leaves - 45) }] });
    report(leaves - 35, { BOTM: time(leaves - 35), EXSC: 'BOR', EXSR: '正在登机' });
    report(leaves - 34, { GTDT: [{ ...lastGate, GOTM: time(leaves - 35) }] });
    report(leaves - 15, { LACL: time(leaves - 15), EXSC: 'LBD', EXSR: '催促登机' });
    report(leaves - 8, { LBNO: String(dice.between(40, 150)), LBWT: `${dice.between(500, 2200)}.50` });
    report(leaves - 5, { PORT: [{ POID: 'C', POTM: time(leaves - 5) }] });
    report(leaves - 3, { TIPT: [{ TRST: this.stand, TRTM: time(leaves - 3) }] });
    report(leaves, { PSHT: [{ PUST: this.stand, PSHN: '1', PSTM: time(leaves) }] });
    report(leaves + 14, { ACTT: time(leaves + 14), EXSC: 'DEP', EXSR: '已起飞' });
  }

  #announceDelay(report: Reporter, minute: number, scheduled: number): void {
    if (this.delay < 20) return;

    const { dice, time } = this.day;
    const [CODE, value] = dice.pick(airport.DELAYS);
    const DURA = `0${Math.floor(this.delay / 60)}${String(this.delay % 60).padStart(2, '0')}`;

    report(minute, { DELY: [{ CODE, STRT: time(scheduled), DURA, value }] });
    report(minute + 1, { ESTT: time(scheduled + this.delay), EXSC: 'DLY', EXSR: `延误：${value}` });
  }
}

function scheduleOf(day: Day, visit: Visit, number: number): [arrival: Content, departure: Content] {
  const { dice, time } = day;
  const [ALCD] = dice.pick(airport.AIRLINES);
  const [ACFT, , seats] = dice.pick(airport.AIRCRAFT);
  const isAbroad = dice.chance(12);
  const [APCD] = isAbroad ? dice.pick(airport.ABROAD) : dice.pick(airport.DOMESTIC);
  const inbound = { FLID: day.newFlid(), FLNO: `${ALCD}${number + 1}`, MVIN: 'A', SODT: time(visit.arrives) };
  const outbound = { FLID: day.newFlid(), FLNO: `${ALCD}${number}`, MVIN: 'D', SODT: time(visit.departs) };

  const common = {
    ALCD,
    FLTY: 'J',
    FLIN: isAbroad ? 'I' : 'D',
    ACFT,
    RENO: dice.pick(airport.REGISTRATIONS),
    TRML: isAbroad ? 'T1' : 'T2',
    PHAG: dice.pick(airport.HANDLERS)[0],
    MAXP: String(seats),
    TAOP: ALCD,
    ROUT: [{ RTNO: '1', APCD }],
  };
  const route = (from: string, to: string): Item[] => [from, to].map((APCD, at) => ({ RTNO: String(at + 1), APCD }));

  return [
    { ...inbound, ...common, TAFL: outbound.FLNO, TAID: outbound.FLID, ERUT: route(APCD, airport.HOME) },
    { ...outbound, ...common, TAFL: inbound.FLNO, TAID: inbound.FLID, ERUT: route(airport.HOME, APCD) },
  ];
}

function codeshareOf(day: Day, master: Content, number: number): Content {
  const [ALCD] = day.dice.pick(airport.AIRLINES.filter(([code]) => code !== master.ALCD));
  const { MVIN = '', SODT = '', FLIN = '', FLID: MAID = '', ALCD: CSOP = '', FLNO: CSFT = '' } = master;

  return { FLID: day.newFlid(), ALCD, FLNO: `${ALCD}${number}`, MVIN, SODT, FLIN, CSOP, CSFT, MAID };
}

export function planRotation(day: Day, number: number): Rotation {
  const { dice, badDay } = day;
  const visit = new Visit(day);
  const [arrival, departure] = scheduleOf(day, visit, number);
  const reporterOf = (flight: Content): Reporter => visit.reporter(flight.FLID as string);

  if (dice.chance(3)) {
    for (const flight of [arrival, departure]) visit.cancel(reporterOf(flight));
  } else if (dice.chance(2)) {
    visit.approach(reporterOf(arrival));
    visit.divert(reporterOf(arrival));
    reporterOf(departure)(visit.arrives, { FDEL: null });
  } else if (badDay) {
    visit.approach(reporterOf(arrival));
    visit.land(badDay.losing(reporterOf(arrival)));
    badDay.leave(departure.FLID as string, visit.departs, visit.leaves, reporterOf(departure));
  } else {
    visit.approach(reporterOf(arrival));
    visit.land(reporterOf(arrival));
    visit.leave(reporterOf(departure));
  }

  const masters = dice.chance(20) ? [arrival, departure] : [];
  const codeshares = masters.map((master, at) => codeshareOf(day, master, number + 5001 - at));
  for (const codeshare of codeshares) {
    reporterOf(codeshare)(visit.arrives - 120, dice.chance(10) ? { FDEL: null } : { REMC: '代码共享航班' });
  }

  return { flights: [arrival, departure, ...codeshares], reports: visit.reports, arrivalMinute: visit.arrives };
}
