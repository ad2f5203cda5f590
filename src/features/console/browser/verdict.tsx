/** The answer to "are the boards right?", which every page starts with. */
import type { VNode } from 'preact';
import { ruleOf } from '../../../rules/alerts.js';
import type { verdictSchema } from '../../alerts/routes/overview.js';
import type { Verdict } from '../../alerts/rules/verdict.js';
import type { Answer, Loading } from './api.js';
import { LANGUAGE, type Text, t } from './language.js';
import { StaleNotice } from './parts.js';
import { SITE } from './site.js';
import { ageText, timeText } from './time.js';

export type Judgement = Answer<typeof verdictSchema>;

const SENTENCES: Record<Verdict, Text> = {
  right: 'The boards are right.',
  doubtful: 'The flights are current, but some boards may be wrong: {0}.',
  stopped: 'The boards are standing still: {0}.',
  behind: 'The boards are out of date: {0}.',
};

/** The first cause is named. */
export function verdictText({ verdict, causes: [cause] }: Judgement): string {
  return t(SENTENCES[verdict], cause ? ruleOf(SITE.alerts, cause).title[LANGUAGE] : t('no cause is known yet'));
}

export function asOfText({ asOf, ageMs, verdict }: Judgement): string {
  if (asOf === null || ageMs === null) return t('As of: unknown');

  return verdict === 'behind'
    ? t('As of {0}, {1} ago', timeText(asOf), ageText(ageMs))
    : t('As of {0}', timeText(asOf));
}

export function Freshness({ from: { data, problem } }: { from: Loading<Judgement> }): VNode | null {
  if (problem) return <StaleNotice>{t('This page is out of date: {0}.', problem)}</StaleNotice>;
  if (!data) return null;

  // Without Kafka or the broker, a whole kind of display stands still although the flights are current.
  const isServerAway = data.causes.some((kind) => kind.endsWith('_UNAVAILABLE'));
  if (data.verdict === 'right' || (data.verdict === 'doubtful' && !isServerAway)) return null;

  return (
    <StaleNotice>
      {verdictText(data)} <a href="/admin/">{asOfText(data)}</a>
    </StaleNotice>
  );
}
