import { strict as assert } from 'node:assert';
import { eventually } from '../support/eventually.js';
import type { Happening } from '../support/model.js';
import type { Site } from '../support/site.js';
import type { Day } from './day.js';
import { type Fault, KINDS, type Stage } from './faults.js';

const isFinished: Happening = ({ tags, live }) => !live || Number(tags.SODT.slice(5, 7)) < 25;

/** Only this command is given the history server, so the model knows where in the story flights are archived. */
function archiveAll(site: Site, historyUrl: string) {
  return eventually(async () => {
    Object.assign(site.settings, { ELASTICSEARCH_URL: historyUrl, ARCHIVE_AFTER_MS: '100' });
    const archiving = site.processes.command('archive');
    Object.assign(site.settings, { ELASTICSEARCH_URL: '', ARCHIVE_AFTER_MS: '' });

    await archiving;
    assert.equal(await site.db.count("flight_schd where removed_reason is not null or sodt < '2025-01-01'"), 0);
  }, 120_000);
}

/** Delivers each night's messages and then archives, under that night's faults. Returns what happened. */
export async function playNights(stage: Stage, day: Day, historyUrl: string, faults: Fault[][]) {
  const { cluster, site } = stage;
  const story: Happening[] = [];
  let id = day.messages.length + 1;

  for (const [at, messages] of day.nights.entries()) {
    await cluster.untilWhole(site.name);
    for (const xml of messages) await eventually(() => site.mailbox.insertAt(id, xml)).then(() => (id += 1));
    await site.mailbox.settle();

    const work = [
      archiveAll(site, historyUrl),
      ...(faults[at] ?? []).map((fault) => KINDS[fault.name].strike(stage, fault)),
    ];
    await Promise.allSettled(work);
    await Promise.all(work);
    story.push(...messages, isFinished);
  }
  return story;
}
