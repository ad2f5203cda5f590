/** The console's page of the differences from the legacy system. */
import type { VNode } from 'preact';
import { type Answer, urlOf, useApi } from '../../console/browser/api.js';
import { t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Empty, FlightLink, Loaded, Time, timeText, withNote } from '../../console/browser/parts.js';
import { Table } from '../../console/browser/table.js';
import type { comparisonSchema } from '../routes.js';
import { COMPARE_PAGE_TEXTS } from './texts.js';

type Tally = Answer<typeof comparisonSchema>;

const labelOf = (tag: string): string => (tag === '*' ? t('Flights that only one side has') : tag);

function Examples({ tag, examples }: Tally['tags'][number]): VNode {
  return (
    <>
      <h2 id={tag}>{labelOf(tag)}</h2>
      <Table
        rows={examples}
        columns={{
          Flight: ({ flid, ours }) => (tag === '*' && ours === null ? flid : <FlightLink flid={flid} />),
          Ours: ({ ours }) => ours ?? <small>{t('none')}</small>,
          Legacy: ({ legacy }) => legacy ?? <small>{t('none')}</small>,
          'Set by': ({ mailboxId }) => mailboxId && <a href={urlOf(`/messages/${mailboxId}`)}>{mailboxId}</a>,
          'Last seen': ({ lastSeenAt, isOpen }) => withNote(<Time at={lastSeenAt} />, !isOpen && t('gone since')),
        }}
      />
    </>
  );
}

function Tags({ lastComparedAt, tags }: Tally): VNode {
  if (!lastComparedAt)
    return <Empty text="Nothing has been compared yet. Run: msgexchange compare --legacy URL --watch" />;

  return (
    <>
      <p>{t('Last compared at {0}.', timeText(lastComparedAt))}</p>
      <Table
        rows={tags}
        empty="No difference has been found."
        columns={{
          Tag: ({ tag }) => <a href={`#${encodeURIComponent(tag)}`}>{labelOf(tag)}</a>,
          'Flights now': ({ open }) => open,
          'Flights in all': ({ flights }) => flights,
        }}
      />
      {tags.map((each) => (
        <Examples key={each.tag} {...each} />
      ))}
    </>
  );
}

function Comparison(): VNode {
  return (
    <>
      <h1>{t('Comparison with the legacy system')}</h1>
      <Loaded from={useApi<Tally>('/comparison', 5000)}>{(tally) => <Tags {...tally} />}</Loaded>
    </>
  );
}

export const COMPARE_PAGES: Pages = {
  comparison: { label: 'Comparison', texts: COMPARE_PAGE_TEXTS, place: 85, view: () => <Comparison /> },
};
