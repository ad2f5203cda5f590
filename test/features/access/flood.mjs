// node flood.mjs <port> floods a site with sign-ins until it is killed, and prints each status the first time it comes.
import { connect } from 'node:net';
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

// A real flood comes from other machines, so its own work must not count as the site's delay.
setPriority(19);

const port = Number(process.argv[2]);
const statuses = new Set();
let tries = 0;

const head = (bytes) => `POST /admin/api/session HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${bytes}\r\n\r\n`;
const BODY = '{"name":"a","password":"b"}';

function sendUntilClosed(bytes) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  socket.resume().write(bytes);

  return new Promise((resolve) => socket.on('close', resolve));
}

const neverFinish = () => sendUntilClosed(head(4000) + ' '.repeat(3990));

const MANY_TRIES = Buffer.from((head(BODY.length) + BODY).repeat(500));

async function neverWaitForAnswers() {
  for (;;) {
    await sendUntilClosed(MANY_TRIES);
    await sleep(1000);
  }
}

/** Each try has a name and an address of its own, so that only the limit on hashing can refuse it. */
async function keepGuessing() {
  for (;;) {
    const n = ++tries;
    const response = await fetch(`http://127.0.0.1:${port}/admin/api/session`, {
      method: 'POST',
      headers: { 'x-forwarded-for': `10.${1 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}` },
      body: JSON.stringify({ name: `name${n}`, password: 'a wrong password' }),
    });
    await response.arrayBuffer();

    if (!statuses.has(response.status)) console.log(response.status);
    statuses.add(response.status);
  }
}

for (let n = 0; n < 2000; n++) void neverFinish();
for (let n = 0; n < 200; n++) void keepGuessing();
for (let n = 0; n < 300; n++) void neverWaitForAnswers();
