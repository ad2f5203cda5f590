/** Real servers, set up as Heroku's add-ons are. Each gives the variables that its add-on would set. */
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { onTestFinished } from 'vitest';
import { KAFKA } from '../../src/sandbox/brokers.js';
import { REDIS } from '../../src/sandbox/databases.js';
import { run } from '../../src/sandbox/programs.js';
import type { StartServer } from '../support/fixtures.js';
import { OwnServer } from '../support/server.js';
import { freePort, type Site } from '../support/site.js';
import { behindTls } from '../support/tls.js';

export const KAFKA_PREFIX = 'gila-40721.';

/** The site's empty database, under an owner who is no superuser. */
export async function postgresAddOn(site: Site, connections: number) {
  await site.db.query(`
    create role ${site.name} login password 'p' connection limit ${connections};
    alter database ${site.name} owner to ${site.name}`);

  return { DATABASE_URL: await behindTls(site.settings.DATABASE_URL.replace(/\/\/.*@/, `//${site.name}:p@`)) };
}

export async function redisAddOn(startServer: StartServer, connections: number) {
  const server = await startServer(REDIS, { args: ['--maxclients', String(connections)] });
  const { REDIS_URL } = server.settings();

  return { plainUrl: REDIS_URL, variables: { REDIS_URL: (await behindTls(REDIS_URL)).replace('redis:', 'rediss:') } };
}

/** An authority, and the certificates that it has signed for a broker of another name and for us. */
async function makeCertificates() {
  const cwd = await mkdtemp(join(tmpdir(), 'msgexchange-authority-'));
  onTestFinished(() => rm(cwd, { recursive: true }));

  const make = async (name: string, signing = '') => {
    const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    await run('openssl', `${request}${signing}`.split(' '), { cwd });

    const [cert, key] = await Promise.all(['pem', 'key'].map((end) => readFile(join(cwd, `${name}.${end}`), 'utf8')));
    return { cert, key };
  };
  const signed = ' -CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE';

  return { authority: await make('authority'), broker: await make('broker', signed), ours: await make('ours', signed) };
}

/** We may use the topics under our prefix, and create none. Heroku's own tools use the listener without TLS. */
export async function kafkaAddOn() {
  const [{ authority, broker, ours }, server, port] = [
    await makeCertificates(),
    await OwnServer.of(KAFKA),
    await freePort(),
  ];
  onTestFinished(() => server.destroy());

  await server.daemon.write('broker.pem', [broker.key, broker.cert]);
  await server.daemon.write('authority.pem', [authority.cert]);
  server.alterations.lines = (lines) => [
    ...lines.map((line) => (/^(advertised\.)?listeners=/.test(line) ? `${line},SSL://127.0.0.1:${port}` : line)),
    'listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL',
    'ssl.client.auth=required',
    'ssl.keystore.type=PEM',
    'ssl.keystore.location=broker.pem',
    'ssl.truststore.type=PEM',
    'ssl.truststore.location=authority.pem',
    'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users=User:ANONYMOUS',
    'auto.create.topics.enable=false',
  ];
  await server.start();

  const admin = new kafkajs.Kafka({ brokers: [server.settings().KAFKA_BROKERS], logLevel: 0 }).admin();
  onTestFinished(() => admin.disconnect());

  const { AclResourceTypes, AclOperationTypes, AclPermissionTypes, ResourcePatternTypes } = kafkajs;
  await admin.createAcls({
    acl: [AclOperationTypes.WRITE, AclOperationTypes.READ].map((operation) => ({
      resourceType: AclResourceTypes.TOPIC,
      resourceName: KAFKA_PREFIX,
      resourcePatternType: ResourcePatternTypes.PREFIXED,
      principal: 'User:CN=ours',
      host: '*',
      operation,
      permissionType: AclPermissionTypes.ALLOW,
    })),
  });

  const variables = {
    KAFKA_URL: `kafka+ssl://127.0.0.1:${port},kafka+ssl://localhost:${port}`,
    KAFKA_TRUSTED_CERT: authority.cert,
    KAFKA_CLIENT_CERT: ours.cert,
    KAFKA_CLIENT_CERT_KEY: ours.key,
    KAFKA_PREFIX,
  };
  return { admin, variables };
}
