import { Command } from 'commander';
import { Follower } from '../../outputs/follower.js';
import { projectionOutput } from '../../outputs/projection.js';
import { type ArchiveOptions, type ArchiveReport, ArchiveRun } from '../../processors/archive.js';
import { commandActor, print, say } from '../../runtime/terminal.js';
import { noteAction } from '../../stores/postgres/actions.js';
import { withLease } from '../../stores/postgres/leases.js';
import { type Words, words } from '../../texts/words.js';
import { task } from '../task.js';

function summaryOf({ finished, archived, failed, heldByBacklog }: ArchiveReport): Words {
  const counts = words('{0} finished, {1} archived, {2} refused by the history.', finished, archived, failed);

  return heldByBacklog ? words('{0} It stopped because messages are waiting: is the service running?', counts) : counts;
}

export function archiveCommand(): Command {
  const command = new Command('archive')
    .description('move finished flights to the history now')
    .option('--dry-run', 'only list the flights that are finished');

  return task<{ dryRun?: true }>(command, async (app, { dryRun }) => {
    const { history, postgres } = app;
    if (!history) throw new Error('there is no history: ELASTICSEARCH_URL is not set');

    const ids: string[] = [];
    const onPage: ArchiveOptions['onPage'] = (report, flights) => {
      if (dryRun) ids.push(...flights.map(({ id }) => id));
      else say(summaryOf(report).english);
    };
    const run = (mayGoOn: () => boolean): Promise<ArchiveReport> =>
      new ArchiveRun(app, history, { dryRun, onPage, mayGoOn }).run();

    const report = await (dryRun
      ? run(() => true)
      : withLease(postgres.db, 'archive', (lease) => run(() => lease.held)));
    if (!report) throw new Error('another archive run is under way');
    if (!dryRun) await noteAction(postgres.db, commandActor(app.log), 'archive', summaryOf(report));

    // The flights should be off the boards when the command returns. If Redis is away, the poller does this later.
    if (report.archived > 0) await new Follower(app, projectionOutput(app)).deliverAll().catch(() => {});

    return {
      json: dryRun ? { ...report, ids } : report,
      failed: report.failed > 0 || report.heldByBacklog,
      show: () =>
        print(dryRun ? [...ids, `${report.finished} would be archived.`].join('\n') : summaryOf(report).english),
    };
  });
}
