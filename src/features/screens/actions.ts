/** What an operator can do to screens. Each action is recorded with its effect. */
import { randomUUID } from 'node:crypto';
import { plainText } from '../../rules/spelling.js';
import { recordAction } from '../../stores/postgres/actions.js';
import type { Db } from '../../stores/postgres/connection.js';
import { loadRecords } from '../../stores/postgres/reference.js';
import { verbatim, type Words } from '../../texts/words.js';
import { claimSequence } from './driver/sequence.js';
import type { ScreenServices } from './index.js';
import type { Assignment, Content } from './rules/screen.js';
import { assignmentsIn, type KnownCodes } from './rules/sheet.js';
import { issueCommands } from './stores/commands.js';
import { changeScreens, loadScreens, markRetired, saveAssignments } from './stores/register.js';
import { words } from './texts.js';

export type Recipients = { deviceNo: string } | { group: string };

export class ScreenActions {
  constructor(
    private readonly services: ScreenServices,
    private readonly actor: Words,
  ) {}

  /** False if there is no such screen. */
  assign(assignment: Assignment): Promise<boolean> {
    const { deviceNo, ...given } = assignment;

    return this.#change(async (tx) => {
      if ((await loadScreens(tx, deviceNo)).length === 0) return false;

      await saveAssignments(tx, [assignment]);
      await recordAction(tx, this.actor, 'assign', verbatim(`${deviceNo} ${JSON.stringify(given)}`));
      return true;
    });
  }

  /** A sheet may name screens that have not connected yet. `added` says how many it did. */
  async assignSheet(csv: string): Promise<{ count: number; added: number }> {
    const assignments = assignmentsIn(csv, await this.#knownCodes());

    return this.#change(async (tx) => {
      const added = await saveAssignments(tx, assignments);

      await recordAction(tx, this.actor, 'assign', verbatim(assignments.map(({ deviceNo }) => deviceNo).join(', ')));
      return { count: assignments.length, added };
    });
  }

  /** Returns how many screens it is for. */
  notify(recipients: Recipients, text: string, until: number): Promise<number> {
    const content: Content = {
      id: randomUUID(),
      body: { text, until: this.services.zone.isoOfInstant(until) },
      versions: {},
    };

    return this.#change(async (tx) => {
      const screens =
        'group' in recipients
          ? (await loadScreens(tx)).filter(({ group }) => plainText(group ?? '') === plainText(recipients.group))
          : await loadScreens(tx, recipients.deviceNo);
      if (screens.length === 0) return 0;

      const contents = new Map(screens.map(({ deviceNo }) => [deviceNo, content]));
      await recordAction(tx, this.actor, 'notice', words('to {0}: "{1}"', Object.values(recipients).join(), text));
      return issueCommands(tx, { type: 'notice', sequence: await claimSequence(this.services, tx), contents });
    });
  }

  /** It is sent an empty show, or it would go on showing its last flights. False if there is no such screen. */
  retire(deviceNo: string): Promise<boolean> {
    const contents = new Map([[deviceNo, { id: randomUUID(), body: { flights: [] }, versions: {} }]]);

    return this.#change(async (tx) => {
      const [screen] = await loadScreens(tx, deviceNo);
      if (!screen) return false;

      await markRetired(tx, deviceNo);
      await recordAction(tx, this.actor, 'retire', verbatim(deviceNo));
      if (screen.view)
        await issueCommands(tx, { type: 'show', sequence: await claimSequence(this.services, tx), contents });
      return true;
    });
  }

  async #change<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    const result = await changeScreens(this.services.postgres, work);

    this.services.signals.send('screens');
    return result;
  }

  async #knownCodes(): Promise<KnownCodes> {
    const { postgres, liveFlights } = this.services;
    await liveFlights.refresh().catch(() => {});

    const codesOf = async (category: string, field: 'gates' | 'counters' | 'carousels'): Promise<Set<string>> =>
      new Set([
        ...(await loadRecords(postgres.db, category)).keys(),
        ...liveFlights.all().flatMap(({ row }) => row[field]),
      ]);

    return {
      deviceNo: new Set((await loadScreens(postgres.db)).map(({ deviceNo }) => deviceNo)),
      gate: await codesOf('GLST', 'gates'),
      counter: await codesOf('CLST', 'counters'),
      carousel: await codesOf('BLST', 'carousels'),
    };
  }
}
