import { readFileSync } from 'node:fs';

/** The lines of a page's shell blocks, in order. With a heading, only those between it and the next heading. */
export function commandsOn(page: string, heading?: string) {
  const text = readFileSync(page, 'utf8');
  const part = heading ? text.split(/^#+ /m).find((section) => section.startsWith(`${heading}\n`)) : text;
  if (!part) throw new Error(`${page} has no heading ${heading}`);

  return [...part.matchAll(/```sh\n(.*?)\n```/gs)].flatMap(([, block]) => block.split('\n'));
}
