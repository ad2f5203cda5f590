import { program } from '../../src/sandbox/programs.js';
import type { Recipe } from '../../src/sandbox/recipe.js';

/**
 * A reverse proxy with nginx's defaults, which buffer and, as sites often have it, compress. It has the service under
 * `/fids` and `/ops/t2`, which it names in a header, and under `/unnamed`, which it does not.
 */
export const nginxBefore = (url: string): Recipe => ({
  name: 'nginx',
  stopSignal: 'SIGTERM',
  settings: ({ ports }) => ({ URL: `http://127.0.0.1:${ports[0]}` }),

  async prepare({ folder, ports }, tools) {
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
      (name) => `${name}_temp_path tmp/${name};`,
    );
    const named = ['/fids', '/ops/t2'].map(
      (path) => `location ${path}/ { proxy_pass ${url}/; proxy_set_header X-Forwarded-Prefix ${path}; }`,
    );
    const file = await tools.write('nginx.conf', [
      'daemon off; master_process off; pid pid; error_log stderr; events {}',
      `http { access_log off; gzip on; ${folders.join(' ')}`,
      `  server { listen 127.0.0.1:${ports[0]}; ${named.join(' ')} location /unnamed/ { proxy_pass ${url}/; } } }`,
    ]);
    return {
      ...(await program('nginx', ['nginx'], 'nginx', tools.say)),
      args: ['-p', folder, '-c', file, '-e', 'stderr'],
    };
  },

  check: async ({ ports }) => (await fetch(`http://127.0.0.1:${ports[0]}`)).headers.get('server') ?? '',
});
