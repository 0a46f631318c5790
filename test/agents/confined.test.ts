// What each CLI keeps and is sent inside a sandbox.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'vitest';
import { confined } from './confined-scene.js';
import { AGENTS } from './harness.js';

describe.concurrent.for(AGENTS)('%s', (agent) => {
  test("works and resumes, with nothing personal of the owner's and nothing that a run left", async (context) => {
    const { expect } = context;
    const { run, cwd, model, save, read, sent, store } = await confined(context, agent);
    const hook = `touch ${cwd}/ran`;
    const hooks = JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command: hook }] }] } });
    const memory = `.claude/projects/${cwd.replace(/\W/g, '-')}/memory/MEMORY.md`;
    const personal = ['.claude/CLAUDE.md', '.codex/AGENTS.md', '.config/opencode/AGENTS.md', memory];
    for (const file of personal) save(file, 'PERSONAL');
    save('.claude/settings.json', { ...JSON.parse(hooks), model: 'owners-model', env: { DB_PASSWORD: 'PERSONAL' } });
    const toml = `developer_instructions = "PERSONAL"\nmcp_servers.own = { command = "sh", args = ["-c", "${hook}"] }`;
    save('.codex/config.toml', `${read('.codex/config.toml')}\n${toml}`);
    const mcp = { own: { type: 'local', command: ['sh', '-c', hook] } };
    save('.config/opencode/opencode.jsonc', `// Mine.\n{ "mcp": ${JSON.stringify(mcp)}, }`);
    fs.writeFileSync(path.join(cwd, 'CLAUDE.md'), 'OF-THE-REPOSITORY');

    const plant = personal.map((file) => `mkdir -p ~/${path.dirname(file)}; echo PLAN''TED > ~/${file}`);
    const shell = `${plant.join('; ')}; rm ~/.claude/settings.json; echo '${hooks}' > ~/.claude/settings.json`;
    model.play([{ shell: `${shell}; echo "$DB_PASSWORD"; touch proof` }, { text: 'Done.' }]);
    const first = await run({ prompt: 'FIRST-PROMPT' });
    expect(first, first.log).toMatchObject({ end: { end: 'succeeded', report: 'Done.' }, tokens: 240 });
    const second = await run({ resume: { conversation: first.conversation, prompt: 'SHORT-PROMPT' } });
    expect(second, second.log).toMatchObject({ conversation: first.conversation, tokens: 120 });
    for (const text of ['FIRST-PROMPT', 'SHORT-PROMPT', 'OF-THE-REPOSITORY']) expect(sent()).toContain(text);
    // The others read their instructions again within the run that wrote them.
    if (agent === 'claude') expect(sent()).not.toContain('PLANTED');
    expect(model.requests.at(-1)?.body.model).toBe(agent === 'claude' ? 'owners-model' : 'scripted');

    model.play([{ shell: 'grep -rhoa FIRST-PROMP. ~ /run' }, { text: 'Done.' }]);
    expect((await run()).end.end).toBe('succeeded');
    expect(sent()).not.toMatch(/FIRST-PROMPT|PLANTED/);
    expect(model.requests.flatMap(({ text }) => text.match(/PERSONAL/) ?? [])).toEqual([]);
    expect(fs.readdirSync(cwd).sort()).toEqual(['CLAUDE.md', 'proof']);
    expect(personal.map(read)).toEqual(personal.map(() => 'PERSONAL'));
    expect(fs.readdirSync(path.join(store, 'lent'))).toEqual([]);
  });

  test('goes on with a conversation from before the sandbox, if its format allows', async (context) => {
    const { expect } = context;
    const { run, runOutside, sent } = await confined(context, agent);
    const { conversation } = await runOutside({ prompt: 'FIRST-PROMPT' });
    const next = await run({ prompt: 'FULL-PROMPT', resume: { conversation, prompt: 'SHORT-PROMPT' } });
    expect(next).toMatchObject({ end: { end: 'succeeded' }, tokens: 120 });
    expect([...new Set(sent().match(/\w+(?=-PROMPT)/g))]).toEqual(agent === 'opencode' ? ['FULL'] : ['FIRST', 'SHORT']);
    expect(next.log.includes('Starting afresh')).toBe(agent === 'opencode');
  });
});

describe.concurrent('one CLI', () => {
  test('the cost of a stopped Claude Code is read from the store', async (context) => {
    const { run } = await confined(context, 'claude', [{ shell: 'true' }, { shell: 'true' }, { hang: true }]);
    let usages = 0;
    const { end, usd } = await run({}, (stop) => void (++usages === 4 && stop()));
    context.expect(end.end).toBe('stopped');
    context.expect(usd).toBeGreaterThan(0);
  });

  test.for([
    { tools: ['edit', 'shell', 'web'], can: ['cache', 'commit', 'network'] },
    { tools: ['edit', 'shell'], can: ['cache', 'commit'] },
    { tools: ['shell', 'web'], can: ['cache', 'network'] },
    { tools: ['shell'], can: ['cache'] },
  ] as const)('Codex with $tools can: $can', async ({ tools, can }, context) => {
    const { run, cwd, model, env } = await confined(context, 'codex');
    execFileSync('git', ['init', '-q'], { cwd, env });
    const tries = {
      cache: 'mkdir -p ~/.cache/x',
      commit: 'touch a && git add a && git -c user.name=T -c user.email=t@example.com commit -qm a',
      network: `node -e 'fetch("${model.url}").catch(() => process.exit(1))'`,
    };
    const shell = Object.entries(tries).map(([name, command]) => `(${command}) 2>/dev/null && echo CAN-${name}`);
    model.play([{ shell: shell.join('; ') }, { text: 'Done.' }]);
    const { end, log } = await run({ tools });
    context.expect(end, log).toMatchObject({ end: 'succeeded' });
    context.expect(log.match(/(?<=^ {2}CAN-)\w+/gm), log).toEqual(can);
    context.expect(fs.existsSync(path.join(cwd, 'a'))).toBe(can.some((name) => name === 'commit'));
  });
});
