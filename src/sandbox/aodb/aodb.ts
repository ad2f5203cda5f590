/** A simulated AODB: it keeps its own list of flights, and reports one day after another. No I/O. */
import { patched } from '../../rules/flight.js';
import type { Tags } from '../../sis/instructions.js';
import { type Content, textOf } from '../../sis/tags.js';
import { toSisTime } from '../../sis/time.js';
import { flightNode, writeMessage, type XmlNode } from '../../sis/write.js';
import { REFERENCE_LISTS } from './airport.js';
import { BadDay, type Boarding } from './bad-day.js';
import { DIALECT, withDialect } from './dialect.js';
import { Dice } from './dice.js';
import { type Day, planRotation, type Report } from './rotation.js';

export interface AodbOptions {
  seed: number;
  /** Schedule records a day, codeshares included. */
  flights: number;
  /** The first day, as `2027-01-14`. */
  day: string;
  hasNightFlights?: boolean;
  hasBadDays?: boolean;
  hasDialect?: boolean;
}

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

/** The airport's wall-clock time as milliseconds, as if it were UTC. */
const timeOf = (local: string): number => Date.parse(`${local}Z`);
const localOf = (time: number): string => new Date(time).toISOString().slice(0, 19);

interface Moment {
  /** As `timeOf` gives it. */
  at: number;
  /** For playing by the clock, which spreads a minute's moments over it. */
  second?: number;
  say: () => string[];
}

/** Ways in which a message goes wrong. Each comes as a spoilt copy, ahead of the good message. */
const SPOILERS: readonly ((xml: string) => string)[] = [
  (xml) => xml.slice(0, -20),
  (xml) => xml.replace('</FLOP>', '<IEST>待定</IEST></FLOP>'),
  (xml) => xml.replace('<TYPE>FLOP', '<TYPE>SCHS'),
  (xml) => xml.replace(/<FLID>\d/, '<FLID>X'),
];

/** Ways in which a message differs and means the same. */
const HARMLESS_VARIANTS: readonly ((xml: string) => string)[] = [
  (xml) => xml.replaceAll('><', '>\r\n  <'),
  (xml) => xml.replace(/(?<=\d\d[A-Z])[A-Z]{2}(?=\d{6})/g, (letters) => letters.toLowerCase()),
  (xml) => `\uFEFF${xml}`,
  (xml) => xml.replace('</FLOP>', '<OPSN>人工录入</OPSN></FLOP>'),
];

export class Aodb {
  /** Of the last day that was planned, if it is a bad one. */
  boardings: Boarding[] = [];

  readonly #dice: Dice;
  readonly #flights = new Map<string, Content>();

  /** Its list holds the flights of yesterday and today. */
  #flidsByDay: string[][] = [];
  /** Of the last day that was planned. */
  #midnight: number;
  #now: number;
  /** What `until` has planned and not yet played, in order. */
  #coming: Moment[] = [];
  #seqn = 0;

  constructor(private readonly options: AodbOptions) {
    this.#dice = new Dice(options.seed);
    this.#midnight = timeOf(`${options.day}T00:00:00`) - DAY_MS;
    this.#now = this.#midnight;
  }

  /** The simulated time, in minutes after the current day's midnight. */
  get minute(): number {
    return (this.#now - this.#midnight) / MINUTE_MS;
  }

  /** Plans the next day. Each message is made only when it is taken, so an answer between two is up to date. */
  nextDay(): Iterable<string> {
    const moments = this.#planDay();
    this.#now = this.#midnight;

    return this.#play(moments.sort((a, b) => a.at - b.at));
  }

  /** The messages that are due by a local time. Each day is planned at the noon before, so boards never run empty. */
  *until(local: string): Generator<string> {
    const dueAt = ({ at, second = 0 }: Moment): number => at + second * 1000;

    for (;;) {
      const plansAt = this.#midnight + DAY_MS / 2;
      const [next] = this.#coming;

      if (next && dueAt(next) <= Math.min(timeOf(local), plansAt)) {
        yield* this.#play(this.#coming.splice(0, 1));
      } else if (plansAt <= timeOf(local)) {
        this.#coming = [...this.#coming, ...this.#planDay()].sort((a, b) => dueAt(a) - dueAt(b));
        yield this.schedule('DNLD');
      } else {
        return;
      }
    }
  }

  schedule(subtype: 'DNLD' | 'RESP'): string {
    return this.#records(subtype, [...this.#flights.values()]);
  }

  referenceList(category: string, subtype: 'DNLD' | 'RESP'): string {
    const records = REFERENCE_LISTS[category] ?? [];

    return this.#message(category, subtype, { RECS: records.length, [category]: records });
  }

  error(seqn: string, type: string): string {
    return this.#message('EROR', 'NONE', { EROR: { SEQN: seqn, TYPE: type, TEXT: '请求被拒绝' } });
  }

  *#play(moments: readonly Moment[]): Generator<string> {
    for (const { at, say } of moments) {
      this.#now = at;
      yield* say();
    }
  }

  #at(minute: number): number {
    return this.#midnight + minute * MINUTE_MS;
  }

  #planDay(): Moment[] {
    this.#midnight += DAY_MS;
    if (this.#flidsByDay.length === 2) for (const flid of this.#flidsByDay.shift() ?? []) this.#flights.delete(flid);

    const pushSchedule = (minute: number): Moment => ({ at: this.#at(minute), say: () => [this.schedule('DNLD')] });
    const closeGate = (minute: number): Moment => ({ at: this.#at(minute), say: () => [this.#gateStatus()] });

    return [pushSchedule(0), ...this.#planFlights(), pushSchedule(900), ...[400, 700, 1000].map(closeGate)];
  }

  #planFlights(): Moment[] {
    const flids: string[] = [];
    const prefix = localOf(this.#midnight).slice(2, 10).replaceAll('-', '');
    const newFlid = (): string => {
      const flid = prefix + String(flids.length + 1).padStart(5, '0');
      flids.push(flid);
      return flid;
    };
    const { hasNightFlights = false, hasBadDays, hasDialect } = this.options;
    const time = (minute: number): string => toSisTime(localOf(this.#at(minute)));
    const badDay = hasBadDays ? new BadDay(this.#dice, time) : undefined;
    const day: Day = { dice: this.#dice, time, newFlid, hasNightFlights, badDay };
    const moments: Moment[] = [];

    for (let number = 1001, left = this.options.flights; left > 0; number += 2) {
      const rotation = planRotation(day, number);
      const { flights, reports, arrivalMinute } = hasDialect ? withDialect(day, rotation) : rotation;
      const kept = flights.slice(0, left);

      if (this.#dice.chance(2)) {
        for (const flight of kept)
          moments.push({ at: this.#at(arrivalMinute - 300), say: () => [this.#unscheduled(flight)] });
      } else {
        for (const flight of kept) this.#flights.set(flight.FLID as string, flight);
      }
      for (const report of reports) {
        moments.push({ at: this.#at(report.minute), second: number % 59, say: () => this.#report(report) });
      }
      left -= kept.length;
    }

    this.#flidsByDay.push(flids);
    this.boardings = badDay?.boardings ?? [];
    return moments;
  }

  #unscheduled(planned: Content): string {
    const flight = { ...planned, FLTY: 'G', REMC: '临时加班' };
    this.#flights.set(planned.FLID as string, flight);

    return this.#records('ADFT', [flight]);
  }

  #report({ flid, subtype, tags }: Report): string[] {
    const flight = this.#flights.get(flid);
    if (!flight) return [];

    if (subtype === 'FDEL') this.#flights.delete(flid);
    else this.#flights.set(flid, patched(flight, tags, DIALECT));

    const FFID = ['ALCD', 'FLNO', 'MVIN', 'SODT', 'FLIN'].map((name) => textOf(flight, name)).join('-');
    const flop: Tags = { FLID: flid, FFID, ...tags };
    const tidy = this.#message('FLOP', subtype, { FLOP: flightNode(flop, DIALECT) });
    const xml = this.#dice.chance(8) ? this.#dice.pick(HARMLESS_VARIANTS)(tidy) : tidy;

    if (this.#dice.chance(0.4)) return [this.#dice.pick(SPOILERS)(tidy), xml];
    return this.#dice.chance(1) ? [xml, xml] : [xml];
  }

  #gateStatus(): string {
    const RSTA = { RTYP: 'GATE', RSID: '13', STAT: this.#dice.pick(['CLOSED', 'OPEN']), NOTE: '廊桥检修' };

    return this.#message('RSTA', 'UPD', { RECS: 1, RSTA });
  }

  #records(subtype: string, flights: readonly Content[]): string {
    const FLTR = flights.map((flight) => flightNode(flight, DIALECT));

    return this.#message('SCHD', subtype, { SCHD: { RECS: flights.length, FLTR } });
  }

  #message(type: string, subtype: string, body: XmlNode): string {
    this.#seqn = (this.#seqn % 999_999) + 1;

    return writeMessage({ sender: 'AODB', seqn: this.#seqn, local: localOf(this.#now), type, subtype }, body);
  }
}
