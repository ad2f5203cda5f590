import { strict as assert } from 'node:assert';
import { eventually } from '../support/eventually.js';
import type { Happening } from '../support/model.js';
import type { Site } from '../support/site.js';
import { type Fault, KINDS, type Stage } from './faults.js';

/** The archive job runs only when it is asked to, so that the model knows where in the story that was. */
export const BY_HAND = { ARCHIVE_AFTER_MS: '100', ARCHIVE_INTERVAL_MS: '86400000' };

const isFinished: Happening = ({ tags, live }) => !live || Number(tags.SODT.slice(5, 7)) < 25;

function archiveAll(site: Site) {
  return eventually(async () => {
    await site.command('archive');
    assert.equal(await site.count("flight_schd where removed_reason is not null or sodt < '2025-01-01'"), 0);
  }, 120_000);
}

/** Delivers each night's messages and then archives, under that night's faults. Returns what happened. */
export async function playNights(stage: Stage, firstId: number, nights: string[][], faults: Fault[][]) {
  const { cluster, site } = stage;
  const story: Happening[] = [];
  let id = firstId;

  for (const [at, messages] of nights.entries()) {
    await cluster.untilWhole(site.name);
    for (const xml of messages) await eventually(() => site.insertAt(id, xml)).then(() => (id += 1));
    await site.settle();

    const work = [archiveAll(site), ...(faults[at] ?? []).map((fault) => KINDS[fault.name].strike(stage, fault))];
    await Promise.allSettled(work);
    await Promise.all(work);
    story.push(...messages, isFinished);
  }
  return story;
}
