/** OpenAPI and AsyncAPI, made from the schemas that the code itself uses. */

import type { RequestHandler } from 'express';
import { z } from 'zod';
import { cloudEventSchema, msgRecordSchema, schdRecordSchema, tagSchemasOf } from '../rules/contracts.js';
import { isRole, type Need } from '../rules/needs.js';
import { withBriefWait } from '../runtime/brief-wait.js';
import type { Services } from '../runtime/services.js';
import { PACKAGE } from '../runtime/terminal.js';
import type { TagTable } from '../sis/tag-table.js';
import type { Guard } from './callers.js';
import type { Endpoint } from './endpoint.js';
import { type ErrorCode, STATUS_OF } from './errors.js';
import { prefixFor } from './prefix.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const GUARD_ERRORS: ErrorCode[] = ['UNAUTHORIZED', 'FORBIDDEN', 'TOO_MANY_ATTEMPTS', 'BUSY', 'DATABASE_UNAVAILABLE'];

/** Converts schemas, and gathers the named ones that they share. */
class Components {
  readonly #schemas: Record<string, unknown> = {};

  constructor(private readonly target: 'draft-2020-12' | 'draft-7') {}

  convert(schema: z.ZodType, io: 'input' | 'output' = 'output'): JsonSchema {
    const converted = z.toJSONSchema(schema, {
      io,
      target: this.target,
      unrepresentable: 'any',
      override: ({ zodSchema, jsonSchema }) => {
        if (zodSchema instanceof z.ZodDate) Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
        if (jsonSchema.format) delete jsonSchema.pattern;
      },
    });
    const text = JSON.stringify(converted).replace(/"#\/(\$defs|definitions)\//g, '"#/components/schemas/');
    const { $schema, $defs, definitions, ...rest } = JSON.parse(text) as JsonSchema;

    Object.assign(this.#schemas, $defs, definitions);
    return rest;
  }

  /** Those gathered so far. The ones that hold tags are made again, from the site's own table. */
  named(tags: TagTable): Record<string, unknown> {
    const names = Object.keys(this.#schemas);
    this.convert(z.object(tagSchemasOf(tags)));

    return Object.fromEntries(names.map((name) => [name, this.#schemas[name]]));
  }
}

function responsesOf({ answer, events, errors }: Endpoint, guards: ErrorCode[], components: Components): object {
  const enveloped = (description: string, shape: z.ZodRawShape): object => ({
    description,
    content: { 'application/json': { schema: components.convert(z.object(shape)) } },
  });

  const eventSchemas = Object.entries(events ?? {}).map(([name, data]) => z.object({ event: z.literal(name), data }));
  const raw = events
    ? { schema: components.convert(z.union(eventSchemas).describe('One event. Its data is JSON.')) }
    : {};

  const success =
    typeof answer === 'string'
      ? { description: 'Success', content: { [answer]: raw } }
      : enveloped('Success', { is_success: z.literal(true), err_code: z.null(), err_msg: z.null(), body: answer });

  const codes = [...new Set([...errors, ...guards])];
  const failures = [...new Set(codes.map((code) => STATUS_OF[code]))].map((status): [number, object] => {
    const own = codes.filter((code) => STATUS_OF[code] === status);
    const shape = { is_success: z.literal(false), err_code: z.enum(own), err_msg: z.string(), body: z.null() };

    return [status, enveloped(own.join(', '), shape)];
  });
  return { 200: success, ...Object.fromEntries(failures) };
}

function operationOf(endpoint: Endpoint, security: object[], components: Components): object {
  const { summary, params, query, body, accepts } = endpoint;

  const parametersOf = (place: string, schema: z.ZodObject | undefined): object[] => {
    const { properties = {}, required = [] } = schema ? components.convert(schema, 'input') : {};
    return Object.entries(properties).map(([name, each]) => ({
      name,
      in: place,
      required: place === 'path' || required.includes(name),
      schema: each,
    }));
  };

  const raw = accepts && {
    required: true,
    content: Object.fromEntries(accepts.map((type) => [type, { schema: { type: 'string' } }])),
  };

  return {
    summary,
    security,
    parameters: [...parametersOf('path', params), ...parametersOf('query', query)],
    requestBody: raw ?? (body && { content: { 'application/json': { schema: components.convert(body, 'input') } } }),
    responses: responsesOf(endpoint, security.length > 0 ? GUARD_ERRORS : [], components),
  };
}

/** A role's endpoints are tagged `admin`, those of board rows `display`, and the other scopes' `api`. */
function tagOf(needs: Need): string {
  if (needs === 'nothing') return 'open';
  if (needs === 'rows') return 'display';

  return isRole(needs) ? 'admin' : 'api';
}

export function openApiOf(endpoints: readonly Endpoint[], guard: Guard, tags: TagTable, prefix = ''): object {
  const components = new Components('draft-2020-12');
  const paths: Record<string, object> = {};

  for (const endpoint of endpoints) {
    const { method, needs } = endpoint;
    const path = endpoint.path.replace(/:(\w+)/g, '{$1}');
    const security = needs === 'nothing' ? [] : guard.securityOf(needs);

    paths[path] = {
      ...paths[path],
      [method]: { tags: [tagOf(needs)], ...operationOf(endpoint, security, components) },
    };
  }

  return {
    openapi: '3.1.0',
    info: { title: 'msgexchange HTTP API', version: PACKAGE.version },
    servers: [{ url: prefix || '/' }],
    paths,
    components: { schemas: components.named(tags), securitySchemes: guard.securitySchemes },
  };
}

/** A topic that we send to or listen on. */
export interface Channel {
  name: string;
  operation: string;
  action: 'send' | 'receive';
  address: string;
  description: string;
  /** By name, what each variable in the address stands for. */
  parameters: Record<string, string>;
  payload: z.ZodType;
}

const KAFKA_TOPICS = [
  {
    name: 'msg',
    operation: 'sendChange',
    description: 'One record for each change, at least once and in order for each flight',
    key: 'The FLID, or "schedule"',
    payload: msgRecordSchema,
  },
  {
    name: 'schd',
    operation: 'sendFlights',
    description: 'The latest documents of the flights that changed. Removals appear only on msg.',
    key: 'Always "schd"',
    payload: schdRecordSchema,
  },
];

/** `added` are the features' channels, beside our two Kafka topics. */
export function asyncApiOf(topicPrefix: string, added: readonly Channel[], tags: TagTable): object {
  const components = new Components('draft-7');
  const channels: Record<string, object> = {};
  const operations: Record<string, object> = {};

  for (const { name, operation, description, key, payload } of KAFKA_TOPICS) {
    const bindings = { kafka: { key: { type: 'string', description: key } } };
    const record = { headers: components.convert(cloudEventSchema), payload: components.convert(payload), bindings };

    channels[name] = { address: topicPrefix + name, description, messages: { record } };
    operations[operation] = { action: 'send', channel: { $ref: `#/channels/${name}` } };
  }

  for (const { name, operation, action, address, description, parameters, payload } of added) {
    const described = Object.entries(parameters).map(([variable, text]) => [variable, { description: text }] as const);
    const messages = { [name]: { payload: components.convert(payload, 'input') } };

    channels[name] = { address, description, parameters: Object.fromEntries(described), messages };
    operations[operation] = { action, channel: { $ref: `#/channels/${name}` } };
  }

  return {
    asyncapi: '3.0.0',
    info: { title: 'msgexchange flight feed', version: PACKAGE.version },
    defaultContentType: 'application/json',
    channels,
    operations,
    components: { schemas: components.named(tags) },
  };
}

/** A description is served as it is, without the envelope, so that tools can read it. */
export function descriptionEndpoint(
  { postgres, profileCache }: Pick<Services, 'postgres' | 'profileCache'>,
  declared: Pick<Endpoint, 'path' | 'summary' | 'needs'>,
  describe: (tags: TagTable, prefix: string) => object,
): Endpoint {
  let made: { tags: TagTable; prefix: string; bytes: Buffer } | undefined;

  // While PostgreSQL is away, callers get the last profile that this process saw.
  const refreshProfile = withBriefWait(() => profileCache.present(postgres.reserve.db));

  const answer: RequestHandler = async (_request, response) => {
    await refreshProfile();
    const { tags } = profileCache.last;
    const prefix = prefixFor(response);

    if (made?.tags !== tags || made.prefix !== prefix) {
      made = { tags, prefix, bytes: Buffer.from(JSON.stringify(describe(tags, prefix))) };
    }
    response.type('json').send(made.bytes);
  };

  return { ...declared, method: 'get', answer: 'application/json', errors: [], handlers: [answer] };
}
