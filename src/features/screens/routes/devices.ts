/** The protocol over HTTP. Each path is named like its MQTT topic. */
import express, { type Request, type RequestHandler } from 'express';
import { z } from 'zod';
import type { Routes } from '../../../http/app.js';
import { checked, type Endpoint } from '../../../http/endpoint.js';
import { succeed } from '../../../http/errors.js';
import { refuseInShadow } from '../../../rules/refusal.js';
import { heartbeatSchema } from '../../displays/rules/row.js';
import { shortText } from '../../displays/rules/view.js';
import type { ScreenServices } from '../index.js';
import {
  commandPayloadSchema,
  MAX_REPORT_BYTES,
  REPORT_KINDS,
  REPORT_SCHEMAS,
  type ReportKind,
} from '../rules/protocol.js';
import { RelayClient } from '../stores/relay.js';
import { screenParams } from './actions.js';
import { ScreenConnections } from './connections.js';

const streamQuerySchema = z.object({ session: shortText.describe('New for each connection, as in its status') });

const readReport: RequestHandler = express.json({ type: () => true, limit: MAX_REPORT_BYTES, strict: false });

export function deviceRoutes(services: ScreenServices): Routes {
  const relay = new RelayClient(services);
  const connections = new ScreenConnections(services, relay);

  const deviceNoOf = (request: Request): string => {
    refuseInShadow(services.settings);
    return checked(screenParams, request.params).deviceNo;
  };

  const streamCommands: RequestHandler = (request, response) =>
    connections.open(deviceNoOf(request), checked(streamQuerySchema, request.query).session, response);

  const takeReport =
    (kind: ReportKind): RequestHandler =>
    async (request, response) => {
      const deviceNo = deviceNoOf(request);
      const payload: unknown = request.body ?? null;

      checked(REPORT_SCHEMAS[kind], payload);
      await relay.report(deviceNo, kind, payload);
      succeed(response, null);
    };

  const errors = ['BAD_REQUEST', 'SHADOW', 'PROJECTION_UNAVAILABLE'] as const;

  const reports = REPORT_KINDS.map(
    (kind): Endpoint => ({
      method: 'post',
      needs: 'rows',
      path: `/screens/:deviceNo/${kind}`,
      summary: `A screen's ${kind}`,
      params: screenParams,
      body: REPORT_SCHEMAS[kind],
      answer: z.null(),
      errors: [...errors, 'TOO_LARGE'],
      handlers: [readReport, takeReport(kind)],
    }),
  );

  const commands: Endpoint = {
    method: 'get',
    needs: 'rows',
    path: '/screens/:deviceNo/command',
    summary: "A screen's commands. The end of the stream is its last will.",
    params: screenParams,
    query: streamQuerySchema,
    answer: 'text/event-stream',
    events: { command: commandPayloadSchema, heartbeat: heartbeatSchema },
    errors,
    handlers: [streamCommands],
  };

  return { endpoints: [commands, ...reports], stop: () => connections.stop() };
}
