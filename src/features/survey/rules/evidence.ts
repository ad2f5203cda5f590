/** What a mailbox's traffic shows about the assumptions that we had to make. */

import { instructionsByFlight } from '../../../rules/apply-flights.js';
import { isReuseOf, scheduledDayOf } from '../../../rules/archive.js';
import type { Effects } from '../../../rules/effects.js';
import type { Message } from '../../../rules/message.js';
import type { ScheduleRecord } from '../../../sis/instructions.js';
import type { Content } from '../../../sis/tags.js';
import type { AirportZone } from '../../../sis/zone.js';
import { Tally } from './tally.js';

/** A counter that wraps comes back to the earliest `FLID`s first, so those are the ones to remember. */
const MAX_FLIDS = 100_000;

const HALF_HOUR_MS = 1_800_000;
const OUT_OF_ORDER_MS = 60_000;
const DAY_MS = 86_400_000;

type Sign =
  | 'snapshot'
  | 'one-day snapshot'
  | 'held snapshot'
  | 'other kind of SCHD'
  | 'reused FLID'
  | 'timed row'
  | 'out of order'
  | 'unmarked among marked'
  | 'record with CTOT or PSHT'
  | 'change of CTOT or PSHT';

export class Evidence {
  /** By how many hours `DTTM` is ahead of the time of arrival at the airport, to the half hour. */
  readonly clockOffsets: Tally = new Tally();
  readonly statuses: Tally = new Tally();
  readonly signs: Tally<Sign> = new Tally();
  mostDaysInSnapshot = 0;
  /** How far apart the scheduled days of all the records are. */
  scheduledDays = 0;

  readonly #dayOfFlid = new Map<string, string>();
  #firstDay: number | undefined;
  #lastReceivedAt = -Infinity;
  #unmarked: { firstId: number; count: number } | undefined;

  constructor(private readonly zone: AirportZone) {}

  add(message: Message, isMarked: boolean, effects: Effects): void {
    const { body, type, mailboxId } = message;
    this.#addTimes(message);
    this.#addMark(mailboxId, isMarked);

    if (body.is === 'snapshot') this.#addSnapshot(message, [...body.records.values()], effects);
    if (body.is === 'unsupported' && type === 'SCHD') this.#note('other kind of SCHD', mailboxId);

    for (const instructions of instructionsByFlight(body).values()) {
      for (const each of instructions) {
        if (each.kind === 'record') this.#addRecord(mailboxId, each);
        else if (each.tags.CTOT || each.tags.PSHT) this.#note('change of CTOT or PSHT', mailboxId);
      }
    }
  }

  #note(sign: Sign, mailboxId: number, count = 1): void {
    this.signs.add(sign, { mailboxId }, count);
  }

  #addTimes({ mailboxId, receivedAt, meta }: Message): void {
    if (receivedAt === null) return;

    this.#note('timed row', mailboxId);
    if (receivedAt < this.#lastReceivedAt - OUT_OF_ORDER_MS) this.#note('out of order', mailboxId);
    this.#lastReceivedAt = receivedAt;

    const sent = Date.parse(meta.DTTM?.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$/, '$1-$2-$3T$4:$5:$6Z') ?? '');
    const arrived = Date.parse(`${this.zone.localOfInstant(receivedAt - (receivedAt % 60_000))}Z`);
    if (!Number.isNaN(sent)) this.clockOffsets.add(String(Math.round((sent - arrived) / HALF_HOUR_MS) / 2));
  }

  /** The unmarked rows at the end are only waiting, so they count once a marked one follows. */
  #addMark(mailboxId: number, isMarked: boolean): void {
    if (!isMarked) {
      this.#unmarked ??= { firstId: mailboxId, count: 0 };
      this.#unmarked.count += 1;
    } else if (this.#unmarked) {
      this.#note('unmarked among marked', this.#unmarked.firstId, this.#unmarked.count);
      this.#unmarked = undefined;
    }
  }

  #addSnapshot({ mailboxId, subtype }: Message, records: readonly ScheduleRecord[], effects: Effects): void {
    for (const record of records) this.#addRecord(mailboxId, record);
    if (subtype !== 'DNLD' || records.length === 0) return;

    const days = new Set(records.map(({ tags }) => scheduledDayOf(tags as Content))).size;
    this.mostDaysInSnapshot = Math.max(this.mostDaysInSnapshot, days);

    this.#note('snapshot', mailboxId);
    if (days === 1) this.#note('one-day snapshot', mailboxId);
    if (effects.snapshots[0]?.removesOnly) this.#note('held snapshot', mailboxId);
  }

  #addRecord(mailboxId: number, record: ScheduleRecord): void {
    const { flid, tags } = record;
    const day = scheduledDayOf(tags as Content);
    const scheduledDay = this.#dayOfFlid.get(flid);

    if (tags.CTOT || tags.PSHT) this.#note('record with CTOT or PSHT', mailboxId);
    if (day === scheduledDay) return;

    if (scheduledDay && isReuseOf({ scheduledDay, operatingDay: null }, record)) this.#note('reused FLID', mailboxId);
    if (scheduledDay || this.#dayOfFlid.size < MAX_FLIDS) this.#dayOfFlid.set(structuredClone(flid), day);

    this.#firstDay ??= Date.parse(day);
    this.scheduledDays = Math.max(this.scheduledDays, Math.abs(Date.parse(day) - this.#firstDay) / DAY_MS);
  }
}
