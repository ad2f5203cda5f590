/** One screen: what it should show beside what it last confirmed, and its commands and errors. */
import type { VNode } from 'preact';
import { type Answer, call, type Query, useApi } from '../../console/browser/api.js';
import { Action, ActionForm, Field } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import { leaveFor } from '../../console/browser/outcomes.js';
import { ageText, Badge, Loaded, timeText } from '../../console/browser/parts.js';
import { Table } from '../../console/browser/table.js';
import type { commandSchema, screenPageSchema } from '../routes/screens.js';
import { differencesOf } from '../rules/differences.js';
import { Assignment, viewText } from './assignment.js';
import { Rows } from './rows.js';

type Data = Answer<typeof screenPageSchema>;

export function NoticeFields(): VNode {
  return (
    <>
      <Field label="Notice" name="text" type="text" given="" required />
      <Field
        label="Until"
        name="until"
        type="datetime-local"
        given={timeText(Date.now() + 3_600_000, "yyyy-MM-dd'T'HH:mm")}
        required
      />
    </>
  );
}

function Pair({ expected, confirmed, confirmedAt, state }: Data): VNode {
  const differences = expected && confirmed ? differencesOf(expected, confirmed) : [];
  const isUnexplained = expected && confirmed && differences.length === 0 && ['updating', 'stale'].includes(state);

  return (
    <>
      {isUnexplained && <p class="note">{t('The flights agree, but it has not confirmed its latest command.')}</p>}
      <div class="pair">
        <section>
          <h2>{t('Should show')}</h2>
          <Rows rows={expected} others={confirmed} differences={differences} />
        </section>
        <section>
          <h2>
            {t('Last confirmed')} <small>{timeText(confirmedAt)}</small>
          </h2>
          <Rows rows={confirmed} others={expected} differences={differences} />
        </section>
      </div>
    </>
  );
}

function commandText({ type, flights, text }: Answer<typeof commandSchema>): VNode | string {
  if (flights) return flights.join(' ') || <small>{t('no flights')}</small>;

  if (text === undefined) return type;

  return text ? t('Notice: {0}', text) : t('End of the notice');
}

export function Screen({ deviceNo }: { deviceNo: string }): VNode {
  const path = `/screens/${encodeURIComponent(deviceNo)}`;
  const page = useApi<Data>(path, 2000);
  const commands = useApi<Answer<typeof commandSchema>[]>(`${path}/commands`, 2000);

  const retire = async (): Promise<string> => {
    await call(path, {}, 'DELETE');
    return leaveFor('/screens', t('{0} is retired. If it is still on, it comes back unassigned.', deviceNo));
  };
  const notify = async (notice: Query): Promise<string> => {
    await call(`${path}/notice`, notice);
    return t('The notice was issued to {0}. Commands shows when it is confirmed.', deviceNo);
  };

  const content = (screen: Data): VNode => (
    <>
      <h1>
        {deviceNo} <Badge word={screen.state} />
      </h1>
      <p class="bar">
        {screen.via && <span>{screen.via.toUpperCase()}</span>}
        {screen.view && <span>{viewText(screen.view)}</span>}
        {screen.silentMs !== null && <span>{t('Last heard {0} ago', ageText(screen.silentMs))}</span>}
        <Action
          label={t('Retire')}
          confirm={t('Retire {0}? It is cleared, and loses its view.', deviceNo)}
          run={retire}
        />
      </p>
      {screen.viewFault && <p class="problem">{t('Its view may leave it blank. {0}.', screen.viewFault)}</p>}
      <Assignment {...screen} path={path} onDone={page.reload} />
      <ActionForm submit="Send" send={notify} onDone={commands.reload}>
        <NoticeFields />
      </ActionForm>

      <Pair {...screen} />

      <h2>{t('Errors')}</h2>
      <Table
        rows={screen.errors}
        empty="There are none."
        columns={{
          Code: ({ code }) => code,
          Detail: ({ message }) => message,
          Times: ({ count }) => count,
          'Last seen': ({ lastAt }) => <time>{timeText(lastAt)}</time>,
        }}
      />
      {screen.status && (
        <details>
          <summary>{t('Its latest status and readings')}</summary>
          <pre>{[screen.status, screen.data].join('\n')}</pre>
        </details>
      )}

      <h2>{t('Commands (the latest 100)')}</h2>
      <Loaded from={commands}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ commandId }) => commandId}
            empty="There are none."
            columns={{
              When: ({ createdAt }) => <time>{timeText(createdAt)}</time>,
              What: commandText,
              State: ({ state }) => <Badge word={state} />,
              Attempts: ({ attempts }) => attempts,
              Confirmed: ({ confirmedAt }) => <time>{timeText(confirmedAt, 'HH:mm:ss.SSS')}</time>,
              Detail: ({ message }) => message,
            }}
          />
        )}
      </Loaded>
    </>
  );

  return <Loaded from={page}>{content}</Loaded>;
}
