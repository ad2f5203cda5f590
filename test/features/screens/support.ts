import { expect, onTestFinished } from 'vitest';
import { ScreenClient } from '../../../src/features/screens/screen-client.js';
import {
  type ScreenCommand,
  type ScreenOptions,
  SimulatedScreen,
} from '../../../src/features/screens/simulated-screen.js';
import { eventually } from '../../support/eventually.js';
import { gate, hoursAgo, record } from '../../support/sis.js';
import type { Site } from '../../support/site.js';

export const atGate = (flid: number, code: string) => record(flid, { SODT: hoursAgo(-1 - flid / 60) }, gate(code));

export const assignFromSheet = (site: Site, csv: string) => site.web.postCsv('/admin/api/screens/assignments', csv);

/** A screen that is on, and that repeats its status until the service has heard it. */
export async function screenOf(site: Site, deviceNo: string, options: Partial<ScreenOptions> = {}) {
  const heard: ScreenCommand[] = [];
  const { MQTT_URL: url, NAMESPACE: namespace } = site.settings;
  const screen = new SimulatedScreen({ url, namespace, deviceNo, onCommand: (each) => heard.push(each), ...options });
  onTestFinished(() => screen.powerOff());

  const path = `/admin/api/screens/${deviceNo}`;
  const page = async () => (await site.web.http(path)).body;
  const is = (expected: object) => eventually(async () => expect(await page()).toMatchObject(expected));

  screen.powerOn();
  await eventually(async () => {
    if (!(await page())?.isOnline) screen.say('status', { online: true });
    expect(await page()).toMatchObject({ isOnline: true });
  });

  return Object.assign(screen, {
    heard,
    path,
    is,
    assign: async (view: object, group?: string) =>
      expect((await site.web.post(path, { view, group }, 'PUT')).status).toBe(200),
    commands: async (): Promise<any[]> => (await site.web.http(`${path}/commands`)).body,
    shows: (...flids: number[]) =>
      eventually(() => expect(screen.flights?.map(({ flid }) => Number(flid))).toEqual(flids)),
  });
}

/** The board page's own client, without the page. */
export function browserOf(site: Site, deviceNo: string, options = {}) {
  const client = new ScreenClient({ url: site.web.url, deviceNo, onChange: (each) => each.drawing()(), ...options });
  onTestFinished(() => client.stop());

  return Object.assign(client, {
    shows: (...flids: number[]) =>
      eventually(() => expect(client.show?.flights.map(({ flid }) => Number(flid))).toEqual(flids)),
  });
}

export const screenIs = (site: Site, deviceNo: string, expected: object) =>
  eventually(async () => expect((await site.web.http(`/admin/api/screens/${deviceNo}`)).body).toMatchObject(expected));
