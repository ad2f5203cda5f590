/** The open alerts, and muting them. */
import type { VNode } from 'preact';
import type { alertSchema, mutesSchema } from '../../alerts/routes.js';
import { type Answer, call, may, type Query, SITE, urlOf, useApi } from './api.js';
import { Action, ActionForm, Field } from './forms.js';
import { LANGUAGE, t } from './language.js';
import { ageText, Badge, Loaded, Time } from './parts.js';
import { type Columns, Table } from './table.js';

const MUTE_MINUTES: readonly number[] = [15, 30, 60, 120, 240, 480, 1440, 4320];

export function alertText(kind: string, part: 'title' | 'effect' | 'remedy'): string {
  return SITE.alerts[kind]?.[part][LANGUAGE] ?? SITE.unknownAlert[part][LANGUAGE].replace('{0}', kind);
}

export function AlertTitle({ kind }: { kind: string }): VNode {
  const path = SITE.alerts[kind]?.page;
  const title = alertText(kind, 'title');

  return <strong>{path ? <a href={urlOf(path)}>{title}</a> : title}</strong>;
}

export function Alerts({ alerts }: { alerts: Answer<typeof alertSchema>[] }): VNode {
  return (
    <Table
      rows={[...alerts].sort((a, b) => Number(a.mutedUntil !== null) - Number(b.mutedUntil !== null))}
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
        Effect: ({ kind }) => alertText(kind, 'effect'),
        'What to do': ({ kind }) => alertText(kind, 'remedy'),
      }}
    />
  );
}

/** The open kinds are offered first. Any other can be muted ahead of planned work. */
export function Mutes({ open, onChange }: { open: string[]; onChange: () => void }): VNode {
  const mutes = useApi<Answer<typeof mutesSchema>>('/mutes', 10_000);
  const kinds = [...new Set([...open, ...Object.keys(SITE.alerts)])];
  const durations = MUTE_MINUTES.map((each) => [String(each), ageText(each * 60_000)] as const);

  const reload = (): void => {
    mutes.reload();
    onChange();
  };
  const mute = ({ kind = '', ...terms }: Query): Promise<string> =>
    call(`/mutes/${kind}`, terms, 'PUT').then(() => t('Muted: {0}.', alertText(kind, 'title')));
  const unmute = (kind: string): Promise<string> =>
    call(`/mutes/${kind}`, {}, 'DELETE').then(() => t('No longer muted: {0}.', alertText(kind, 'title')));

  const columns: Columns<Answer<typeof mutesSchema>[number]> = {
    Muted: ({ kind }) => alertText(kind, 'title'),
    Until: ({ until }) => <Time at={until} />,
    Reason: ({ reason }) => reason,
    Who: ({ actor }) => actor,
    '': ({ kind }) => <Action label={t('Unmute')} run={() => unmute(kind)} onDone={reload} />,
  };

  return (
    <>
      <details hidden={!may('operator')}>
        <summary>{t('Mute an alert, for planned work')}</summary>
        <p>{t('It stays on this page, but is announced only if it outlasts the mute.')}</p>
        <ActionForm submit="Mute" send={mute} onDone={reload}>
          <Field label="Alert" name="kind" choices={kinds.map((kind) => [kind, alertText(kind, 'title')])} required />
          <Field label="For how long" name="minutes" choices={durations} given="60" required />
          <Field label="Reason" name="reason" type="text" required />
        </ActionForm>
      </details>
      {Boolean(mutes.data?.length) && (
        <Loaded from={mutes}>{(rows) => <Table rows={rows} keyOf={({ kind }) => kind} columns={columns} />}</Loaded>
      )}
    </>
  );
}
