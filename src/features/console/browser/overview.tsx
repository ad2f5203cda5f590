/** The answer to "are the boards right?", which every page starts with, and the Overview, which says why. */
import type { VNode } from 'preact';
import { modeNotes } from '../../../rules/status.js';
import type { overviewSchema, verdictSchema } from '../../alerts/routes.js';
import { Alerts, AlertTitle, alertText, Mutes } from './alerts.js';
import { type Answer, type Loading, SITE, urlOf, useApi } from './api.js';
import { LANGUAGE, type Text, t } from './language.js';
import { ageText, Badge, Loaded, StaleNotice, timeText } from './parts.js';

export type BoardHealth = Answer<typeof verdictSchema>;

const SENTENCES: Record<BoardHealth['verdict'], Text> = {
  right: 'The boards are right.',
  doubtful: 'The flights are current, but some boards may be wrong: {0}.',
  stopped: 'The boards are standing still: {0}.',
  behind: 'The boards are out of date: {0}.',
};

/** The first cause is named. */
function verdictText({ verdict, causes: [cause] }: BoardHealth): string {
  return t(SENTENCES[verdict], cause ? alertText(cause, 'title') : t('no cause is known yet'));
}

export function asOfText({ asOf, ageMs, verdict }: BoardHealth): string {
  if (asOf === null || ageMs === null) return t('As of: unknown');

  return verdict === 'behind'
    ? t('As of {0}, {1} ago', timeText(asOf), ageText(ageMs))
    : t('As of {0}', timeText(asOf));
}

export function Freshness({ from: { data, problem } }: { from: Loading<BoardHealth> }): VNode | null {
  if (problem) return <StaleNotice>{t('This page is out of date: {0}.', problem)}</StaleNotice>;
  if (!data) return null;

  // Without Kafka or the broker, a whole kind of display stands still although the flights are current.
  const isServerAway = data.causes.some((kind) => kind.endsWith('_UNAVAILABLE'));
  if (data.verdict === 'right' || (data.verdict === 'doubtful' && !isServerAway)) return null;

  return (
    <StaleNotice>
      {verdictText(data)} <a href={urlOf('/')}>{asOfText(data)}</a>
    </StaleNotice>
  );
}

const [WIDTH, HEIGHT] = [600, 100];

const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

function Chart({ title, unit, points }: { title: Text; unit: Text; points: { at: number; value: number }[] }): VNode {
  const peak = Math.max(...points.map(({ value }) => value));
  const step = WIDTH / points.length;

  return (
    <figure>
      <figcaption>
        {t(title)} <small>{t('now {0}, peak {1} {2}', figure(points.at(-1)?.value ?? 0), figure(peak), t(unit))}</small>
      </figcaption>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" role="img" aria-label={t(title)}>
        {points.map(({ at, value }, index) => {
          const height = value > 0 ? Math.max(2, (value / peak) * HEIGHT) : 0;
          return (
            <rect key={at} x={index * step} y={HEIGHT - height} width={step - 1} height={height}>
              <title>
                {timeText(at, 'HH:mm:ss')}: {figure(value)} {t(unit)}
              </title>
            </rect>
          );
        })}
      </svg>
      <div class="axis">
        <small>{timeText(points[0]?.at ?? null, 'HH:mm')}</small>
        <small>{timeText(points.at(-1)?.at ?? null, 'HH:mm')}</small>
      </div>
    </figure>
  );
}

type Data = Answer<typeof overviewSchema>;

const TONES: Record<BoardHealth['verdict'], string> = {
  right: 'good',
  doubtful: 'warn',
  stopped: 'bad',
  behind: 'bad',
};

/** The first cause gets its remedy here. So does one with no alert, as in its first half minute or without PostgreSQL. */
function Summary({ health, alerted }: { health: BoardHealth; alerted: string[] }): VNode {
  const { verdict, causes, servers } = health;

  return (
    <>
      <section class="verdict">
        <h2 class={TONES[verdict]}>{verdictText(health)}</h2>
        <small>{asOfText(health)}</small>
        {causes
          .filter((kind, at) => at === 0 || !alerted.includes(kind))
          .map((kind) => (
            <p key={kind}>
              <AlertTitle kind={kind} /> {alertText(kind, 'effect')} {alertText(kind, 'remedy')}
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
  const rates = throughput.map(({ at, perSecond }) => ({ at, value: perSecond }));
  const delays = throughput.map(({ at, delay }) => ({ at, value: (delay ?? 0) * 1000 }));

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
        <Chart title="Throughput" unit="messages a second" points={rates} />
        <Chart title="Mean delay" unit="ms" points={delays} />
      </div>
    </>
  );
}

export function Overview({ health }: { health: Loading<BoardHealth> }): VNode {
  const overview = useApi<Data>('/overview', 2000);
  const alerted = overview.problem ? [] : (overview.data?.alerts.map(({ kind }) => kind) ?? []);

  return (
    <>
      <h1>{t('Overview')}</h1>
      {health.problem && (
        <section class="verdict">
          <h2>{t('We cannot tell whether the boards are right.')}</h2>
        </section>
      )}
      {health.data && !health.problem && <Summary health={health.data} alerted={alerted} />}
      <Loaded from={overview}>{(data) => <Pipeline data={data} reload={overview.reload} />}</Loaded>
    </>
  );
}
