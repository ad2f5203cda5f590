/** The views that are one table each. */
import type { VNode } from 'preact';
import { CATEGORY_BY_CODE } from '../../../sis/categories.js';
import type { actionsSchema, categoriesSchema, recordsSchema } from '../routes/lists.js';
import { type Answer, queryText, SITE, urlOf, useApi, useQuery } from './api.js';
import { Field, Search } from './forms.js';
import { LANGUAGE, t } from './language.js';
import { Loaded, Time, withNote } from './parts.js';
import { Ask } from './requests.js';
import { Listing, Table } from './table.js';
import { Value } from './values.js';

/** A longer detail, such as hundreds of ids, is folded. */
const SHOWN_LENGTH = 160;

export function Categories(): VNode {
  const categories = useApi<Answer<typeof categoriesSchema>>('/reference', 3000);

  return (
    <>
      <h1>{t('Reference data')}</h1>
      <Loaded from={categories}>
        {(rows) => (
          <Table
            rows={rows}
            columns={{
              Category: ({ code, label }) => withNote(<a href={urlOf(`/reference/${code}`)}>{t(label)}</a>, code),
              Records: ({ count }) => count,
              '': ({ code }) => <Ask label={t('Ask the AODB')} path="/refdata/sync" body={{ categories: [code] }} />,
            }}
          />
        )}
      </Loaded>
    </>
  );
}

const fieldOf = ([tag, value]: [string, unknown]): VNode => (
  <span key={tag}>
    <small>{tag}</small> <Value name="" value={value} names={{}} />
  </span>
);

export function Records({ category }: { category: string }): VNode {
  const [query, setQuery] = useQuery();
  const path = `/reference/${encodeURIComponent(category)}`;

  return (
    <>
      <h1>{t(CATEGORY_BY_CODE.get(category.toUpperCase())?.label ?? 'Reference data')}</h1>
      <Search onChange={setQuery}>
        <Field label="Containing" name="text" isMain />
      </Search>
      <Listing
        from={useApi<Answer<typeof recordsSchema>>(path + queryText(query), 15_000)}
        keyOf={({ code }) => code}
        empty="No record matches."
        columns={{
          Code: ({ code }) => <b>{code}</b>,
          Fields: ({ fields }) => <div class="item">{Object.entries(fields).map(fieldOf)}</div>,
          Changed: ({ updatedAt }) => <Time at={updatedAt} />,
        }}
      />
    </>
  );
}

function Folded({ text }: { text: string }): VNode {
  if (text.length <= SHOWN_LENGTH) return <>{text}</>;

  return (
    <details>
      <summary>{text.slice(0, SHOWN_LENGTH)}…</summary>
      {text}
    </details>
  );
}

export function Actions(): VNode {
  const [query, setQuery] = useQuery();
  const kinds = Object.entries(SITE.actions).map(([name, label]) => [name, label[LANGUAGE]] as const);

  return (
    <>
      <h1>{t('Actions')}</h1>
      <Search onChange={setQuery}>
        <Field label="Did" name="action" choices={kinds} />
        <Field label="Who, by their whole name" name="who" />
        <Field label="An id, an address or other text" name="text" isMain />
        <Field label="From" name="from" type="datetime-local" />
        <Field label="To" name="to" type="datetime-local" />
      </Search>
      <Listing
        from={useApi<Answer<typeof actionsSchema>>(`/actions${queryText(query)}`, 5000)}
        keyOf={({ id }) => id}
        empty="No action matches."
        columns={{
          When: ({ at }) => <Time at={at} />,
          Who: ({ actor }) => actor,
          Did: ({ action }) => SITE.actions[action]?.[LANGUAGE] ?? action,
          What: ({ detail }) => <Folded text={detail} />,
        }}
      />
    </>
  );
}
