import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // The quick tests take their long form when TORTURE_FIGURES is set.
    include: [
      'test/torture/**/*.test.ts',
      'test/*/fuzz.test.ts',
      'test/reliability/{lifecycle,soak,merge-soak}.test.ts',
    ],
    fileParallelism: false,
    reporters: ['verbose', './test/torture/reporter.ts'],
    testTimeout: 3_600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 120_000, interval: 20 } },
  },
});
