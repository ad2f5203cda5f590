import type { VNode } from 'preact';
import { ruleOf } from '../../../rules/alerts.js';
import { modeNotes } from '../../../rules/status.js';
import type { overviewSchema } from '../../alerts/routes/overview.js';
import { Alerts, AlertTitle, Mutes } from './alerts.js';
import { type Answer, type Loading, useApi } from './api.js';
import { Chart } from './chart.js';
import { LANGUAGE, t } from './language.js';
import { Badge, Loaded } from './parts.js';
import { SITE } from './site.js';
import { ageText } from './time.js';
import { asOfText, type Judgement, verdictText } from './verdict.js';

type Data = Answer<typeof overviewSchema>;

const TONES: Record<Judgement['verdict'], string> = { right: 'good', doubtful: 'warn', stopped: 'bad', behind: 'bad' };

/** A cause has no alert for its first half minute, nor while PostgreSQL is away, so its remedy is given here. */
function Answered({ judgement, alerted }: { judgement: Judgement; alerted: string[] }): VNode {
  const { verdict, causes, servers } = judgement;

  return (
    <>
      <section class="verdict">
        <h2 class={TONES[verdict]}>{verdictText(judgement)}</h2>
        <small>{asOfText(judgement)}</small>
        {causes
          .filter((kind, at) => at === 0 || !alerted.includes(kind))
          .map((kind) => (
            <p key={kind}>
              <AlertTitle kind={kind} /> {ruleOf(SITE.alerts, kind).effect[LANGUAGE]}{' '}
              {ruleOf(SITE.alerts, kind).remedy[LANGUAGE]}
            </p>
          ))}
      </section>
      <ul class="servers">
        {servers.map(({ server, problem }) => (
          <li key={server}>
            {SITE.servers[server]?.[LANGUAGE] ?? server} <Badge word={problem ? 'down' : 'up'} />{' '}
            <small>{problem}</small>
          </li>
        ))}
      </ul>
    </>
  );
}

function Stages({ stages, stageLabels }: Data): VNode {
  const waitText = (stage: Data['stages'][string] | undefined): string => {
    if (!stage) return t('cannot be asked');
    return stage.count > 0 ? t('oldest {0}', ageText(stage.oldestMs ?? 0)) : t('nothing waits');
  };

  return (
    <ol class="stages">
      {Object.entries(stageLabels).map(([name, label]) => (
        <li key={name} class={!stages[name] || (stages[name].oldestMs ?? 0) > 10_000 ? 'slow' : ''}>
          {label}
          <b>{stages[name]?.count.toLocaleString('en') ?? '?'}</b>
          <small>{waitText(stages[name])}</small>
        </li>
      ))}
    </ol>
  );
}

function Pipeline({ data, reload }: { data: Data; reload: () => void }): VNode {
  const { alerts, throughput, silentMs, hasPoller, stages } = data;
  const link = alerts.some(({ kind }) => kind === 'AODB_SILENT') ? 'down' : 'up';

  return (
    <>
      {modeNotes(data).map((note) => (
        <p key={note.en} class="note">
          {note[LANGUAGE]}
        </p>
      ))}
      <h2>{t('Open alerts')}</h2>
      <Alerts alerts={alerts} />
      <Mutes open={alerts.map(({ kind }) => kind)} onChange={reload} />

      <h2>{t('Waiting at each stage')}</h2>
      <Stages {...data} />
      <p>
        {t('AODB link')} <Badge word={hasPoller && stages.mailbox ? link : 'unknown'} />{' '}
        {t('quiet for {0}', ageText(silentMs))}
      </p>

      <div class="pair">
        <Chart
          title={t('Throughput')}
          unit={t('messages a second')}
          points={throughput.map(({ at, perSecond }) => ({ at, value: perSecond }))}
        />
        <Chart
          title={t('Mean delay')}
          unit={t('ms')}
          points={throughput.map(({ at, delay }) => ({ at, value: (delay ?? 0) * 1000 }))}
        />
      </div>
    </>
  );
}

export function Overview({ judgement }: { judgement: Loading<Judgement> }): VNode {
  const overview = useApi<Data>('/overview', 2000);
  const alerted = overview.problem ? [] : (overview.data?.alerts.map(({ kind }) => kind) ?? []);

  return (
    <>
      <h1>{t('Overview')}</h1>
      {judgement.problem && (
        <section class="verdict">
          <h2>{t('We cannot tell whether the boards are right.')}</h2>
        </section>
      )}
      {judgement.data && !judgement.problem && <Answered judgement={judgement.data} alerted={alerted} />}
      <Loaded from={overview}>{(data) => <Pipeline data={data} reload={overview.reload} />}</Loaded>
    </>
  );
}
