/** Finds what a script or a style sheet uses and a version of Chromium lacks. */
import type { Identifier } from '@mdn/browser-compat-data';
import { type AnyNode, type MemberExpression, parse as parseScript } from 'acorn';
import { ancestor as walkScript } from 'acorn-walk';
import { type CssNode, parse as parseStyles, walk as walkStyles } from 'css-tree';
import { builtInsOf, lacks, MDN, partsOf } from './chromium-features.js';

/** Globals that are the one instance of a class. */
const OWNERS: Record<string, string> = {
  window: 'globalThis',
  self: 'globalThis',
  document: 'Document',
  navigator: 'Navigator',
  crypto: 'Crypto',
};

const memberName = (node: AnyNode): string =>
  node.type === 'MemberExpression' && !node.computed && node.property.type === 'Identifier' ? node.property.name : '';

/** `Array` for `Array.from`, and `Iterator` for `map.keys().find`. Empty where only a type checker could tell. */
function ownerOf({ object }: MemberExpression): string {
  if (object.type === 'Identifier') return OWNERS[object.name] ?? object.name;
  if (object.type !== 'CallExpression' || object.callee.type !== 'MemberExpression') return '';

  const makesIterator = ['keys', 'values', 'entries', 'matchAll'].includes(memberName(object.callee));
  return makesIterator && ownerOf(object.callee) !== 'Object' ? 'Iterator' : '';
}

function isTested(node: AnyNode, parent: AnyNode): boolean {
  if (parent.type === 'LogicalExpression') return parent.operator === '&&';
  if (parent.type === 'UnaryExpression') return parent.operator === 'typeof';

  return 'test' in parent && parent.test === node;
}

/**
 * Makes the check for one module's code. A bundle has no types, so a call on an unknown object counts if no built-in
 * of that version has a method of that name, unless the module defines one itself, or first looks whether it is there.
 */
export function scriptCheckFor(version: number): (code: string) => string[] {
  const builtIns = builtInsOf(version);
  const lacking = builtIns.filter(({ isLacking }) => isLacking);
  const lackingPaths = new Set(lacking.map(({ owner, name }) => `${owner}.${name}`));

  const lackingNames = new Set(lacking.map(({ name }) => name));
  for (const { name, isLacking } of builtIns) if (!isLacking) lackingNames.delete(name);

  return (code) => {
    const paths = new Set<string>();
    const calls = new Set<string>();
    const excused = new Set<unknown>();

    const define = ({ key, value }: { key: AnyNode; value?: AnyNode | null }): void => {
      if (key.type === 'Identifier' && value?.type.endsWith('FunctionExpression')) excused.add(key.name);
    };

    walkScript(parseScript(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
      Identifier: ({ name }) => paths.add(`globalThis.${name}`),
      MethodDefinition: define,
      PropertyDefinition: define,
      Property: define,
      BinaryExpression({ operator, left }) {
        if (operator === 'in' && left.type === 'Literal') excused.add(left.value);
      },
      MemberExpression(node, _state, ancestors) {
        const parent = ancestors.at(-2) as AnyNode;
        const isCalled = parent.type === 'CallExpression' && parent.callee === node;
        const path = `${ownerOf(node)}.${memberName(node)}`;

        if (lackingPaths.has(path)) paths.add(path);
        else if (isCalled) calls.add(memberName(node));
        else if (isTested(node, parent)) excused.add(memberName(node));
      },
    });

    return [
      ...[...paths].filter((path) => lackingPaths.has(path)).map((path) => path.replace('globalThis.', '')),
      ...[...calls].filter((name) => lackingNames.has(name) && !excused.has(name)).map((name) => `.${name}()`),
    ];
  };
}

/** MDN files these units in groups, and the others by their own names. */
const UNIT_GROUPS: [RegExp, string][] = [
  [/^dv/, 'viewport_percentage_units_dynamic'],
  [/^lv/, 'viewport_percentage_units_large'],
  [/^sv/, 'viewport_percentage_units_small'],
  [/^cq/, 'container_query_length_units'],
];

/** A function stands among the types, or within the type that it gives, as `color-mix` does within `color`. */
function functionNamed(name: string): Identifier | undefined {
  const { types } = MDN.css;

  return types?.[name] ?? partsOf(types).find(([, type]) => name in type)?.[1][name];
}

/** What a node is called in a report, and MDN's entry for it. */
function featureOf(node: CssNode, property = ''): [string, Identifier | undefined] | undefined {
  const { properties, selectors, types, 'at-rules': atRules } = MDN.css;

  switch (node.type) {
    case 'Atrule':
      return [`@${node.name}`, atRules?.[node.name]];
    case 'Feature':
      return [`@media (${node.name})`, atRules?.media?.[node.name]];
    case 'PseudoClassSelector':
    case 'PseudoElementSelector':
      return [`:${node.name}`, selectors?.[node.name]];
    case 'Declaration':
      return [node.property, properties?.[node.property]];
    case 'Identifier':
      return [`${property}: ${node.name}`, properties?.[property]?.[node.name]];
    case 'Function':
      return [`${node.name}()`, functionNamed(node.name)];
    case 'Dimension':
      return [node.unit, types?.length?.[UNIT_GROUPS.find(([units]) => units.test(node.unit))?.[1] ?? node.unit]];
    default:
      return undefined;
  }
}

/** What stands within `@supports` is left out, as an older browser passes over it. */
export function tooNewInStyles(code: string, version: number): string[] {
  const found = new Set<string>();

  walkStyles(parseStyles(code, { parseCustomProperty: true }), function (node) {
    if (node.type === 'Atrule' && node.name === 'supports') return walkStyles.skip;

    const [name = '', feature] = featureOf(node, this.declaration?.property) ?? [];
    if (lacks(version, feature)) found.add(name);
    return undefined;
  });
  return [...found];
}
