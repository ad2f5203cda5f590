/** Holds what a site answers and sends against its own OpenAPI and AsyncAPI descriptions. */
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import specs from '@asyncapi/specs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import { adft, EVERY_TAG, fdel, flop, hoursAgo, record, refdata, snapshot } from './sis.js';
import type { Site } from './site.js';

/** Messages that leave something of every kind to describe. */
export const STORY = [
  snapshot(record(1, {}, EVERY_TAG), record(2, { MAID: 1 }), record(3)),
  adft(4, { ACTT: hoursAgo(2) }),
  flop(1, '<CNCL/><DELY CODE="AT"/><NEW>1</NEW>'),
  fdel(3),
  flop(1, { PAXC: 'x' }),
  refdata('AIRL/DNLD', [{ ITOP: 'CA', ONAM: 'Air China' }]),
];

/**
 * On a busy machine, compiling a schema can block this process for so long that the service closes an idle connection.
 * A whole turn of the event loop lets `fetch` notice that before it would use the connection again.
 */
async function ask(site: Site, path: string, init?: RequestInit) {
  await sleep(0);
  await setImmediate();

  return site.web.http(path, init);
}

/** `complaints` gives what a schema finds wrong with a value. */
function describedBy(ajv: Ajv, description: any) {
  addFormats(ajv);

  const complaints = (schema: object, value: unknown) =>
    ajv.validate({ ...schema, components: description.components }, value) ? [] : ajv.errors;
  return { description, complaints };
}

export async function openApiOf(site: Site) {
  const description = (await ask(site, '/openapi.json')).json;
  expect(await new Validator().validate(structuredClone(description))).toEqual({ valid: true });

  return describedBy(new Ajv2020({ strict: false }), description);
}

export async function asyncApiOf(site: Site) {
  const description = (await ask(site, '/asyncapi.json')).json;
  const meta = new Ajv({ strict: false, validateFormats: false, validateSchema: false, meta: false });
  expect(meta.validate(specs.schemas['3.0.0'], description) || meta.errors).toBe(true);

  return describedBy(new Ajv({ strict: false }), description);
}

interface Calls {
  /** Which paths to call, as the description writes them. */
  isWanted: (path: string) => boolean;
  /** Parts of paths, and what a good call has in their place. */
  examples: Record<string, string>;
  /** By path. */
  bodies: Record<string, string>;
  /** Runs after each call, so that the next one finds the site as it needs it. */
  afterCall: (method: string) => Promise<unknown>;
}

/** Makes one good call and one bad call of each endpoint. Each answer must be as described. */
export async function expectAnswersAsDescribed(site: Site, { isWanted, examples, bodies, afterCall }: Calls) {
  const { description, complaints } = await openApiOf(site);
  const statuses: Record<string, number[]> = {};

  for (const template of Object.keys(description.paths).filter(isWanted)) {
    const good = Object.entries(examples).reduce((path, [from, to]) => path.replace(from, to), template);
    const bad = `${template.replace(/\{\w+\}/, '77')}?limit=0`;

    for (const [method, { responses }] of Object.entries<any>(description.paths[template])) {
      const hasBody = method === 'post' || method === 'put';

      for (const [path, body] of [
        [good, bodies[template]],
        [bad, '<'],
      ]) {
        const answer = await ask(site, path, { method, ...(hasBody && { body }) });
        const type = answer.headers.get('content-type')!.split(';')[0];
        const { schema = {} } = responses[answer.status].content[type];

        expect(complaints(schema, answer.json), path).toEqual([]);
        (statuses[template] ??= []).push(answer.status);
        await afterCall(method);
      }
    }
  }

  expect(Object.entries(statuses).filter(([, [first]]) => first !== 200)).toEqual([]);
  expect(new Set(Object.values(statuses).flat())).toEqual(new Set([200, 400, 404]));
}
