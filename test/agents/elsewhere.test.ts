// A conversation that goes on in another directory.
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'vitest';
import { agentClis } from '../../src/runners/table.js';
import { digest } from '../../src/sys/random.js';
import { AGENTS, type Agent } from './harness.js';
import type { Step } from './model-server.js';
import { setUp } from './runner-scene.js';

const folder = (root: string, name: string) => fs.mkdirSync(path.join(root, name), { recursive: true }) as string;

/** Codex takes a patch through its shell tool, and applies it itself. */
const edit = (agent: Agent, file: string): Step =>
  agent === 'claude'
    ? { tool: 'Write', input: { file_path: file, content: 'edited\n' } }
    : { shell: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${file}\n+edited\n*** End Patch\nEOF` };

describe.concurrent.for(AGENTS.filter((agent) => agentClis[agent].resumesElsewhere))('%s elsewhere', (agent) => {
  test.for(['is gone', "is another task's"])('works in the new directory when the old one %s', async (old, context) => {
    const { expect } = context;
    const script = [{ shell: 'mkdir sub && cd sub' }, { text: 'FIRST-ANSWER' }];
    const { run, cwd, root, model, sent } = await setUp(context, agent, script);
    const first = await run({ prompt: 'FIRST-PROMPT' });
    // The form that is in tasks' files already.
    expect(first.conversation.split('@')[1]).toBe(`${agent}-${digest(cwd, 6)}`);
    if (old === 'is gone') fs.rmSync(cwd, { recursive: true });
    else for (const name of ['CLAUDE.md', 'AGENTS.md']) fs.writeFileSync(path.join(cwd, name), 'FOREIGN-RULE');

    const next = folder(root, 'next');
    fs.writeFileSync(path.join(next, 'CLAUDE.md'), 'OWN-RULE');
    model.play([
      { shell: 'pwd > where' },
      edit(agent, 'relative'),
      edit(agent, `${next}/absolute`),
      { text: 'Moved.' },
    ]);
    const resume = { conversation: first.conversation, prompt: 'SHORT-PROMPT' };
    const second = await run({ prompt: 'FULL-PROMPT', resume, cwd: next });
    expect(second).toMatchObject({ end: { end: 'succeeded', report: 'Moved.' }, tokens: 480 });
    expect(second.usd ?? 0).toBeCloseTo((first.usd ?? 0) * 2, 8);
    for (const text of ['FIRST-PROMPT', 'FIRST-ANSWER', 'SHORT-PROMPT', 'OWN-RULE', `directory is now ${next}.`])
      expect(sent()).toContain(text);
    expect(sent()).not.toMatch(/FULL-PROMPT|FOREIGN-RULE/);
    const written = ['where', 'relative', 'absolute'].map((name) => fs.readFileSync(path.join(next, name), 'utf8'));
    expect(written).toEqual([`${next}\n`, 'edited\n', 'edited\n']);

    // It stays there, is told so only once, and may no longer edit where it began.
    model.play([{ shell: 'pwd > still' }, edit(agent, `${cwd}/stray`), { text: 'Stayed.' }]);
    await run({ resume: { conversation: second.conversation, prompt: 'Again.' }, cwd: next });
    expect(fs.readFileSync(path.join(next, 'still'), 'utf8')).toBe(`${next}\n`);
    expect(sent().match(/Your working directory is now/g)).toHaveLength(1);
    const left = fs.existsSync(cwd) ? fs.readdirSync(cwd, { recursive: true }).sort() : undefined;
    expect(left).toEqual(old === 'is gone' ? undefined : ['AGENTS.md', 'CLAUDE.md', 'sub']);
  });

  test('keeps every turn, and counts a stopped run alone, there and back', async (context) => {
    const { expect } = context;
    const { run, cwd, root, home, model, sent } = await setUp(context, agent);
    const first = await run({ prompt: 'TURN-0' });
    let { conversation } = first;
    for (const [index, directory] of [folder(root, 'b'), cwd, folder(root, 'a')].entries()) {
      let stop = () => {};
      let [requests, hasSpent] = [0, false];
      model.play(async () => {
        if (requests++ === 0) return { shell: 'true' };
        await expect.poll(() => hasSpent).toBe(true);
        stop();
        return { hang: true };
      });
      const resume = { conversation, prompt: `TURN-${index + 1}` };
      const stopped = await run({ resume, cwd: directory }, (stopRun) => {
        [stop, hasSpent] = [stopRun, true];
      });
      expect(stopped).toMatchObject({ end: { end: 'stopped' }, tokens: 120 });
      expect(stopped.usd ?? 0).toBeCloseTo(first.usd ?? 0, 8);
      conversation = stopped.conversation;
    }
    for (const turn of [0, 1, 2, 3]) expect(sent()).toContain(`TURN-${turn}`);
    // Its spend is read from its record, so there must be only one.
    const files = fs.readdirSync(home, { recursive: true, encoding: 'utf8' });
    expect(files.filter((file) => file.endsWith(`${conversation.split('@')[0]}.jsonl`))).toHaveLength(1);
  });
});

describe.concurrent('one CLI elsewhere', () => {
  test('opencode starts afresh', async (context) => {
    const { run, root, sent } = await setUp(context, 'opencode');
    const resume = { conversation: (await run()).conversation, prompt: 'SHORT-PROMPT' };
    const { end } = await run({ prompt: 'FULL-PROMPT', resume, cwd: folder(root, 'next') });
    context.expect([end.end, sent().includes('FULL-PROMPT')]).toEqual(['succeeded', true]);
  });

  test("Codex resumes in the folder that the role's own args name", async (context) => {
    const { run, cwd, model } = await setUp(context, 'codex');
    const [own, args] = [folder(cwd, 'own'), ['--cd', 'own']];
    const resume = { conversation: (await run({ args })).conversation, prompt: 'Again.' };
    model.play([{ shell: 'pwd > where' }, { text: 'Done.' }]);
    await run({ resume, args });
    context.expect(fs.readFileSync(path.join(own, 'where'), 'utf8')).toBe(`${own}\n`);
  });
});
