import { defineConfig } from 'vitest/config';

const onServers = { testTimeout: 120_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['**/*.{site,faults}.test.ts'],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'site',
          include: ['test/**/*.site.test.ts'],
          ...onServers,
          sequence: { groupOrder: 1 },
        },
      },
      {
        // These stop the shared servers or need the machine to themselves, so they run one file at a time, last.
        test: {
          name: 'faults',
          include: ['test/**/*.faults.test.ts'],
          ...onServers,
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
