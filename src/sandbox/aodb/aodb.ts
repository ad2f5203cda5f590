/** A simulated AODB: it keeps its own list of flights, and reports one day after another. No I/O. */
import { patched } from '../../rules/flight.js';
import type { Tags } from '../../sis/instructions.js';
import { type Content, textOf } from '../../sis/tags.js';
import { toSisTime } from '../../sis/time.js';
import { flightNode, writeMessage, type XmlNode } from '../../sis/write.js';
import { REFERENCE_LISTS } from './airport.js';
import { Dice } from './dice.js';
import { type Day, planRotation, type Report } from './rotation.js';

export interface AodbOptions {
  seed: number;
  /** Schedule records a day, codeshares included. */
  flights: number;
  /** The first day, as `2027-01-14`. */
  day: string;
}

interface Moment {
  minute: number;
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
  readonly #dice: Dice;
  readonly #flights = new Map<string, Content>();

  /** Its list holds the flights of yesterday and today. */
  #flidsByDay: string[][] = [];
  #midnight: number;
  #minute = 0;
  #seqn = 0;

  constructor(private readonly options: AodbOptions) {
    this.#dice = new Dice(options.seed);
    this.#midnight = Date.parse(`${options.day}T00:00:00Z`) - 86_400_000;
  }

  /** The simulated time, in minutes after the current day's midnight. */
  get minute(): number {
    return this.#minute;
  }

  /** Plans the next day. Each message is made only when it is taken, so an answer between two is up to date. */
  nextDay(): Iterable<string> {
    this.#midnight += 86_400_000;
    this.#minute = 0;
    if (this.#flidsByDay.length === 2) for (const flid of this.#flidsByDay.shift() ?? []) this.#flights.delete(flid);

    const pushSchedule = (minute: number): Moment => ({ minute, say: () => [this.schedule('DNLD')] });
    const closeGate = (minute: number): Moment => ({ minute, say: () => [this.#gateStatus()] });
    const moments = [pushSchedule(0), ...this.#planFlights(), pushSchedule(900), ...[400, 700, 1000].map(closeGate)];

    return this.#play(moments.sort((a, b) => a.minute - b.minute));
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
    for (const { minute, say } of moments) {
      this.#minute = minute;
      yield* say();
    }
  }

  #local(minute: number): string {
    return new Date(this.#midnight + minute * 60_000).toISOString().slice(0, 19);
  }

  #planFlights(): Moment[] {
    const flids: string[] = [];
    const prefix = this.#local(0).slice(2, 10).replaceAll('-', '');
    const newFlid = (): string => {
      const flid = prefix + String(flids.length + 1).padStart(5, '0');
      flids.push(flid);
      return flid;
    };
    const day: Day = { dice: this.#dice, time: (minute) => toSisTime(this.#local(minute)), newFlid };
    const moments: Moment[] = [];

    for (let number = 1001, left = this.options.flights; left > 0; number += 2) {
      const { flights, reports, arrivalMinute } = planRotation(day, number);
      const kept = flights.slice(0, left);

      if (this.#dice.chance(2)) {
        for (const flight of kept)
          moments.push({ minute: arrivalMinute - 300, say: () => [this.#unscheduled(flight)] });
      } else {
        for (const flight of kept) this.#flights.set(flight.FLID as string, flight);
      }
      for (const report of reports) moments.push({ minute: report.minute, say: () => this.#report(report) });
      left -= kept.length;
    }

    this.#flidsByDay.push(flids);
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
    else this.#flights.set(flid, patched(flight, tags));

    const FFID = ['ALCD', 'FLNO', 'MVIN', 'SODT', 'FLIN'].map((name) => textOf(flight, name)).join('-');
    const flop: Tags = { FLID: flid, FFID, ...tags };
    const tidy = this.#message('FLOP', subtype, { FLOP: flightNode(flop) });
    const xml = this.#dice.chance(8) ? this.#dice.pick(HARMLESS_VARIANTS)(tidy) : tidy;

    if (this.#dice.chance(0.4)) return [this.#dice.pick(SPOILERS)(tidy), xml];
    return this.#dice.chance(1) ? [xml, xml] : [xml];
  }

  #gateStatus(): string {
    const RSTA = { RTYP: 'GATE', RSID: '13', STAT: this.#dice.pick(['CLOSED', 'OPEN']), NOTE: '廊桥检修' };

    return this.#message('RSTA', 'UPD', { RECS: 1, RSTA });
  }

  #records(subtype: string, flights: readonly Content[]): string {
    return this.#message('SCHD', subtype, { SCHD: { RECS: flights.length, FLTR: flights.map(flightNode) } });
  }

  #message(type: string, subtype: string, body: XmlNode): string {
    this.#seqn = (this.#seqn % 999_999) + 1;

    return writeMessage({ sender: 'AODB', seqn: this.#seqn, local: this.#local(this.#minute), type, subtype }, body);
  }
}
