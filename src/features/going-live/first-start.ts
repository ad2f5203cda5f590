/** A first start: where to begin in the mailbox, and whether to catch up from there or be live at once. */
import { readRow } from '../../intake/entries.js';
import { hasStarted, type Phase } from '../../rules/phase.js';
import { BUILT_IN_TABLE } from '../../sis/tag-table.js';
import { takeBarrierLock } from '../../stores/postgres/locks.js';
import { SPAN } from '../../stores/postgres/look.js';
import { saveStartId } from '../../stores/postgres/mailbox-cursor.js';
import { loadSite } from '../../stores/postgres/site.js';
import { beginCatchUp, changePhase, versionFloorFor } from './catch-up.js';
import type { GoingLiveServices } from './index.js';
import { type GoingLiveEvent, needsTakeover } from './rules/transitions.js';

export class FirstStart {
  /** How far back the search for the last snapshot has come. */
  #below: number | undefined;

  constructor(private readonly services: GoingLiveServices) {}

  /** True when the next step should follow at once. */
  async runOnce(phase: Phase): Promise<boolean> {
    const { mailbox, settings } = this.services;
    const isServed = this.#below !== undefined || (await mailbox.isServed());
    if (needsTakeover(phase, { isServed, isShadow: settings.SHADOW })) return false;

    const startId = isServed ? await this.#searchOneStretch() : 0;
    if (startId !== undefined) await this.#beginAt(startId, isServed);
    return true;
  }

  /** The last snapshot's id, or undefined while the search goes on. With no snapshot, the id after the last mark. */
  async #searchOneStretch(): Promise<number | undefined> {
    const { mailbox, settings } = this.services;
    const [last] = await mailbox.idsBelow(this.#below ?? Number.MAX_SAFE_INTEGER, 1);
    if (last === undefined) return (await mailbox.lastProcessedBelow(Number.MAX_SAFE_INTEGER)) + 1;

    for (const id of await mailbox.likelySnapshotsIn({ first: last - SPAN, last })) {
      const [row] = await mailbox.readIds([id]);
      if (!row) continue;

      // No profile has a bearing on whether a snapshot applies.
      const { subtype, body } = await readRow(mailbox, row, settings.MAX_MESSAGE_BYTES, BUILT_IN_TABLE);
      if (subtype === 'DNLD' && body.is === 'snapshot' && body.records.size > 0) return id;
    }

    this.#below = last - SPAN;
    return undefined;
  }

  async #beginAt(startId: number, isServed: boolean): Promise<void> {
    const { postgres, projection, settings, log } = this.services;

    // Versions in Redis mean that another database has published here. A takeover may have noted the same.
    const hasOtherVersions = (await projection.highestVersion()) > 0 || (await loadSite(postgres.db)).versionFloor > 0;
    const versionFloor = hasOtherVersions ? await versionFloorFor(this.services) : 0;
    const isBlank = !hasOtherVersions && (await projection.peekFlids()).length === 0;
    const event: GoingLiveEvent = { is: 'first start', isServed, isShadow: settings.SHADOW, isBlank };

    await postgres.transaction(async (tx) => {
      const now = await takeBarrierLock(tx, true);
      const { before, after } = await changePhase(tx, event);
      if (hasStarted(before.phase) || !hasStarted(after.phase)) return;

      await saveStartId(tx, startId);
      if (after.phase === 'catching_up') await beginCatchUp(tx, before, versionFloor, now);
    });
    if (isServed) log.info({ mailboxId: startId }, 'the mailbox has been served before; catching up from this row');
  }
}
