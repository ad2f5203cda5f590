/** Elasticsearch from its Maven artifact, and OpenSearch from conda-forge where that cannot be had. */
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LEAN_JVM, LOG_TO_CONSOLE } from './brokers.js';
import { cached, java, maven, run } from './programs.js';
import type { Place, Recipe, Tools } from './recipe.js';

const ELASTICSEARCH_VERSION = '8.19.2';
const OPENSEARCH_VERSION = '2.19.1';

const urlOf = ({ ports }: Place): string => `http://127.0.0.1:${ports[0]}`;

async function configure({ folder, ports }: Place, tools: Tools, file: string, more: string[]): Promise<string> {
  await tools.write('config/log4j2.properties', LOG_TO_CONSOLE);
  await tools.write('config/jvm.options', [...LEAN_JVM, '-XX:-AlwaysPreTouch', `-Djava.io.tmpdir=${folder}/tmp`]);
  await tools.write(`config/${file}`, [
    'discovery.type: single-node',
    'network.host: 127.0.0.1',
    `http.port: ${ports[0]}`,
    `transport.port: ${ports[1]}`,
    `path.data: ${JSON.stringify(join(folder, 'data'))}`,
    `path.logs: ${JSON.stringify(join(folder, 'logs'))}`,
    'cluster.routing.allocation.disk.threshold_enabled: false',
    ...more,
  ]);
  await tools.write('logs/keep', []);

  return join(folder, 'config');
}

async function awaitHealth(place: Place): Promise<void> {
  const url = `${urlOf(place)}/_cluster/health?wait_for_status=yellow&timeout=1s`;
  const response = await fetch(url, { signal: AbortSignal.timeout(3000) });

  await response.text();
  if (!response.ok) throw new Error(`its health check answered ${response.status}`);
}

export const ELASTICSEARCH: Recipe = {
  name: 'Elasticsearch',
  settings: (place) => ({ ELASTICSEARCH_URL: urlOf(place) }),

  async prepare(place, tools) {
    const { home } = await java();
    const name = `elasticsearch-${ELASTICSEARCH_VERSION}`;
    const artifact = `org.elasticsearch.distribution.integ-test-zip:elasticsearch:${ELASTICSEARCH_VERSION}:zip`;
    const unpacked = await cached(name, `Elasticsearch ${ELASTICSEARCH_VERSION}`, tools.say, (folder) =>
      maven(folder, [], 'unpack', `artifact=${artifact}`, 'outputDirectory=.'),
    );

    const config = await configure(place, tools, 'elasticsearch.yml', ['xpack.security.enabled: false']);
    const env = { ES_JAVA_HOME: home, ES_PATH_CONF: config, ES_TMPDIR: join(place.folder, 'tmp') };

    return { path: join(unpacked, name, 'bin/elasticsearch'), args: [], env };
  },

  check: (place) => awaitHealth(place).then(() => ELASTICSEARCH_VERSION),
};

/** The package is the same for every processor, but only linux-64 can resolve it. */
async function fetchOpenSearch(folder: string): Promise<void> {
  const options = '--yes --no-deps --always-copy --override-channels -c conda-forge --platform linux-64'.split(' ');
  const places = ['-r', join(folder, 'mamba'), '-p', join(folder, 'env')];

  await run('micromamba', ['create', ...options, ...places, `opensearch=${OPENSEARCH_VERSION}`]);
  await mkdir(join(folder, 'env/libexec/opensearch/plugins'), { recursive: true });
}

export const OPENSEARCH: Recipe = {
  name: 'OpenSearch',
  caveat: 'It stands in for Elasticsearch.',
  settings: (place) => ({ ELASTICSEARCH_URL: urlOf(place), ELASTICSEARCH_FLAVOUR: 'opensearch' }),

  async prepare(place, tools) {
    const { home } = await java();
    const name = `opensearch-${OPENSEARCH_VERSION}`;
    const prefix = await cached(name, `OpenSearch ${OPENSEARCH_VERSION}`, tools.say, fetchOpenSearch);

    const config = await configure(place, tools, 'opensearch.yml', []);
    const env = { OPENSEARCH_JAVA_HOME: home, OPENSEARCH_PATH_CONF: config, OPENSEARCH_TMPDIR: `${place.folder}/tmp` };

    return { path: join(prefix, 'env/libexec/opensearch/bin/opensearch'), args: [], env };
  },

  check: (place) => awaitHealth(place).then(() => OPENSEARCH_VERSION),
};
