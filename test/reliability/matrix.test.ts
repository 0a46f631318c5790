// A seeded sample of the crash matrix, and the cases that once failed. `npm run torture` runs all of it.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seed } from './inspect.js';
import { changeScenarios } from './matrix/changes.js';
import { coreScenarios } from './matrix/core.js';
import { featureScenarios, onceFailedInFeatures } from './matrix/features.js';
import { explore } from './matrix/matrix.js';

const ALWAYS: Record<string, RegExp> = {
  'take and finish': /^false death at rename \S+draft\S+ \S+doing/,
  'fail and run again': /^EIO at readdir .*hasWorkToCome|^ENOSPC at (writeFile \S+roles #2|rmdir \S+DESK #1)/,
  'amend a task that was moved back by hand': /^(kill before|false death) at rename \S+doing\S+ \S+inbox/,
  "delegate: the manager's daemon":
    /^EIO at readFile \S+second.md in \S+(finishOf|releaseTasks)|^kill after at rename \S+first/,
  remember: /^ENOSPC at writeFile \S+DOCS/,
  'recover half-released subtasks': /^EIO at readFile \S+doing\S+ in Held.read/,
  'recover a run with messages': /^kill before at unlink \S+mail/,
  'a task in a repository': /^kill before at rename \S+\/hidden\/\S+ \S+ #1|^EIO at rename \S+ \S+state.json #1[5-7]$/,
  'merge on origin, as a squash': /^kill after at git push/,
  ...onceFailedInFeatures,
};

test.each([...coreScenarios, ...changeScenarios, ...featureScenarios].map((scenario) => [scenario.name, scenario]))(
  '%s',
  async (name, scenario) => {
    const { struck, failures } = await explore(scenario, (cases) => {
      const always = cases.filter(({ fault, point }) => ALWAYS[name]?.test(`${fault} at ${point}`));
      expect(always.length > 0).toBe(name in ALWAYS);
      const moves = cases.filter(
        ({ point }) => /^(rename|fsync|git) .*#1$/.test(point) && !point.includes('/settings'),
      );
      return [...always, ...fc.sample(fc.constantFrom(...moves), { seed: seed + name.length, numRuns: 2 })];
    });
    expect(failures).toEqual([]);
    expect(struck).not.toEqual([]);
    if (name in ALWAYS)
      expect(struck.map(({ fault, point }) => `${fault} at ${point}`)).toContainEqual(
        expect.stringMatching(ALWAYS[name]),
      );
  },
);

// A power cut keeps only what was synced, so the order of calls shows what one would lose, and needs no root.
test.each(
  coreScenarios
    .filter(({ name }) => /^(add|take|answer|delegate)/.test(name))
    .map((scenario) => [scenario.name, scenario]),
)('%s syncs a file before it is renamed into place, and its folder afterwards', async (_name, scenario) => {
  const { calls } = await explore(scenario, () => []);
  const syncs = (file: string, among: typeof calls) =>
    among.some(({ name, paths }) => name === 'fsync' && paths[0] === file);
  const renames = [...calls.entries()].filter(
    ([, { name, paths }]) => name === 'rename' && /\/tasks\/|\/tmp\/draft/.test(paths.join()),
  );
  expect(renames).not.toEqual([]);
  for (const [
    index,
    {
      point,
      paths: [from, to],
    },
  ] of renames) {
    if (from.includes('/tmp/draft')) expect(syncs(from, calls.slice(0, index)), point).toBe(true);
    const isPutBack = to.includes('/inbox/') && from.includes('.inbox.e');
    if (!to.includes('/doing/') && !isPutBack)
      expect(syncs(to.replace(/\/[^/]+$/, ''), calls.slice(index)), point).toBe(true);
  }
});
