import { statSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Small files that take long. */
const LONG = /(bundle|going-live|replays|pruning|requests)\.site/;

/** So that no long file is left to run alone at the end. The unit tests never wait, so they fill the last gaps. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ project, moduleId }: TestSpecification) => {
      if (project.name === 'unit') return 2;
      return LONG.test(moduleId) ? 0 : 1;
    };
    const size = ({ moduleId }: TestSpecification) => statSync(moduleId).size;

    return files.toSorted((a, b) => rank(a) - rank(b) || size(b) - size(a));
  }
}

const timeouts = { testTimeout: 240_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    // A test with a site spends most of its time waiting, so it takes this many to keep two cores busy.
    maxWorkers: 5,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['**/*.{site,faults}.test.ts'], ...timeouts },
      },
      {
        test: { name: 'site', include: ['test/**/*.site.test.ts'], ...timeouts },
      },
      {
        // These stop the shared servers or need the machine to themselves, so they run one file at a time, last.
        test: {
          name: 'faults',
          include: ['test/**/*.faults.test.ts'],
          ...timeouts,
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
