/** Requests to the AODB: registered, sent, and then what the answer did. */
import type { VNode } from 'preact';
import type { requestSchema } from '../../../http/views.js';
import { CATEGORY_BY_CODE, USUAL_CATEGORIES } from '../../../sis/categories.js';
import { type Answer, call, may, pageQuery, queryText, urlOf, useApi } from './api.js';
import { Action, type ActionProps } from './forms.js';
import { type Text, t } from './language.js';
import { Badge, MessageLink, Time, withNote } from './parts.js';
import { Listing } from './table.js';

type Request = Answer<typeof requestSchema>;

function stateOf({ state, answer }: Request): Text {
  if (state === 'queued') return 'registered';

  return state === 'answered' && answer?.state === 'skipped' ? 'not_used' : state;
}

function effectOf({ state, detail, snapshot }: NonNullable<Request['answer']>): string {
  if (detail) return detail;
  if (!snapshot) return t(state === 'unchanged' ? 'Nothing had changed.' : 'The list was updated.');

  const { flights, created, changed, removed, wasHeld } = snapshot;
  const counts = t('{0} flights: {1} new, {2} changed, {3} removed.', flights, created, changed, removed);

  return wasHeld ? `${counts} ${t('It lacked many flights, so their removal was held.')}` : counts;
}

function Result({ state, detail, answer, write }: Request): VNode {
  return (
    <>
      {write === 'uncertain' && t('It may not have been written.')}{' '}
      {answer && state !== 'failed' ? effectOf(answer) : detail} {answer && <MessageLink {...answer} isNamed />}
    </>
  );
}

function Progress({ registered }: { registered: Request }): VNode {
  const { data: request = registered, problem } = useApi<Request>(`/requests/${registered.id}`, 1000);

  return (
    <>
      <Badge word={problem ? 'unknown' : stateOf(request)} /> <Result {...request} />
    </>
  );
}

type AskProps = { path: string; body?: object } & Pick<ActionProps, 'label' | 'onDone'>;

/** A button that asks, and then follows its request. */
export function Ask({ label, path, body = {}, onDone }: AskProps): VNode {
  const ask = async (): Promise<VNode | string> => {
    const [request, ...more] = [await call<Request | Request[]>(path, body)].flat();
    if (request && more.length === 0) return <Progress key={request.id} registered={request} />;

    return t('{0} requests are registered.', more.length + 1);
  };
  return <Action label={label} run={ask} onDone={onDone} />;
}

export function Requests(): VNode {
  const requests = useApi<Request[]>(`/requests${queryText(pageQuery())}`, 2000);

  return (
    <>
      <h1>{t('Requests to the AODB')}</h1>
      <p class="bar" hidden={!may('operator')}>
        <Ask label={t('Ask for the schedule')} path="/schd/sync" onDone={requests.reload} />
        <Ask
          label={t('Ask for the {0} usual reference lists', USUAL_CATEGORIES.length)}
          path="/refdata/sync"
          onDone={requests.reload}
        />
        <a href={urlOf('/reference')}>{t('Ask for one list')}</a>
      </p>
      <Listing
        from={requests}
        keyOf={({ id }) => id}
        empty="Nothing has been asked yet."
        columns={{
          Id: ({ id }) => id,
          Asked: ({ createdAt }) => <Time at={createdAt} />,
          For: ({ type, subtype }) =>
            withNote(t(CATEGORY_BY_CODE.get(subtype)?.label ?? 'Schedule'), `${type}/${subtype}`),
          State: (request) => <Badge word={stateOf(request)} />,
          Result: (request) => <Result {...request} />,
          Changed: ({ updatedAt }) => <Time at={updatedAt} />,
          Attempt: ({ attempt }) => attempt,
          SEQN: ({ seqn }) => seqn,
        }}
      />
    </>
  );
}
