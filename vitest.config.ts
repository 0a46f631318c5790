import { configDefaults, defineConfig } from 'vitest/config';

/** `npm run test:long` runs these, and `npm test` all the rest. */
const long = [
  // The matrix, soak, fuzzing and storms.
  'test/reliability/*.test.ts',
  'test/**/{fuzz,storm,load,crashes}.test.ts',
  // They wait for real time to pass.
  'test/{hosts/shared,upkeep/disk,sys/watchdog,slack/connection,slack/delivery,daemon/false-results,daemon/lost-desk}.test.ts',
  // They install the package, or start hundreds of processes.
  'test/main/{install,upgrade,removable}.test.ts',
  'test/{org/returns,org/places,ops/task-names,slack/names,slack/thread,batch/run,batch/unattended}.test.ts',
  'test/changes/*.test.ts',
  'test/upkeep/{old-checkouts,old-branches,mirrors}.test.ts',
  'test/handoff/{closing,preflight,blind,dependencies,landing}.test.ts',
  'test/{slack,board,mcp}/changes.test.ts',
  'test/slack/follow-ups.test.ts',
  // They need bubblewrap.
  'test/sandbox/*.test.ts',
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
