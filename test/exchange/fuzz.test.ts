import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { instructionsByFlight } from '../../src/rules/apply-flights.js';
import { flightLane, laneOf } from '../../src/rules/lanes.js';
import { readMessage } from '../../src/sis/message.js';
import { outlineOf } from '../../src/sis/outline.js';
import { mutatedMessages } from '../support/mutations.js';

test('no mutation throws, yields text that a store would refuse, or lands in the wrong lane', async () => {
  const kinds = new Set<string>();

  for (const xml of mutatedMessages(1, 20_000)) {
    const [message, lane] = [await readMessage(xml), laneOf(await outlineOf(xml))];
    kinds.add(message.body.is);

    // JSON escapes a NUL and a lone surrogate, and nothing else in these ranges.
    expect(JSON.stringify([message, lane]).replaceAll('\\\\', ''), xml).not.toMatch(/\\u(0000|d[89a-f])/);
    if (lane !== null)
      for (const flid of instructionsByFlight(message.body).keys()) expect(flightLane(flid), xml).toBe(lane);
  }
  expect(kinds.size).toBe(6);
});

test.for([
  ["'<a>'.repeat(5e6)", 'MALFORMED_XML'],
  ["'<MSG>' + '<a/>'.repeat(3.9e6)", 'TOO_LARGE'],
  ["'<MSG ' + Array.from({ length: 1e6 }, (_, n) => `a${n}=\"\"`).join(' ')", 'TOO_LARGE'],
  ["flop('<REMC>' + 'x'.repeat(15e6) + '</REMC>')", 'TOO_LARGE'],
  ["flop('<REMC>' + '&amp;'.repeat(3e6) + '</REMC>')", 'TOO_LARGE'],
  ["flop('<REMC>' + '\\r'.repeat(15e6) + '</REMC>')", 'TOO_LARGE'],
  ["flop('<!--' + '-a'.repeat(7e6) + '-->')", 'TOO_LARGE'],
  ["flop('<a/>'.repeat(3.9e6))", 'TOO_LARGE'],
  ["'<!DOCTYPE a [' + '<!ENTITY a \"b\">'.repeat(1e6) + ']><a/>'", 'MALFORMED_XML'],
])('%s is refused within a second of processor time, in 128 MB', async ([expression, code]) => {
  const script = `
    import { readMessage } from './dist/sis/message.js';
    const flop = (inner) => '<MSG><META><TYPE>FLOP</TYPE><STYP>X</STYP></META><FLOP>' + inner + '</FLOP></MSG>';
    const xml = Buffer.from(${expression}).toString();
    const started = process.cpuUsage();
    const { body } = await readMessage(xml);
    console.log(JSON.stringify({ code: body.code, microseconds: process.cpuUsage(started).user }));`;

  const { stdout } = await promisify(execFile)(process.execPath, [
    '--max-old-space-size=128',
    '--input-type=module',
    '-e',
    script,
  ]);
  expect(JSON.parse(stdout).code).toBe(code);
  expect(JSON.parse(stdout).microseconds).toBeLessThan(1_000_000);
});
