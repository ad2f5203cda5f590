/** Typed values → XML text: our requests, and everything the simulated AODB says. */
import XMLBuilder from 'fast-xml-builder';
import type { Tags } from './instructions.js';
import { stepOf, type TagTable } from './tag-table.js';
import type { Content, Item, ItemShape } from './tags.js';

/** Keys are tags; `@NAME` is an attribute and `#text` the text beside it; an array repeats its tag. */
export interface XmlNode {
  [name: string]: string | number | XmlNode | (string | XmlNode)[] | undefined;
}

interface Heading {
  sender: string;
  seqn: number;
  /** Airport time, as `2027-01-14T06:15:02`. */
  local: string;
  type: string;
  subtype: string;
}

export const OWN_SENDER = 'OSH5';

const builder = new XMLBuilder({
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  suppressEmptyNode: true,
  suppressBooleanAttributes: false,
});

export function writeMessage({ sender, seqn, local, type, subtype }: Heading, body: XmlNode): string {
  const MSG = {
    '@xmlns:xsi': 'http://www.w3.org/2001/XMLSchema-instance',
    '@xsi:noNamespaceSchemaLocation': 'unisysaodbsis.xsd',
    META: {
      SNDR: sender,
      SEQN: String(seqn).padStart(6, '0'),
      DTTM: local.replace(/\D/g, ''),
      TYPE: type,
      STYP: subtype,
    },
    ...body,
  };
  return `<?xml version="1.0" encoding="UTF-8"?>\n${builder.build({ MSG })}`;
}

export interface OutboundRequest {
  xml: string;
  routingId: string;
}

export const routingIdOf = (type: 'RQFD' | 'RQRD'): string => OWN_SENDER + type;

export function writeRequest(type: 'RQFD' | 'RQRD', subtype: string, seqn: number, local: string): OutboundRequest {
  const body = type === 'RQFD' ? { RQFD: '' } : { RQRD: { RTYP: subtype } };

  return { xml: writeMessage({ sender: OWN_SENDER, seqn, local, type, subtype }, body), routingId: routingIdOf(type) };
}

export function seqnIn(request: string | null): number | undefined {
  return Number(/<SEQN>\s*(\d+)/.exec(request ?? '')?.[1]) || undefined;
}

/** Our own requests for the schedule have no range of dates, and the legacy system's have one. */
export const hasDateRange = (request: string | null): boolean => /<STD[BE]>\s*[^<\s]/.test(request ?? '');

function itemNode({ fields, repeated = [] }: ItemShape, item: Item): XmlNode {
  const node: XmlNode = {};

  for (const [name, value] of Object.entries(item)) {
    const field = fields.find((each) => each.name === name);
    const group = repeated.find((each) => each.name === name);

    if (group && Array.isArray(value)) node[name] = value.map((inner) => itemNode(group, inner));
    else if (field) node[field.place === 'text' ? '#text' : stepOf(field)] = value;
  }
  return node;
}

/** The inside of a `FLTR` or a `FLOP`. */
export function flightNode(tags: Tags | Content, table: TagTable): XmlNode {
  const node: XmlNode = {};

  for (const [name, value] of Object.entries(tags)) {
    const tag = table.get(name);

    if (value === null || typeof value === 'string') node[tag?.shape === 'value' ? stepOf(tag) : name] = value ?? '';
    else if (value && tag && tag.shape !== 'value') node[name] = [value].flat().map((item) => itemNode(tag, item));
  }
  return node;
}
