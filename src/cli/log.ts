import pino, { type DestinationStream, type Logger } from 'pino';
import pretty from 'pino-pretty';
import type { Settings } from '../config.js';
import { printable } from '../runtime/terminal.js';
import { describe, isOutage } from '../stores/failure.js';

/** A reader that stalls costs log lines, and not memory or messages. */
const MAX_BUFFERED_BYTES = 16 * 1024 * 1024;

/** Only an error's own words are logged, since its properties may hold a query's parameters or a password. */
function errorText(error: unknown): string {
  const frames = error instanceof Error && !isOutage(error) ? (error.stack?.match(/^ +at .*$/gm) ?? []) : [];

  return [describe(error), ...frames.slice(0, 5)].join('\n');
}

/** It takes bytes, because with text it measures all that is waiting again for each line. */
function bufferedOutput(fd: number): DestinationStream {
  const output = pino.destination({ fd, sync: false, maxLength: MAX_BUFFERED_BYTES, contentMode: 'buffer' });

  return { write: (line) => output.write(Buffer.from(line) as unknown as string) };
}

/** JSON lines, or short coloured ones on a terminal. */
export function createLog(
  { LOG_LEVEL, LOG_FORMAT }: Pick<Settings, 'LOG_LEVEL' | 'LOG_FORMAT'>,
  fd: 1 | 2 = 1,
): Logger {
  const isPretty = (LOG_FORMAT ?? (process.stdout.isTTY ? 'pretty' : 'json')) === 'pretty';

  const destination = isPretty
    ? pretty({
        destination: fd,
        sync: true,
        singleLine: true,
        ignore: 'pid',
        translateTime: 'SYS:HH:MM:ss',
        messageFormat: (line, key) => printable(String(line[key])),
      })
    : bufferedOutput(fd);

  return pino(
    {
      level: LOG_LEVEL,
      base: { pid: process.pid },
      formatters: { level: (level) => ({ level }) },
      serializers: { error: errorText },
    },
    destination,
  );
}
