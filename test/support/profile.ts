import { strict as assert } from 'node:assert';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkProfile } from '../../src/features/profile/rules/check.js';
import { NO_PROFILE, profileAfter } from '../../src/rules/profile.js';
import type { Site } from './site.js';

/** It declares the simulator's dialect, which has a tag of each shape. */
export const DIALECT_PROFILE = `
tags:
  SECU: { kind: text, zh: 安检通道, en: Security lane, public: true }
  WLKT: { kind: integer }
  GTDT/GBUS: { kind: text }
  WXRP: { kind: text, fields: { '@SRC': { kind: text } } }
  DEIC: { list: numbered, by: DINO, fields: { DPAD: { kind: text }, DSTM: { kind: time } } }
  CREW: { list: keyed, by: ROLE, kind: text }
statuses: { CX: cancelled }
`;

/** It lacks some of those tags, and a built-in one. */
export const NARROW_PROFILE = `
tags:
  SECU: { kind: text }
  WXRP: { kind: text, fields: { '@SRC': { kind: text } } }
ignore: [WLKT, GTDT/GBUS, DEIC, CREW, VIPF]
`;

/** A flight's tags, without those on which the two profiles disagree. */
export const commonPart = (tags: unknown) =>
  JSON.parse(JSON.stringify(tags, (key, value) => (/^(WLKT|GBUS|DEIC|CREW|VIPF)$/.test(key) ? undefined : value)));

export function profileFrom(text: string, previous = NO_PROFILE) {
  const { terms, mistakes } = checkProfile(text);
  assert.deepEqual(JSON.parse(JSON.stringify(mistakes)), []);

  return profileAfter(previous, terms);
}

/** Runs `profile set` on a file with this content. */
export async function trySetProfile(site: Site, content: string | Buffer) {
  const folder = await mkdtemp(join(tmpdir(), 'msgexchange-profile-'));
  await writeFile(join(folder, 'site.yaml'), content);

  return site.processes
    .command('profile', 'set', join(folder, 'site.yaml'))
    .finally(() => rm(folder, { recursive: true }));
}

export async function setProfile(site: Site, content: string | Buffer) {
  const { code, stdout, stderr } = await trySetProfile(site, content);
  assert.equal(code, 0, stderr);

  return stdout;
}
