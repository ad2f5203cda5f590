/** The open alerts, and muting them. */
import type { VNode } from 'preact';
import { ruleOf } from '../../../rules/alerts.js';
import type { alertSchema, mutesSchema } from '../../alerts/routes/alerts.js';
import { Action, ActionForm, change } from './actions.js';
import { type Answer, SITE, useApi } from './api.js';
import { Field } from './fields.js';
import { LANGUAGE, t } from './language.js';
import { Badge, Loaded, Time } from './parts.js';
import { Table } from './table.js';
import { ageText } from './time.js';

const MUTE_MINUTES: readonly number[] = [15, 30, 60, 120, 240, 480, 1440, 4320];

export function AlertTitle({ kind }: { kind: string }): VNode {
  const path = ruleOf(SITE.alerts, kind).page;
  const title = ruleOf(SITE.alerts, kind).title[LANGUAGE];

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
        Detail: ({ detail }) => detail,
        Effect: ({ kind }) => ruleOf(SITE.alerts, kind).effect[LANGUAGE],
        'What to do': ({ kind }) => ruleOf(SITE.alerts, kind).remedy[LANGUAGE],
      }}
    />
  );
}

/** The open kinds are offered first. Any other can be muted ahead of planned work. */
export function Mutes({ open, onChange }: { open: string[]; onChange: () => void }): VNode {
  const mutes = useApi<Answer<typeof mutesSchema>>('/mutes', 10_000);
  const kinds = [...new Set([...open, ...Object.keys(SITE.alerts)])];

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
          <Field
            label="Alert"
            name="kind"
            choices={kinds.map((kind) => [kind, ruleOf(SITE.alerts, kind).title[LANGUAGE]])}
            required
          />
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
                Muted: ({ kind }) => ruleOf(SITE.alerts, kind).title[LANGUAGE],
                Until: ({ until }) => <Time at={until} />,
                Reason: ({ reason }) => reason,
                Who: ({ actor }) => actor,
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
