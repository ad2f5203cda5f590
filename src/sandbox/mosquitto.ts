import mqtt from 'mqtt';
import { program } from './programs.js';
import type { Place, Recipe } from './recipe.js';

const urlOf = ({ ports }: Place): string => `mqtt://127.0.0.1:${ports[0]}`;

/** Open to anyone on loopback. `deploy/mosquitto` has a configuration for a real site. */
export const MOSQUITTO: Recipe = {
  name: 'Mosquitto',
  settings: (place) => ({ MQTT_URL: urlOf(place) }),

  async prepare({ folder, ports }, tools) {
    const server = await program('mosquitto', ['mosquitto'], 'mosquitto', tools.say);
    const file = await tools.write('mosquitto.conf', [
      `listener ${ports[0]} 127.0.0.1`,
      'allow_anonymous true',
      'persistence true',
      `persistence_location ${folder}/`,
      'set_tcp_nodelay true',
      'max_queued_messages 20000',
      'connection_messages false',
    ]);
    return { ...server, args: ['-c', file] };
  },

  async check(place) {
    await (await mqtt.connectAsync(urlOf(place), { reconnectPeriod: 0, connectTimeout: 2000 }, false)).endAsync();
    return '';
  },
};
