import { configDefaults, defineConfig } from 'vitest/config';

/** Crash matrices, soaks and storms, installs, and tests that must wait for real time. `npm run test:long` runs them. */
const long = [
  'test/reliability/*.test.ts',
  'test/**/{fuzz,storm,load}.test.ts',
  'test/main/{install,upgrade}.test.ts',
  'test/upkeep/disk.test.ts',
  'test/hosts/shared.test.ts',
];

/** These need programs beyond `npm install`, and each has a command of its own. */
const elsewhere = [...configDefaults.exclude, 'test/agents/**', 'test/browser/**', 'test/torture/**'];

export default defineConfig({
  test: {
    // The tests spend most of their time waiting for other processes.
    maxWorkers: 5,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
    projects: [
      { extends: true, test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: [...elsewhere, ...long] } },
      { extends: true, test: { name: 'long', include: long, exclude: elsewhere } },
    ],
  },
});
