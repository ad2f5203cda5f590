// node flood.mjs <port> floods a site with sign-ins until its input ends, and prints the status of each guess.
import { connect } from 'node:net';
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

// A real flood comes from other machines, so its own work must not count as the site's delay.
setPriority(19);

const port = Number(process.argv[2]);
let tries = 0;

const head = (bytes, origin = 'http://localhost') =>
  `POST /admin/api/session HTTP/1.1\r\nhost: localhost\r\norigin: ${origin}\r\ncontent-length: ${bytes}\r\n\r\n`;

function sendUntilClosed(bytes) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  socket.resume().write(bytes);

  return new Promise((resolve) => socket.on('close', resolve));
}

const neverFinish = () => sendUntilClosed(head(4000) + ' '.repeat(3990));

async function neverWaitForAnswers(origin) {
  const body = '{"name":"a","password":"b"}';
  const bytes = Buffer.from((head(body.length, origin) + body).repeat(500));

  for (;;) {
    await sendUntilClosed(bytes);
    await sleep(1000);
  }
}

/** Each try has a name and an address of its own, so that only the limit on hashing can refuse it. */
async function guess(n) {
  const response = await fetch(`http://127.0.0.1:${port}/admin/api/session`, {
    method: 'POST',
    headers: { 'x-forwarded-for': `10.${1 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}` },
    body: JSON.stringify({ name: `name${n}`, password: 'a wrong password' }),
  });
  await response.arrayBuffer();

  console.log(response.status);
}

async function keepGuessing() {
  // When other work starves this process, the site closes a connection that it was about to use.
  for (;;) await guess(++tries).catch(() => sleep(1000));
}

process.stdin.resume().on('end', () => process.exit());

for (let n = 0; n < 2000; n++) void neverFinish();
for (let n = 0; n < 200; n++) void keepGuessing();

// The refusal of the first is held back for a second. The second is another site's, and is refused at once.
for (const origin of ['http://localhost', 'http://elsewhere.example']) {
  for (let n = 0; n < 150; n++) void neverWaitForAnswers(origin);
}
