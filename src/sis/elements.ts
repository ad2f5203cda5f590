/** The second pass: the parts of a well-formed message become small trees. All use of fast-xml-parser is here. */
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { EntityDecoder } from '@nodable/entities';
import { XMLParser } from 'fast-xml-parser';
import { excerpt, verbatim, words } from '../texts/words.js';
import { Invalid, invalidValue } from './invalid.js';
import { withoutPrefix, type XmlPart } from './outline.js';

const MAX_RECORD_KIB = 256;
const SLICE_LENGTH = 64 * 1024;

/** Names have no namespace prefix, and all text is trimmed. */
export interface Element {
  name: string;
  attributes: [name: string, value: string][];
  children: Element[];
  text: string;
}

interface ParsedNode {
  [name: string]: ParsedNode[] | Record<string, string> | string | undefined;
  ':@'?: Record<string, string>;
  '#text'?: string;
}

const RESERVED_NAMES: ReadonlySet<string> = new Set([...Object.getOwnPropertyNames(Object.prototype), 'prototype']);

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  parseTagValue: false,
  trimValues: false,
  // The parser refuses or renames tags such as `constructor`. A prefix, which we drop later, makes them ordinary.
  transformTagName: (name) => (RESERVED_NAMES.has(name) ? `x:${name}` : name),
  jPath: false,
  entityDecoder: new EntityDecoder({ numericAllowed: true }),
});

function attributesOf(parsed: Record<string, string>): Element['attributes'] {
  return Object.entries(parsed)
    .filter(([marked]) => !/^@(xmlns$|xmlns:|xsi:|xml:)/.test(marked))
    .map(([marked, value]) => [withoutPrefix(marked.slice(1)), value.trim()]);
}

function toElement(name: string, nodes: ParsedNode[], attributes: Record<string, string> | undefined): Element {
  const children: Element[] = [];
  let text = '';

  for (const node of nodes) {
    for (const key in node) {
      if (key === '#text') text += node[key];
      else if (key !== ':@') children.push(toElement(key, node[key] as ParsedNode[], node[':@']));
    }
  }

  return {
    name: withoutPrefix(name),
    attributes: attributes ? attributesOf(attributes) : [],
    children,
    text: text.trim(),
  };
}

/** The parser takes a quote inside a processing instruction for the start of a value. */
function withoutInstructions(xml: string): string {
  return xml.includes('<?') ? xml.replace(/(<!\[CDATA\[.*?]]>|<!--.*?-->)|<\?.*?\?>/gs, '$1') : xml;
}

function parse(xml: string): Element[] {
  try {
    return toElement('', parser.parse(withoutInstructions(xml)) as ParsedNode[], undefined).children;
  } catch (error) {
    throw new Invalid('MALFORMED_XML', verbatim(excerpt(String(error), 200)));
  }
}

/** Hands over each part's tree, a slice at a time, so that a large message neither blocks the process nor fills it. */
export async function forEachElement(
  parts: readonly XmlPart[],
  visit: (element: Element, part: XmlPart) => void,
): Promise<void> {
  let slice: XmlPart[] = [];
  let xml = '';

  const flush = (): void => {
    const elements = parse(xml);
    if (elements.length !== slice.length) throw new Invalid('MALFORMED_XML', words('the records cannot be told apart'));
    elements.forEach((element, index) => visit(element, slice[index] as XmlPart));
    slice = [];
    xml = '';
  };

  for (const part of parts) {
    if (Buffer.byteLength(part.xml) > MAX_RECORD_KIB * 1024) {
      throw new Invalid('TOO_LARGE', words('one {0} is larger than {1} KiB', excerpt(part.name), MAX_RECORD_KIB));
    }
    if (xml.length >= SLICE_LENGTH) {
      flush();
      await yieldToOthers();
    }
    slice.push(part);
    xml += part.xml;
  }
  flush();
}

export function isEmpty({ text, children, attributes }: Element): boolean {
  return text === '' && children.length === 0 && attributes.every(([, value]) => value === '');
}

export function childrenNamed(parent: Element, name: string): Element[] {
  return parent.children.filter((child) => child.name === name);
}

/** The one text that these elements agree on. Undefined when there is no element. */
export function soleText(elements: readonly Element[], path: string): string | undefined {
  const [first] = elements;
  const other = elements.find((element) => element.text !== first?.text);

  if (first && other) {
    throw invalidValue('{0} comes twice, as "{1}" and "{2}"', path, excerpt(first.text), excerpt(other.text));
  }
  return first?.text;
}
