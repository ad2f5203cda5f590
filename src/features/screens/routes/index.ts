import type { z } from 'zod';
import type { Routes } from '../../../http/app.js';
import type { Channel } from '../../../http/descriptions.js';
import type { ScreenServices } from '../index.js';
import { REPORT_SCHEMAS } from '../rules/reports.js';
import { commandPayloadSchema } from '../rules/screen.js';
import { screenActionEndpoints } from './actions.js';
import { screenEndpoints } from './screens.js';

function channelsOf(namespace: string): Channel[] {
  const channel = (name: string, payload: z.ZodType): Omit<Channel, 'operation' | 'action'> => ({
    name,
    address: `${namespace}screens/{deviceNo}/${name}`,
    description: 'MQTT, with QoS 1, and never retained',
    parameters: { deviceNo: "The screen's own name" },
    payload,
  });
  const reports = Object.entries(REPORT_SCHEMAS).map(
    ([kind, schema]): Channel => ({ ...channel(kind, schema), operation: `receive_${kind}`, action: 'receive' }),
  );

  return [{ ...channel('command', commandPayloadSchema), operation: 'sendCommand', action: 'send' }, ...reports];
}

export function screenRoutes(services: ScreenServices): Routes {
  return {
    admin: [...screenActionEndpoints(services), ...screenEndpoints(services)],
    channels: channelsOf(services.settings.NAMESPACE),
  };
}
