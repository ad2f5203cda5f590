import { MOSQUITTO } from '../../../src/sandbox/mosquitto.js';
import { TcpProxy } from '../../support/proxy.js';
import { OwnServer } from '../../support/server.js';

/** One Mosquitto, which has no cluster. Screens reach it directly, and the product through a link. */
export class MqttBroker {
  server!: OwnServer;
  link!: TcpProxy;

  async start(own: (server: OwnServer) => OwnServer) {
    this.server = await own(await OwnServer.of(MOSQUITTO)).start();
    this.link = await TcpProxy.before(this.url);
  }

  get url() {
    return this.server.settings().MQTT_URL;
  }
}
