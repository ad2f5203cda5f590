import { existsSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import mysql from 'mysql2/promise';
import { MARIADB } from '../../src/sandbox/databases.js';
import { cached, program, run } from '../../src/sandbox/programs.js';
import type { Recipe } from '../../src/sandbox/recipe.js';

/** conda-forge builds it for amd64 alone, so other machines emulate that. */
const ORACLE_MYSQL: Recipe = {
  ...MARIADB,
  name: "Oracle's MySQL",

  async prepare(place, tools) {
    const home = await cached('mysql-8.4', 'MySQL 8.4', console.error, (folder) =>
      run(
        'micromamba',
        [
          ...'create --yes --always-copy --override-channels -c conda-forge --platform linux-64'.split(' '),
          '-r',
          join(folder, 'mamba'),
          '-p',
          join(folder, 'env'),
          'mysql-server=8.4',
          'sysroot_linux-64=2.28',
        ],
        { env: { ...process.env, CONDA_OVERRIDE_GLIBC: '2.28' } },
      ),
    );

    const [base, data] = [join(home, 'env'), join(place.folder, 'data')];
    const emulator =
      machine() === 'x86_64'
        ? []
        : [
            (await program('qemu-x86_64-static', ['qemu-user-static'], 'qemu-user-static', console.error)).path,
            '-L',
            join(base, 'x86_64-conda-linux-gnu/sysroot'),
          ];
    const [path, ...common] = [
      ...emulator,
      join(base, 'bin/mysqld'),
      '--no-defaults',
      `--basedir=${base}`,
      `--datadir=${data}`,
      '--innodb-use-native-aio=0',
    ];

    if (!existsSync(data)) await tools.run({ path, env: {}, args: [...common, '--initialize-insecure'] });
    const initFile = await tools.write('init.sql', [`ALTER USER root@localhost IDENTIFIED BY '${place.password}';`]);
    const network = ['--bind-address=127.0.0.1', `--port=${place.ports[0]}`, '--socket=./socket', '--mysqlx=OFF'];

    return { path, env: {}, args: [...common, ...network, `--init-file=${initFile}`] };
  },

  // After one full login the server remembers root, so the tests' own clients need neither TLS nor its key.
  check: async (place) => {
    const login = await mysql.createConnection({
      uri: MARIADB.settings(place).MAILBOX_URL.replace(/\/\w+$/, ''),
      allowPublicKeyRetrieval: true,
    });
    await login.end();
    return MARIADB.check(place);
  },
};

/** `npm run test:mysql` sets ORACLE_MYSQL. */
export const MAILBOX_RECIPE = process.env.ORACLE_MYSQL ? ORACLE_MYSQL : MARIADB;
