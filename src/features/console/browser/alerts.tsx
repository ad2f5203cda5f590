/** The open alerts, and muting them. */
import type { VNode } from 'preact';
import { ALERT_KINDS, ALERTS, type AlertKind } from '../../../rules/alerts.js';
import type { alertSchema, mutesSchema } from '../../alerts/routes/alerts.js';
import { Action, ActionForm, change } from './actions.js';
import { type Answer, useApi } from './api.js';
import { Field } from './fields.js';
import { said, t } from './language.js';
import { Badge, Loaded, Time } from './parts.js';
import { Table } from './table.js';
import { ageText } from './time.js';

const MUTE_MINUTES: readonly number[] = [15, 30, 60, 120, 240, 480, 1440, 4320];

/** Where to look next, by what the alert's kind contains. */
const LEADS: [kind: RegExp, path: string][] = [
  [/SCREEN_STALE/, '/screens?state=stale'],
  [/SCREENS_OFFLINE/, '/screens?state=offline'],
  [/SCREEN_LIMIT/, '/screens?state=unassigned'],
  [/SNAPSHOT_HELD/, '/held'],
  [/DEAD_LETTERS|SNAPSHOT_|REFERENCE_INVALID/, '/messages?state=dead&dismissed=false'],
  [/UNKNOWN_FLIGHT|EMPTY_|UNMATCHED/, '/messages?state=skipped'],
  [/BACKLOG/, '/messages?state=pending'],
  [/REQUEST_|NO_SNAPSHOT|RUNNING_OUT|MASS_REMOVAL/, '/requests'],
  [/UNREADABLE|NEW_/, '/unmapped'],
];

export function AlertTitle({ kind }: { kind: AlertKind }): VNode {
  const path = LEADS.find(([pattern]) => pattern.test(kind))?.[1];
  const title = t(ALERTS[kind].title);

  return <strong>{path ? <a href={`/admin${path}`}>{title}</a> : title}</strong>;
}

export function Alerts({ alerts }: { alerts: Answer<typeof alertSchema>[] }): VNode {
  return (
    <Table
      rows={alerts.toSorted((a, b) => Number(a.mutedUntil !== null) - Number(b.mutedUntil !== null))}
      keyOf={({ kind }) => kind}
      empty="No alert is open."
      columns={{
        Alert: ({ kind, mutedUntil }) => (
          <>
            <AlertTitle kind={kind} /> {mutedUntil && <Badge word="muted" />}
            <div>
              <small>{kind}</small>
            </div>
          </>
        ),
        Since: ({ openedAt }) => <Time at={openedAt} />,
        Detail: ({ detail }) => said(detail),
        Effect: ({ kind }) => t(ALERTS[kind].effect),
        'What to do': ({ kind }) => t(ALERTS[kind].remedy),
      }}
    />
  );
}

/** The open kinds are offered first. Any other can be muted ahead of planned work. */
export function Mutes({ open, onChange }: { open: AlertKind[]; onChange: () => void }): VNode {
  const mutes = useApi<Answer<typeof mutesSchema>>('/mutes', 10_000);
  const kinds = [...new Set([...open, ...ALERT_KINDS])];

  const reload = (): void => {
    mutes.reload();
    onChange();
  };

  return (
    <>
      <details>
        <summary>{t('Mute an alert, for planned work')}</summary>
        <p>{t('It stays on this page, but is announced only if it outlasts the mute.')}</p>
        <ActionForm submit="Mute" send={({ kind, ...mute }) => change(`/mutes/${kind}`, mute, 'PUT')} onDone={reload}>
          <Field label="Alert" name="kind" choices={kinds.map((kind) => [kind, t(ALERTS[kind].title)])} required />
          <Field
            label="For how long"
            name="minutes"
            choices={MUTE_MINUTES.map((each) => [String(each), ageText(each * 60_000)])}
            given="60"
            required
          />
          <Field label="Reason" name="reason" type="text" required />
        </ActionForm>
      </details>
      {mutes.data?.length ? (
        <Loaded from={mutes}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={({ kind }) => kind}
              columns={{
                Muted: ({ kind }) => t(ALERTS[kind].title),
                Until: ({ until }) => <Time at={until} />,
                Reason: ({ reason }) => reason,
                Who: ({ actor }) => said(actor),
                '': ({ kind }) => (
                  <Action label={t('Unmute')} run={() => change(`/mutes/${kind}`, {}, 'DELETE')} onDone={reload} />
                ),
              }}
            />
          )}
        </Loaded>
      ) : null}
    </>
  );
}
