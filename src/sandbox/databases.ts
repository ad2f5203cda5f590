/** PostgreSQL, MariaDB and Redis. Commits are durable, as they are in production. */
import { existsSync } from 'node:fs';
import { readFile, realpath, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Redis } from 'ioredis';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { program } from './programs.js';
import type { Place, Recipe } from './recipe.js';

/** Only a sandbox's server has a database of this name. The simulator looks for it before it writes. */
export const SANDBOX_DATABASE = 'msgexchange_sandbox';

export function mailboxTables(): Promise<string> {
  return readFile(new URL('../../sql/sandbox-mailbox.sql', import.meta.url), 'utf8');
}

/** The data folder appears only once it is whole, so an interrupted start can be repeated. */
async function dataFolder({ folder }: Place, initialise: (draft: string) => Promise<unknown>): Promise<string> {
  const [data, draft] = [join(folder, 'data'), join(folder, 'draft')];
  if (existsSync(data)) return data;

  await rm(draft, { recursive: true, force: true });
  await initialise(draft);
  await rename(draft, data);
  return data;
}

const postgresUrl = ({ password, ports }: Place): string =>
  `postgres://postgres:${password}@127.0.0.1:${ports[0]}/postgres`;

export const POSTGRES: Recipe = {
  name: 'PostgreSQL',
  stopSignal: 'SIGINT',
  settings: (place) => ({ DATABASE_URL: postgresUrl(place) }),

  async prepare(place, tools) {
    const server = await program('postgres', ['postgresql'], 'postgresql', tools.say);
    const initdb = { ...server, path: join(dirname(await realpath(server.path)), 'initdb') };

    const data = await dataFolder(place, async (draft) => {
      const passwordFile = await tools.write('password', [place.password]);
      const options = ['-U', 'postgres', '-A', 'scram-sha-256', '-E', 'UTF8', '--locale=C', '--no-sync'];
      await tools.run({ ...initdb, args: ['-D', draft, `--pwfile=${passwordFile}`, ...options] });
    });
    return { ...server, args: ['-D', data, '-h', '127.0.0.1', '-p', String(place.ports[0]), '-k', '', '-N', '200'] };
  },

  async check(place) {
    const client = new pg.Client({ connectionString: postgresUrl(place), ssl: false, connectionTimeoutMillis: 2000 });

    try {
      await client.on('error', () => {}).connect();
      const { rows } = await client.query<{ server_version: string }>('show server_version');
      return rows[0]?.server_version.split(' ')[0] ?? '';
    } finally {
      await client.end();
    }
  },
};

const mariadbUrl = ({ password, ports }: Place): string => `mysql://root:${password}@127.0.0.1:${ports[0]}`;

export const MARIADB: Recipe = {
  name: 'MariaDB',
  settings: (place) => ({ MAILBOX_URL: `${mariadbUrl(place)}/${SANDBOX_DATABASE}` }),

  async prepare(place, tools) {
    const packages = ['mariadb-server-core', 'mariadb-client-core'];
    const server = await program('mariadbd', packages, 'mariadb-server', tools.say);
    const installer = await program('mariadb-install-db', packages, 'mariadb-server', tools.say);
    const base = dirname(dirname(await realpath(server.path)));
    const common = ['--no-defaults', `--basedir=${base}`, '--skip-name-resolve', '--innodb-log-file-size=64M'];

    const data = await dataFolder(place, (draft) =>
      tools.run({
        ...installer,
        args: [...common, `--datadir=${draft}`, '--auth-root-authentication-method=normal', '--skip-test-db'],
      }),
    );
    const passwords = ['localhost', '127.0.0.1'].map(
      (host) => `ALTER USER IF EXISTS 'root'@'${host}' IDENTIFIED BY '${place.password}';`,
    );

    // The socket's path is relative to the data folder, since an absolute one may be too long.
    const network = ['--bind-address=127.0.0.1', `--port=${place.ports[0]}`, '--socket=./socket'];
    const limits = ['--max-connections=300', '--character-set-server=utf8mb4', '--max-allowed-packet=64M'];
    const files = [`--datadir=${data}`, `--init-file=${await tools.write('init.sql', passwords)}`];

    return { ...server, args: [...common, ...files, ...network, ...limits] };
  },

  async check(place) {
    const connection = await mysql.createConnection({
      uri: mariadbUrl(place),
      multipleStatements: true,
      connectTimeout: 2000,
    });
    try {
      await connection.query(
        `CREATE DATABASE IF NOT EXISTS ${SANDBOX_DATABASE}; USE ${SANDBOX_DATABASE}; ${await mailboxTables()}`,
      );
      const [rows] = await connection.query<mysql.RowDataPacket[]>('SELECT VERSION() AS version');
      return String(rows[0]?.version).split('-')[0] ?? '';
    } finally {
      await connection.end();
    }
  },
};

const redisUrl = ({ ports }: Place): string => `redis://127.0.0.1:${ports[0]}`;

export const REDIS: Recipe = {
  name: 'Redis',
  settings: (place) => ({ REDIS_URL: redisUrl(place) }),

  async prepare({ folder, ports }, { say }) {
    const server = await program('redis-server', ['redis-server', 'redis-tools'], 'redis-server', say);

    // One distant save point: Redis then keeps its data across a stop, and does not fork under load.
    const storage = ['--dir', folder, '--save', '86400', '1', '--maxmemory-policy', 'noeviction'];

    return { ...server, args: ['--bind', '127.0.0.1', '--port', String(ports[0]), ...storage] };
  },

  async check(place) {
    const client = new Redis(redisUrl(place), { retryStrategy: () => null, commandTimeout: 2000 });
    client.on('error', () => {});

    try {
      return /redis_version:(\S+)/.exec(await client.info('server'))?.[1] ?? '';
    } finally {
      client.disconnect();
    }
  },
};
