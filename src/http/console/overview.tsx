import type { VNode } from 'preact';
import { durationText, modeNotes } from '../../rules/status.js';
import type { overviewSchema, serversSchema } from '../routes/overview.js';
import { type Answer, useApi } from './api.js';
import { Chart } from './chart.js';
import { Badge, Loaded, Table } from './parts.js';
import { timeText } from './time.js';

type Data = Answer<typeof overviewSchema>;

/** Where to look next, by what the alert's kind contains. */
const LEADS: [kind: RegExp, path: string][] = [
  [/SCREEN_STALE/, '/screens?state=stale'],
  [/SCREENS_OFFLINE/, '/screens?state=offline'],
  [/SCREEN_LIMIT/, '/screens?state=unassigned'],
  [/SNAPSHOT_HELD/, '/held'],
  [/DEAD_LETTERS|SNAPSHOT_|REFERENCE_INVALID/, '/messages?state=dead&dismissed=false'],
  [/UNKNOWN_FLIGHT|EMPTY_|UNMATCHED/, '/messages?state=skipped'],
  [/BACKLOG/, '/messages?state=pending'],
  [/REQUEST_|NO_SNAPSHOT|RUNNING_OUT/, '/requests'],
  [/UNREADABLE/, '/unmapped'],
];

function AlertTitle({ kind, title }: Data['alerts'][number]): VNode {
  const path = LEADS.find(([pattern]) => pattern.test(kind))?.[1];

  return (
    <>
      <strong>{path ? <a href={`/admin${path}`}>{title}</a> : title}</strong> <small>{kind}</small>
    </>
  );
}

function Stages({ stages, stageLabels }: Data): VNode {
  const waitText = (stage: Data['stages'][string]): string => {
    if (!stage) return 'cannot be asked';
    return stage.count > 0 ? `oldest ${durationText(stage.oldestMs ?? 0)}` : 'nothing waits';
  };

  return (
    <ol class="stages">
      {Object.entries(stages).map(([name, stage]) => (
        <li key={name} class={!stage || (stage.oldestMs ?? 0) > 10_000 ? 'slow' : ''}>
          {stageLabels[name]}
          <b>{stage?.count.toLocaleString('en') ?? '?'}</b>
          <small>{waitText(stage)}</small>
        </li>
      ))}
    </ol>
  );
}

function Pipeline(data: Data): VNode {
  const { alerts, throughput, silentMs, hasPoller, stages, missingRoles, asOf } = data;
  const link = alerts.some(({ kind }) => kind === 'AODB_SILENT') ? 'down' : 'up';

  return (
    <>
      {missingRoles.map((role) => (
        <p key={role} class="problem">
          No {role} process is running.
        </p>
      ))}
      {modeNotes(data).map((note) => (
        <p key={note} class="note">
          {note}
        </p>
      ))}
      <p>{asOf ? `The flights are as of ${timeText(asOf)}.` : 'The flights have never been proven current.'}</p>
      <h2>Open alerts</h2>
      <Table
        rows={alerts}
        empty="No alert is open."
        columns={{ Since: ({ openedAt }) => timeText(openedAt), Alert: AlertTitle, Detail: ({ detail }) => detail }}
      />

      <h2>Waiting at each stage</h2>
      <Stages {...data} />
      <p>
        AODB link <Badge>{hasPoller && stages.mailbox ? link : 'unknown'}</Badge> quiet for {durationText(silentMs)}
      </p>

      <div class="pair">
        <Chart
          title="Throughput"
          unit="messages a second"
          points={throughput.map(({ at, perSecond }) => ({ at, value: perSecond }))}
        />
        <Chart
          title="Mean delay"
          unit="ms"
          points={throughput.map(({ at, delay }) => ({ at, value: (delay ?? 0) * 1000 }))}
        />
      </div>
    </>
  );
}

export function Overview(): VNode {
  const overview = useApi<Data>('/overview', 2000);
  const servers = useApi<Answer<typeof serversSchema>>('/servers', 5000);

  return (
    <>
      <h1>Overview</h1>
      <Loaded from={servers}>
        {(states) => (
          <ul class="servers">
            {states.map(({ server, problem }) => (
              <li key={server}>
                {server} <Badge>{problem ? 'down' : 'up'}</Badge> <small>{problem}</small>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Loaded from={overview}>{Pipeline}</Loaded>
    </>
  );
}
