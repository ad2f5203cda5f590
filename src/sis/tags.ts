/** The built-in flight tags, which have typed columns. `tag-table.ts` joins them with a site's own. */
import type { Label } from '../texts/words.js';
import type { TagLabel } from '../texts/zh-tags.js';

export type ValueKind = 'text' | 'flid' | 'integer' | 'decimal' | 'time' | 'duration';

/** A site gives its own labels in both languages. */
export type AnyLabel = TagLabel | Label;

export interface Field<Name extends string = string> {
  name: Name;
  label: AnyLabel;
  kind: ValueKind;
  place: 'element' | 'attribute' | 'text';
  choices?: readonly string[];
  required?: true;
  /** A site's own value that passengers may see. */
  isPublic?: boolean;
}

/** A group of fields that repeats inside an item. */
export interface Repeated {
  name: string;
  label: AnyLabel;
  fields: readonly Field[];
}

/** The fields of an incident, of a list's item, or of a group that repeats inside one. */
export interface ItemShape {
  fields: readonly Field[];
  repeated?: readonly Repeated[];
}

/** What every flight tag has. */
interface Tag {
  name: string;
  label: AnyLabel;
  /** A schedule record that omits the tag leaves it as it is. */
  outlastsRecord?: boolean;
}

interface ValueTag extends Tag, Field {
  shape: 'value';
}

/** One item that does not repeat, such as a diversion: attributes, with a reason as text. */
export interface IncidentTag extends Tag, ItemShape {
  shape: 'incident';
  /** An attribute that clears the whole tag when it is present and empty. */
  clearedBy?: string;
}

/** A message replaces a numbered list, and merges into a keyed one. */
export interface ListTag extends Tag, ItemShape {
  shape: 'numbered' | 'keyed';
  /** The field with an item's number or key. Without one, the items stay in the order in which they came. */
  by: string | null;
  /** An item that lacks this field removes its key. */
  removedWithout?: string;
}

export interface BuiltInList extends ListTag {
  table: string;
}

export type FlightTag = ValueTag | IncidentTag | ListTag;

export interface Item {
  [field: string]: string | Item[];
}

export type TagValue = string | Item | Item[];

/** What the AODB says about a flight, by tag. An empty value or list is undefined. */
export type Content = Record<string, TagValue | undefined>;

type Maker = <Name extends string>(name: Name, label: TagLabel, more?: Partial<Omit<Field, 'name'>>) => Field<Name>;

/** A list whose names are known to the compiler, so that `TypedContent` can be made from this table. */
type Named<Name extends string, Inside extends string> = Omit<BuiltInList, 'name' | 'fields'> & {
  name: Name;
  fields: readonly [Field<Inside>, ...Field<Inside>[]];
};

function fieldOf(kind: ValueKind): Maker {
  return (name, label, more) => ({ name, label, kind, place: 'element', ...more });
}

const text: Maker = fieldOf('text');
const flid: Maker = fieldOf('flid');
const integer: Maker = fieldOf('integer');
const decimal: Maker = fieldOf('decimal');
const time: Maker = fieldOf('time');
const duration: Maker = fieldOf('duration');

const ATTRIBUTE = { place: 'attribute' } as const;
const REQUIRED = { required: true } as const;

/** In an item, the name of the text that stands beside its attributes. */
export const TEXT_FIELD = 'value';

const REASON: Field<'value'> = text(TEXT_FIELD, 'Reason', { place: 'text' });

function value<Name extends string>(field: Field<Name>): ValueTag & { name: Name } {
  return { shape: 'value', ...field };
}

function numbered<Name extends string, No extends string, Inside extends string>(
  name: Name,
  label: TagLabel,
  table: string,
  number: No,
  fields: Field<Inside>[],
): Named<Name, NoInfer<No | Inside>> {
  return { shape: 'numbered', name, label, table, by: number, fields: [integer(number, 'No.', ATTRIBUTE), ...fields] };
}

function keyed<Name extends string, Key extends string, Inside extends string>(
  name: Name,
  label: TagLabel,
  table: string,
  key: Field<Key>,
  fields: Field<Inside>[],
): Named<Name, NoInfer<Key | Inside>> {
  return { shape: 'keyed', name, label, table, by: key.name, fields: [{ ...key, ...REQUIRED }, ...fields] };
}

const ROUTE_POINT: Field<'APCD' | 'SCAT' | 'SCDT'>[] = [
  text('APCD', 'Airport'),
  time('SCAT', 'Arrives'),
  time('SCDT', 'Departs'),
];

const VALUES = [
  value(flid('FLID', 'Flight id', REQUIRED)),
  value(text('ALCD', 'Airline', REQUIRED)),
  value(text('FLNO', 'Flight number', REQUIRED)),
  value(text('MVIN', 'Arrival or departure', { ...REQUIRED, choices: ['A', 'D'] })),
  value(time('SODT', 'Scheduled time', REQUIRED)),

  value(text('ALSC', 'Subcompany')),
  value(text('FLTY', 'Flight type')),
  value(text('FLIN', 'Domestic or international')),
  value(text('ACFT', 'Aircraft type')),
  value(text('RENO', 'Registration')),
  value(text('TRML', 'Terminal')),
  value(text('STND', 'Current stand')),
  value(text('RUNW', 'Runway')),
  value(text('FTSS', 'Status')),
  value(text('EXSC', 'Public status')),
  value(text('EXSR', 'Public remark')),
  value(text('REMC', 'Remark')),
  value(text('PHAG', 'Passenger handler')),
  value(text('FHAG', 'Ramp handler')),
  value(text('MHAG', 'Maintenance handler')),
  value(text('TAOP', 'Turnaround airline')),
  value(text('TAFL', 'Turnaround flight number')),
  value(text('TAID', 'Turnaround flight id')),
  value(text('CSOP', "Master's airline")),
  value(text('CSFT', "Master's flight number")),
  value(flid('MAID', "Master's flight id")),

  value(integer('MAXP', 'Seats')),
  value(integer('PAXC', 'Passengers')),
  value(integer('VIPP', 'VIP count')),
  value(integer('VIPR', 'VIP rank')),
  value(integer('LBNO', 'Bag count')),
  value(decimal('LBWT', 'Bag weight')),

  value(time('ESTT', 'Estimated time')),
  value(time('ACTT', 'Actual time')),
  value(time('IEST', 'Internal estimate')),
  value(time('CNCL', 'Cancelled at')),
  value(time('BOTM', 'Boarding')),
  value(time('LACL', 'Last call')),
  value(time('FINT', 'Final')),
  value(time('APPT', 'Approved')),
  value(time('EGSR', 'Engine start requested')),
  value(time('EGST', 'Engine start')),
  value(time('EOBT', 'Estimated off-block')),
  value(time('TOBT', 'Target off-block')),
  value(time('COBT', 'Calculated off-block')),
  { ...value(time('CTOT', 'Calculated take-off')), outlastsRecord: true },
  value(time('PEDT', 'Estimated departure from previous airport')),
  value(time('PADT', 'Actual departure from previous airport')),
  value(time('NEAT', 'Estimated arrival at next airport')),
  value(time('NAAT', 'Actual arrival at next airport')),
] as const;

const INCIDENTS = [
  {
    shape: 'incident',
    name: 'FDIV',
    label: 'Diversion',
    fields: [
      text('DDES', 'Airport', ATTRIBUTE),
      text('DDIR', 'Direction', { ...ATTRIBUTE, choices: ['TO', 'FROM'] }),
      REASON,
    ],
    clearedBy: 'DDES',
  },
  {
    shape: 'incident',
    name: 'FRET',
    label: 'Return',
    fields: [text('REID', 'From air or ground', { ...ATTRIBUTE, ...REQUIRED, choices: ['A', 'G'] }), REASON],
  },
  { shape: 'incident', name: 'FLAB', label: 'Aborted landing', fields: [text('ARES', 'Code', ATTRIBUTE), REASON] },
] as const;

const LISTS = [
  numbered('GTDT', 'Gates', 'flight_gate', 'GTNO', [
    text('GATE', 'Gate'),
    time('PGOT', 'Planned open'),
    time('PGCT', 'Planned close'),
    time('GOTM', 'Opened'),
    time('GCTM', 'Closed'),
    text('GTYP', 'Type'),
  ]),
  numbered('PSDT', 'Stands', 'flight_stand', 'PSNO', [text('PSST', 'Stand'), time('STST', 'From'), time('STET', 'To')]),
  numbered('CKDT', 'Check-in counters', 'flight_counter', 'CKNO', [
    text('CHKC', 'Counter'),
    text('CCLS', 'Class'),
    time('PCOT', 'Planned open'),
    time('PCCT', 'Planned close'),
    time('COTM', 'Opened'),
    time('CCTM', 'Closed'),
    text('CTYP', 'Type'),
  ]),
  numbered('CLDT', 'Carousels', 'flight_carousel', 'CLNO', [
    text('BELT', 'Carousel'),
    text('BCLS', 'Class'),
    time('PCOT', 'Planned open'),
    time('PCCT', 'Planned close'),
    time('FBAG', 'First bag'),
    time('LBAG', 'Last bag'),
    text('BTYP', 'Type'),
  ]),
  numbered('CHDT', 'Chutes', 'flight_chute', 'CHNO', [
    text('CHUT', 'Chute'),
    text('CCLS', 'Class'),
    time('PCBT', 'Planned start'),
    time('PCET', 'Planned end'),
    time('CBTM', 'Started'),
    time('CETM', 'Ended'),
    text('CTYP', 'Type'),
  ]),
  numbered('CHOT', 'Chocks', 'flight_chock', 'CSNO', [
    time('CHTM', 'Time'),
    text('CHID', 'On or off'),
    text('CHST', 'Stand'),
  ]),
  numbered('ABTM', 'Airbridges', 'flight_airbridge', 'ASNO', [
    text('ABDG', 'Airbridge'),
    text('ABOP', 'Operation'),
    time('AOTM', 'Time'),
  ]),
  numbered('ROUT', 'Other airports', 'flight_route_point', 'RTNO', ROUTE_POINT),
  numbered('ERUT', 'Entire route', 'flight_route_point', 'RTNO', ROUTE_POINT),

  keyed('DELY', 'Delays', 'flight_delay', text('CODE', 'Code', ATTRIBUTE), [
    time('STRT', 'From', ATTRIBUTE),
    duration('DURA', 'Duration', ATTRIBUTE),
    REASON,
  ]),
  keyed('SRVT', 'Services', 'flight_service', text('SRTC', 'Service'), [
    text('SRQT', 'Quantity'),
    time('SRST', 'Started'),
    time('SRET', 'Ended'),
    text('SRPR', 'Provider'),
    text('SANR', 'SANR'),
    text('SARR', 'SARR'),
  ]),
  {
    ...keyed('VIPF', 'VIPs', 'flight_vip', text('VPCD', 'VIP'), [text('VFES', 'VFES')]),
    repeated: [
      {
        name: 'VIPT',
        label: 'Services',
        fields: [text('VSCD', 'Service'), text('VTQY', 'Quantity'), time('VTST', 'Started'), time('VTET', 'Ended')],
      },
    ],
  },
  {
    ...keyed('PORT', 'Doors', 'flight_door', text('POID', 'Open or closed', { choices: ['O', 'C'] }), [
      time('POTM', 'Time'),
    ]),
    removedWithout: 'POTM',
  },
  {
    ...keyed('TIPT', 'Tractor in place', 'flight_tractor', text('TRST', 'Stand'), [time('TRTM', 'Time')]),
    removedWithout: 'TRTM',
  },
  {
    ...keyed('PSHT', 'Pushes', 'flight_push', text('PUST', 'Stand'), [
      text('PSHN', 'No.', ATTRIBUTE),
      time('PSTM', 'Time'),
      text('PSID', 'Kind'),
    ]),
    removedWithout: 'PSTM',
    outlastsRecord: true,
  },
] as const;

export const VALUE_TAGS: readonly ValueTag[] = VALUES;
export const INCIDENT_TAGS: readonly IncidentTag[] = INCIDENTS;
export const LIST_TAGS: readonly BuiltInList[] = LISTS;

type Texts<Shape extends { fields: readonly Field[] }> = Partial<Record<Shape['fields'][number]['name'], string>>;

type Inner<List> = List extends { repeated: readonly [infer Group extends Repeated] }
  ? Partial<Record<Group['name'], Texts<Group>[]>>
  : unknown;

/** `Content`, with each tag and field by name. */
export type TypedContent = Partial<Record<(typeof VALUES)[number]['name'], string>> & {
  [Incident in (typeof INCIDENTS)[number] as Incident['name']]?: Texts<Incident>;
} & { [List in (typeof LISTS)[number] as List['name']]?: (Texts<List> & Inner<List>)[] };

/** In the order in which a document lists them. */
export const BUILT_IN_TAGS: readonly FlightTag[] = [...VALUE_TAGS, ...INCIDENT_TAGS, ...LIST_TAGS];

/**
 * A flight's content starts as a copy of this, and never loses a key. So its JSON always has these tags first and in
 * this order, and flights share one shape, which makes them several times quicker to copy and to compare.
 */
export const NO_CONTENT: Readonly<Content> = Object.fromEntries(BUILT_IN_TAGS.map((tag) => [tag.name, undefined]));

/** The text of a single-value tag or of an item's field. */
export function textOf(values: Content | Item | undefined, name: string): string | undefined {
  const found = values?.[name];
  return typeof found === 'string' ? found : undefined;
}

export function itemsOf(values: Content | Item | undefined, name: string): Item[] {
  const found = values?.[name];
  return Array.isArray(found) ? found : [];
}

/** An item's number or key. */
export const keyOf = ({ by }: ListTag, item: Item): string | undefined => (by === null ? undefined : textOf(item, by));

/** Sorts a list's items by number or key, keeping equals in order. Unnumbered items go last. */
export function sortItems(tag: ListTag, items: readonly Item[]): Item[] {
  const rank = (item: Item): string | number => {
    const key = keyOf(tag, item);
    return tag.shape === 'keyed' ? (key ?? '') : Number(key ?? Infinity);
  };
  return [...items].sort((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)));
}
