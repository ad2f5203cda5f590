import { readFile } from 'node:fs/promises';
import mqtt from 'mqtt';
import { expect, onTestFinished } from 'vitest';
import { MOSQUITTO } from '../../../src/sandbox/mosquitto.js';
import { program } from '../../../src/sandbox/programs.js';
import type { Recipe } from '../../../src/sandbox/recipe.js';
import { eventually } from '../../support/eventually.js';
import { test } from '../../support/fixtures.js';
import { snapshot } from '../../support/sis.js';
import { certFile, identity, keyFile, problemWith, startAltered } from '../../support/tls.js';
import { assignFromSheet, atGate } from './support.js';

/** Mosquitto on the configuration that we ship, with its paths, ports and namespace filled in. */
const shippedMosquitto = (namespace: string): Recipe => ({
  ...MOSQUITTO,

  async prepare({ folder, ports }, tools) {
    const shipped = (name: string) => readFile(`deploy/mosquitto/${name}`, 'utf8');
    const passwords = await tools.write('passwords', ['msgexchange:p@ss', 'g1:one', 'g2:two']);
    const tool = (name: string) => program(name, ['mosquitto'], 'mosquitto', tools.say);
    await tools.run({ ...(await tool('mosquitto_passwd')), args: ['-U', passwords] });

    const configuration = (await shipped('mosquitto.conf'))
      .replace(/\S+\.(crt|key)$/gm, `${folder}/identity.pem`)
      .replace(/\/etc\/mosquitto\/msgexchange|\/var\/lib\/mosquitto/g, folder)
      .replace(/listener 888(\d)/g, (_, last) => `listener ${ports[last - 3]} 127.0.0.1`);
    await tools.write('acl', [(await shipped('acl')).replaceAll('screens/', `${namespace}screens/`)]);

    return { ...(await tool('mosquitto')), args: ['-c', await tools.write('mosquitto.conf', [configuration])] };
  },
});

test('on the shipped broker configuration we connect over verified TLS, and a screen has only its own topics', async ({
  open,
  brokerUrl: _,
}) => {
  const site = await open({}, []);
  const { ports } = await startAltered(shippedMosquitto(site.settings.NAMESPACE), {});
  const url = `mqtts://msgexchange:p%40ss@localhost:${ports[1]}`;
  const good = { MQTT_URL: url, MQTT_CA_FILE: certFile, MQTT_CERT_FILE: certFile, MQTT_KEY_FILE: keyFile };
  const problem = (altered: object) => problemWith(site, 'mqtt', { ...good, ...altered });

  await eventually(async () => expect(await problem({})).toBeNull());
  expect(await problem({ MQTT_CA_FILE: '' })).toMatch(/self.signed/);
  expect(await problem({ MQTT_URL: url.replace('localhost', '127.0.0.1') })).toMatch(/does not match/);
  expect(await problem({ MQTT_CERT_FILE: '', MQTT_KEY_FILE: '' })).toMatch(/mqtt: /);
  expect(await problem({ MQTT_URL: url.replace('p%40ss', 'wrong') })).toMatch(/Not authorized/);

  Object.assign(site.settings, good, { MQTT_URL: url.replace('msgexchange:p%40ss', 'g1:one') });
  expect((await site.processes.json('doctor')).json).toContainEqual(
    expect.objectContaining({ name: 'mqtt commands', ok: false }),
  );

  Object.assign(site.settings, good);
  await site.run('start');
  await site.deliver(snapshot(atGate(1, '01'), atGate(2, '02')));
  await assignFromSheet(site, 'deviceNo,gate\ng1,01\ng2,02');

  const topic = (name: string) => `${site.settings.NAMESPACE}screens/${name}`;
  const [one, two] = await Promise.all(
    ['g1:one', 'g2:two'].map(async (login) => {
      const client = await mqtt.connectAsync(`mqtts://${login}@localhost:${ports[0]}`, {
        ca: identity.cert,
        protocolVersion: 5,
      });
      const heard: string[] = [];
      onTestFinished(() => client.endAsync(true));

      await client.on('message', (name) => heard.push(name)).subscribeAsync('#', { qos: 1 });
      return { heard, say: (name: string) => client.publishAsync(topic(name), '{"online":true}', { qos: 1 }) };
    }),
  );

  await eventually(async () => {
    await Promise.all([one.say('g1/status'), two.say('g2/status')]);
    expect([new Set(one.heard), new Set(two.heard)]).toEqual([
      new Set([topic('g1/command'), topic('_all/asOf')]),
      new Set([topic('g2/command'), topic('_all/asOf')]),
    ]);
  });
  for (const name of ['g2/status', 'g2/ack', 'g2/command', 'g1/command', '_all/asOf'])
    await expect(one.say(name)).rejects.toThrow(/Not authorized/);
});
