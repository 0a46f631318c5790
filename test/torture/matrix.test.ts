// Every fault at every call. ONLY narrows it to the cases whose "<fault> at <call>" matches a pattern.
import { expect, test } from 'vitest';
import { figures } from '../reliability/inspect.js';
import { changeScenarios } from '../reliability/matrix/changes.js';
import { coreScenarios } from '../reliability/matrix/core.js';
import { featureScenarios } from '../reliability/matrix/features.js';
import { explore, FAULTS } from '../reliability/matrix/matrix.js';

const only = new RegExp(process.env.ONLY ?? '');

test.each([...coreScenarios, ...changeScenarios, ...featureScenarios].map((scenario) => [scenario.name, scenario]))(
  '%s',
  async (name, scenario) => {
    const began = Date.now();
    const { struck, unreached, failures } = await explore(scenario, (cases) =>
      cases.filter(({ fault, point }) => only.test(`${fault} at ${point}`)),
    );
    const counts = FAULTS.map((kind) => `${struck.filter(({ fault }) => fault === kind).length} ${kind}`);
    const rest = `${unreached.length} not reached; ${failures.length} failed; ${Math.round((Date.now() - began) / 1000)} s`;
    figures(`matrix, ${name}: ${counts.join(', ')}; ${rest}`);
    for (const failure of failures) figures(failure.replaceAll(/^/gm, '    '));
    expect(failures).toEqual([]);
    if (!process.env.ONLY) expect(struck.length).toBeGreaterThan(0);
    // Which calls a daemon makes depends a little on timing.
    expect(unreached.length).toBeLessThanOrEqual(struck.length / 4);
  },
);
