import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { commandRunner } from '../../src/runners/commands.js';
import type { Runner, RunSpec } from '../../src/runners/runner.js';
import { passing, verified } from '../../src/runners/verify.js';
import { folder, never, specFor } from './scene.js';

/** Claims success every time, and makes the file `fixed` on its `fixesOn`th run. */
function boaster(fixesOn: number): Runner & { specs: RunSpec[] } {
  const specs: RunSpec[] = [];
  return {
    specs,
    async run(spec) {
      if (specs.push(spec) === fixesOn) fs.writeFileSync(path.join(spec.cwd, 'fixed'), '');
      spec.emit({ type: 'conversation', id: 'talk' });
      spec.emit({ type: 'usage', usage: { usd: 1 } });
      return { end: 'succeeded', report: 'All good.' };
    },
  };
}

const commands = ['true', 'cat fixed'];

test('a failure goes back to the conversation with its output, on what is left of the budget', async () => {
  const agent = boaster(2);
  const end = await verified(agent, { check: passing(commands), fixes: 2 }).run(
    specFor(folder(), { maxUsd: 5 }),
    never,
  );
  expect(end).toEqual({ end: 'succeeded', report: 'All good.\n\nVerified: `true`, `cat fixed`\n' });
  expect(agent.specs[1]).toMatchObject({
    maxUsd: 4,
    resume: { conversation: 'talk', prompt: expect.stringContaining('fixed: No such file') },
    prompt: expect.stringMatching(/^Work\..*No such file/s),
  });
});

test('an agent that never fixes it fails for good', async () => {
  const agent = boaster(0);
  const end = await verified(agent, { check: passing(commands), fixes: 2 }).run(specFor(folder()), never);
  expect(end).toMatchObject({ end: 'failed', final: true, cause: 'Verify failed: "cat fixed" exited with code 1.' });
  expect(agent.specs).toHaveLength(3);
});

test('a command has no conversation, so its failure is left to the usual retries', async () => {
  const runner = verified(commandRunner, { check: passing(['false\ntrue']), fixes: 2 });
  expect(await runner.run(specFor(folder(), { command: 'true' }), never)).toMatchObject({
    end: 'failed',
    final: false,
  });
});

test('a stop during verify is no success', async () => {
  const stopper = new AbortController();
  const spec = specFor(folder(), { emit: (event) => 'text' in event && `${event.text}` === 'up\n' && stopper.abort() });
  const runner = verified(boaster(0), { check: passing(['trap "exit 0" TERM; echo up; sleep 60 & wait']), fixes: 2 });
  expect((await runner.run(spec, stopper.signal)).end).toBe('stopped');
});

test('a fault that the run cannot mend does not go back to it', async () => {
  const agent = boaster(0);
  const check = async () => ({ fault: { cause: 'It is red.', evidence: '', isFinal: true } });
  expect(await verified(agent, { check, fixes: 2 }).run(specFor(folder()), never)).toMatchObject({ final: true });
  expect(agent.specs).toHaveLength(1);
});
