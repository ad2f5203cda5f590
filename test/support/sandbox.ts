import { chmod, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from '../../src/sandbox/sandbox.js';

/** A new sandbox that `release` destroys, or the one in SANDBOX_DIR, which it leaves running. */
export async function borrowSandbox(): Promise<{ sandbox: Sandbox; release: () => Promise<void> }> {
  const kept = process.env.SANDBOX_DIR;
  const dir = kept ?? (await mkdtemp(join(tmpdir(), 'msgexchange-test-')));
  if (!kept) await chmod(dir, 0o711);

  let isUp = false;
  const sandbox = await Sandbox.open(dir, (line) => isUp || console.error(line), 'create');
  const release = async () => (kept ? undefined : sandbox.destroy());

  // The servers are not our children, so Ctrl-C would leave them running.
  process.removeAllListeners('SIGINT').on('SIGINT', () => void release().finally(() => process.exit(130)));

  try {
    await sandbox.up();
  } catch (error) {
    await release();
    throw error;
  }
  isUp = true;
  return { sandbox, release };
}
