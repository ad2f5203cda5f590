/** The console's page of the differences from the legacy system. */
import type { VNode } from 'preact';
import { type Answer, pageQuery, queryText, useApi } from '../../console/browser/api.js';
import { t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Empty, FlightLink, Loaded, MessageLink, Time, timeText, withNote } from '../../console/browser/parts.js';
import { type Columns, Listing, Table } from '../../console/browser/table.js';
import { labelOf } from '../../console/browser/values.js';
import type { comparisonSchema, differencesSchema } from '../routes.js';
import { COMPARE_PAGE_TEXTS } from './texts.js';

type Tally = Answer<typeof comparisonSchema>;
type Difference = Answer<typeof differencesSchema>[number];

/** `tag` may name a field, as `GTDT/GATE` does. */
function TagName({ tag }: { tag: string }): VNode {
  if (tag === '*') return <>{t('Flights that only one side has')}</>;

  const [name = ''] = tag.split('/');
  return labelOf(name) === name ? <>{tag}</> : withNote(labelOf(name), tag);
}

/** A flight that only the legacy system has gets a link only if we had it once. */
function flightCell({ tag, flid, flight, ours, mailboxId, lastSeenAt }: Difference): VNode | string {
  if (tag === '*' && ours === null && mailboxId === null) return flight ?? flid;

  return (
    <FlightLink flid={flid} when={lastSeenAt}>
      {flight}
    </FlightLink>
  );
}

function setterCell({ flid, mailboxId: id, seq }: Difference): VNode | null {
  if (id === null) return null;

  return seq === null ? withNote(id, t('pruned')) : <MessageLink id={id} seq={seq} flid={flid} />;
}

const DIFFERENCE_COLUMNS: Columns<Difference> = {
  Tag: ({ tag }) => <TagName tag={tag} />,
  Flight: flightCell,
  FLID: ({ flid }) => flid,
  Ours: ({ ours }) => ours ?? <small>{t('none')}</small>,
  Legacy: ({ legacy }) => legacy ?? <small>{t('none')}</small>,
  'Set by': setterCell,
  'Last seen': ({ lastSeenAt, isOpen }) => withNote(<Time at={lastSeenAt} />, !isOpen && t('gone since')),
};

function Differences({ tags }: Pick<Tally, 'tags'>): VNode {
  const query = pageQuery();
  const { tag, limit } = query;
  const list = useApi<Difference[]>(`/comparison/differences${queryText(query)}`, limit ? 30_000 : 5000);

  const total = tags.filter((each) => !tag || each.tag === tag).reduce((sum, { flights }) => sum + flights, 0);
  const shown = list.data?.length ?? total;

  return (
    <section id="differences">
      <h2>{tag ? <TagName tag={tag} /> : t('All differences')}</h2>
      {tag && <a href="?">{t('All differences')}</a>}
      {shown < total && <p>{t('These are {0} of {1}.', shown, total)}</p>}
      <Listing
        from={list}
        keyOf={({ tag, flid }) => `${tag} ${flid}`}
        columns={DIFFERENCE_COLUMNS}
        empty="There are none."
      />
    </section>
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
          Tag: ({ tag }) => (
            <a href={queryText({ tag })}>
              <TagName tag={tag} />
            </a>
          ),
          'Flights now': ({ open }) => open,
          'Flights in all': ({ flights }) => flights,
        }}
      />
      {tags.length > 0 && <Differences tags={tags} />}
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
