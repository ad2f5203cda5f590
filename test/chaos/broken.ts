import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';

/** Guards that can be cut out of a copy of the built program, to show that the chaos run notices. */
export const GUARDS = {
  'late-rows': ['processors/later-messages.js', 'first.seq > lastTrailSeq', 'true'],
  'lane-locks': ['stores/postgres/locks.js', 'where not pg_try_advisory', 'where false and not pg_try_advisory'],
};

export async function buildWithout(guard: keyof typeof GUARDS): Promise<string> {
  const [file, sound, broken] = GUARDS[guard];
  const copy = resolve('node_modules/.cache', `without-${guard}`);

  await rm(copy, { recursive: true, force: true });
  await mkdir(copy, { recursive: true });
  for (const part of ['dist', 'drizzle', 'package.json']) await cp(part, `${copy}/${part}`, { recursive: true });

  const code = await readFile(`${copy}/dist/${file}`, 'utf8');
  if (!code.includes(sound)) throw new Error(`${file} no longer has the guard ${guard} in the expected words`);
  await writeFile(`${copy}/dist/${file}`, code.replace(sound, broken));

  return `${copy}/dist/cli/main.js`;
}
