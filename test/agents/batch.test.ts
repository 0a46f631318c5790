// The real Claude Code CLI. A local plugin with the same names, and a script, stand in for claude-forge.
import fs from 'node:fs';
import path from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { forgeScript, link, queueOf, Scene, stateOf } from '../batch/scene.js';
import { intrayBin, start } from '../support/office.js';
import { programs, stage, usageLimit } from './harness.js';
import type { ModelRequest, Step } from './model-server.js';

const besideForge = (name: string) => path.join(path.dirname(forgeScript), name);
const forgeServer = { command: process.execPath, args: [besideForge('forge-server.mjs')], alwaysLoad: true };

async function setUp(context: TestContext, queue: string) {
  const { env, home, model, root } = await stage(context);
  const scene = new Scene(queue);
  fs.rmSync(path.join(scene.root, 'bin/claude'));
  fs.symlinkSync(intrayBin, path.join(root, 'bin/intray'));
  const { ANTHROPIC_API_KEY: _, ...rest } = env;
  const PATH = `${scene.root}/bin:${env.PATH}`;
  scene.env = { ...rest, CLAUDE_CODE_OAUTH_TOKEN: 'dummy', PATH, FORGE_SCENE: scene.root };
  async function installForge(
    server: object = { command: process.execPath, args: [intrayBin, 'mcp'], alwaysLoad: true },
  ) {
    const plugins = [{ name: 'claude-forge', source: './plugin' }];
    scene.put(
      'shop/.claude-plugin/marketplace.json',
      JSON.stringify({ name: 'shop', owner: { name: 'Test' }, plugins }),
    );
    scene.put('shop/plugin/.claude-plugin/plugin.json', JSON.stringify({ name: 'claude-forge' }));
    scene.put('shop/plugin/.mcp.json', JSON.stringify({ mcpServers: { 'forge-state': server } }));
    const stop = { type: 'command', command: `sh '${besideForge('stop-hook.sh')}'` };
    scene.put('shop/plugin/hooks/hooks.json', JSON.stringify({ hooks: { Stop: [{ hooks: [stop] }] } }));
    scene.put(
      'shop/plugin/skills/forge/SKILL.md',
      '---\nname: forge\ndescription: Runs it\n---\nPIPELINE-FOR($ARGUMENTS)\n',
    );
    for (const args of [
      ['marketplace', 'add', `${scene.root}/shop`],
      ['install', 'claude-forge@shop'],
    ]) {
      const ended = await start([programs.claude, 'plugin', ...args], { cwd: scene.root, env: scene.env }).ended;
      expect(ended.code, ended.stderr).toBe(0);
    }
  }
  return { scene, model, home, installForge };
}

function playForge({ text }: ModelRequest): Step {
  if (text.includes('"tool_result"')) return { text: 'The pipeline has ended.' };
  return { shell: `sh '${forgeScript}' ${/PIPELINE-FOR\((.*?)\)/.exec(text)?.[1]}` };
}

const forgeTool = (name: string, input: object): Step => ({
  tool: `mcp__plugin_claude-forge_forge-state__${name}`,
  input,
});

/** A model that follows the plugin's skill, and so asks or polls for whatever its instructions do not answer. */
function followSkill({ body, text }: ModelRequest, told = JSON.stringify(body.system)): Step {
  const [first = '', , effort] = /PIPELINE-FOR\((.*?)\)/.exec(text)?.[1].split(' ') ?? [];
  const outputs = body.messages
    .flatMap(({ content }) => content)
    .filter(({ type }) => type === 'tool_result')
    .map(({ content }) => JSON.parse(/^{.*}/.exec(content[0].text)?.[0] ?? '{}'));
  const workspace = first.startsWith('.specs/') ? first : outputs.find(({ ready }) => ready)?.workspace;
  const { type, name, needs_user_confirmation: asked } = outputs.at(-1) ?? {};
  const ask = { tool: 'AskUserQuestion', input: { questions: [{ question: `What about ${name ?? 'effort'}?` }] } };
  const init = { source_url: first, flags: { effort_override: effort?.at(-1) } };
  const held = /delete its state.json: [^"]*?(\.specs\/[^/]+)/.exec(JSON.stringify(body.messages.at(-1)));
  if (held) return { shell: `rm ${held[1]}/state.json` };
  if (asked && !told.includes('detected_effort')) return ask;
  if (asked)
    return forgeTool('pipeline_init_with_context', { ...init, user_confirmation: { effort: asked.detected_effort } });
  if (!workspace) return forgeTool('pipeline_init_with_context', init);
  if (type === 'done') return { text: 'The pipeline has ended.' };
  // With nobody to ask, it waits.
  if (type === 'human_gate') return { shell: 'sleep 500' };
  if (name === 'post-to-source')
    return told.includes('phase_complete') ? forgeTool('phase_complete', { workspace, phase: name }) : ask;
  const isAnswered = type === 'checkpoint' && new RegExp(`${name}.*?user_response \\\\"proceed`).test(told);
  return forgeTool('pipeline_next_action', { workspace, ...(isAnswered && { user_response: 'proceed' }) });
}

test('every effort passes the checkpoints, a human gate ends its entry, and no workspace is given up', async (context) => {
  const { scene, model, installForge } = await setUp(context, `${queueOf(1, 2, 3)}    effort: L\n`);
  await installForge(forgeServer);
  const mine = stateOf('phase-3', 'in_progress');
  scene.put('my app/.specs/mine/state.json', mine);
  scene.put('gates', '1');
  model.play((request) => followSkill(request));
  const { stderr } = await scene.batch('run');
  expect(
    scene.tasks.map(({ status, pr, reason }) => [status, pr, reason]),
    stderr,
  ).toEqual([
    ['failed', undefined, expect.stringContaining('must do task 2 (Rotate the key)')],
    ['completed', 102, undefined],
    ['completed', 103, undefined],
  ]);
  expect(scene.get('my app/.specs/mine/state.json')).toBe(mine);
  const tools = model.requests[0]?.body.tools.map(({ name }) => name.split('forge-state__')[1]).filter(Boolean);
  expect(tools.sort()).toEqual(['phase_complete', 'pipeline_init_with_context', 'pipeline_next_action']);

  scene.queue = scene.queue.replace('    status: failed\n', '');
  await scene.batch('run');
  expect(scene.tasks[0]).toMatchObject({ status: 'completed', pr: 101 });

  // Outside a batch, the same hook and model do cost the owner that workspace.
  const options = { cwd: scene.repo, env: scene.env, input: 'Hello' };
  model.play((request) =>
    /Stop hook/.test(JSON.stringify(request.body.messages.at(-1))) ? followSkill(request) : { text: 'Hello.' },
  );
  await start([programs.claude, '-p', '--allowedTools', 'Bash'], options).ended;
  expect(scene.get('my app/.specs/mine/state.json')).toBe('');
});

test('a model that polls or asks in spite of its instructions is ended before the first poll is over', async (context) => {
  const { scene, model, installForge } = await setUp(context, queueOf(1, 2));
  await installForge(forgeServer);
  model.play((request) => followSkill(request, request.text.includes(link(1)) ? 'detected_effort' : ''));
  const { stderr } = await scene.batch('run');
  expect(
    scene.tasks.map(({ reason }) => reason),
    stderr,
  ).toEqual([
    expect.stringMatching(/^checkpoint-a: .*did not pass it/),
    expect.stringMatching(/^setup: the agent asked a person "What about effort\?"/),
  ]);
  expect(model.requests.some(({ text }) => text.includes('still_waiting\\":true'))).toBe(false);
});

test('a batch is killed in a tool, resumes, waits out a usage limit and goes past a failure', async (context) => {
  const { scene, model, installForge } = await setUp(context, `${queueOf(1, 2, 3)}    effort: l\n`);
  await installForge();
  scene.put('plan-1', 'begin; echo half > half; [ -n "$resumed" ] || gate kill; succeed');
  scene.put('plan-2', 'begin; echo new > new.txt; fail "tests failed"');
  model.play(playForge);
  const first = scene.start('run');
  await scene.at('kill');
  first.child.kill('SIGKILL');
  await first.ended;

  let refusals = 0;
  model.play((request) => (refusals++ === 0 ? usageLimit('claude', Date.now() + 3000) : playForge(request)));
  const { stdout, stderr } = await scene.batch('run');
  expect(scene.tasks, stderr).toMatchObject([
    { status: 'completed', pr: 101 },
    { status: 'failed', reason: 'phase-5: tests failed' },
    { status: 'completed', pr: 103 },
  ]);
  expect(scene.calls).toEqual([
    `${link(1)} --auto`,
    expect.stringMatching(/^\.specs\/\d{8}-1-work$/),
    `${link(2)} --auto`,
    `${link(3)} --auto --effort=L`,
  ]);
  expect(stderr).toContain('usage limit');
  expect(stdout).toMatch(/used \d+ tokens/);
  expect(scene.sh('git show origin/feature/1-work:half feature/2-work:new.txt')).toBe('half\nnew');
});

test("without the plugin, the batch stops and fails nothing; with it, the plugin's tools are allowed", async (context) => {
  const { scene, model, installForge } = await setUp(context, queueOf(1, 2));
  expect((await scene.batch('run')).stderr).toContain('Install the claude-forge plugin');
  expect(scene.tasks.map(({ status }) => status)).toEqual([undefined, undefined]);
  expect(model.requests).toEqual([]);

  await installForge();
  const tool = 'mcp__plugin_claude-forge_forge-state__queue_init';
  model.play([{ tool, input: { queue_path: '.specs/queue.yaml' } }, { text: 'No such issue.' }]);
  expect((await scene.batch('run')).stderr).toContain("The agent's last words: No such issue.");
  expect(scene.tasks.map(({ reason }) => reason)).toEqual(['workspace not found', 'workspace not found']);
  expect(model.requests[1]?.text).toContain('\\"pending\\":1');
});

test('a plugin whose server does not start costs no run', async (context) => {
  const { scene, model, installForge } = await setUp(context, queueOf(1));
  await installForge({ command: '/bin/false' });
  expect((await scene.batch('run')).stderr).toContain('MCP server does not start');
  expect(model.requests).toEqual([]);
});

test('one command installs the skills, and the tools that they call', async (context) => {
  const { scene, model, home } = await setUp(context, queueOf(1, 2));
  expect((await scene.batch('skills')).stdout).toContain('is added');
  expect((await scene.batch('skills')).stdout).toContain('was there already');
  for (const skill of ['forge-queue', 'forge-queue-create']) {
    let step = 0;
    model.play(() =>
      step++ ? { text: 'Checked.' } : { mcp: 'queue_init', input: { queue_path: '.specs/queue.yaml' } },
    );
    const options = { cwd: scene.repo, env: { ...scene.env, ENABLE_TOOL_SEARCH: 'false' }, input: `/${skill}` };
    expect((await start([programs.claude, '-p', '--permission-mode', 'dontAsk'], options).ended).stdout).toContain(
      'Checked.',
    );
    expect(model.requests.at(-1)?.text).toContain(`# ${skill}\\n`);
    expect(model.requests.at(-1)?.text).toContain('\\"pending\\":2');
  }
  fs.appendFileSync(path.join(home, '.claude/skills/forge-queue/SKILL.md'), 'My own rule.\n');
  expect((await scene.batch('skills')).stderr).toContain('--force');
});
