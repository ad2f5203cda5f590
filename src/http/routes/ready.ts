import { z } from 'zod';
import { type Endpoint, json } from '../endpoint.js';

export function healthEndpoints(refreshFlights: () => Promise<void>): Endpoint[] {
  return [
    json({
      method: 'get',
      path: '/health',
      summary: 'Whether the process is alive',
      answer: z.literal('alive'),
      errors: [],
      handle: () => Promise.resolve('alive' as const),
    }),
    json({
      method: 'get',
      path: '/ready',
      summary: 'Whether /all/flights can be served',
      answer: z.literal('ready'),
      errors: ['PROJECTION_UNAVAILABLE'],
      async handle() {
        await refreshFlights();
        return 'ready' as const;
      },
    }),
  ];
}
