import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { frontmatterOf, isAlive, until } from '../support/office.js';
import { AGENTS, type Agent, agentOffice, programs } from './harness.js';
import type { Script } from './model-server.js';

async function setUp(agent: Agent, script: Script, settings: object = {}) {
  const scene = await agentOffice({ dev: { runner: agent, program: programs[agent], ...settings } }, script);
  async function finish(...options: string[]) {
    const id = await scene.office.add('dev', '直して', ...options);
    await scene.office.drain();
    const text = scene.office.text('done', id) ?? '';
    return { id, text, keys: frontmatterOf(text) };
  }
  return { ...scene, finish };
}

describe.each(AGENTS)('%s', (agent) => {
  test('a secret that its tools print, or that it repeats, is stored nowhere in the office but in its private conversation', async () => {
    const secret = 'Zq8X"quoted"Zq8Xw7Vu6Ts5';
    const script = [
      { shell: 'printf "%290s" ""; echo "$DEPLOY_PW"' },
      { mcp: 'remember', input: { note: `It is ${secret}` } },
      { text: `I used ${secret}.` },
    ];
    const { office, finish } = await setUp(agent, script, { env: ['DEPLOY_PW'] });
    office.env.DEPLOY_PW = secret;
    expect((await finish()).text).toContain('I used [DEPLOY_PW removed].');
    // A conversation is the CLI's own record, which it must find as it left it.
    const files = fs
      .readdirSync(office.root, { recursive: true, encoding: 'utf8' })
      .filter((file) => !file.includes('/reserve/') && !file.startsWith('work/_homes/dev/conversations/'));
    expect(
      files.filter((file) => fs.statSync(office.path(file)).isFile() && office.read(file).includes('Zq8X')),
    ).toEqual([]);
    expect(fs.statSync(office.path('work/_homes/dev/conversations')).mode & 0o077).toBe(0);
  });

  test('edits and commits in a checkout, calls MCP, and fixes a failed verify in the same conversation', async () => {
    const { office, repo, model, finish } = await setUp(
      agent,
      [
        { shell: 'echo 41 > answer && git add answer && git commit -qm first-try && env | cut -d= -f1' },
        { mcp: 'remember', input: { note: 'The answer is in ./answer' } },
        { text: 'It works.' },
        { shell: 'echo 42 > answer && git commit -qam second-try' },
        { text: '直しました。' },
      ],
      { env: ['ROLE_EXTRA', 'SLACK_BOT_TOKEN'] },
    );
    Object.assign(office.env, { ROLE_EXTRA: '1', UNLISTED_SECRET: '1', SLACK_BOT_TOKEN: '1' });
    office.write(
      'repos.yaml',
      `repos:\n  app:\n    path: ${repo}\n    verify: echo "got $(cat answer)"; grep -q 42 answer\n`,
    );
    office.write('_shared/COMPANY.md', 'COMPANY-TEXT');
    office.write('_shared/WORKFLOWS.md', 'WORKFLOWS-TEXT');
    office.write('roles/dev/AGENTS.md', `${office.read('roles/dev/AGENTS.md')}DUTIES-TEXT`);
    office.write('roles/dev/DOCS.md', 'DOCS-TEXT\n');

    const { id, text, keys } = await finish('--repo', 'app', '--body', 'REQUEST-TEXT');
    expect(keys, text).toMatchObject({ outcome: 'succeeded', branch: `intray/${id}`, usage: { tokens: 600 } });
    expect('usd' in keys.usage).toBe(agent !== 'codex');
    expect(text).toMatch(new RegExp(`直しました。\n\nVerified: .*\n\nBranch: \`intray/${id}\``));
    expect(sh(repo, `git log --format=%s intray/${id}; git status -sb`)).toBe('second-try\nfirst-try\nfirst\n## main');
    expect(office.read('roles/dev/DOCS.md')).toContain('The answer is in ./answer');

    const [first, afterEnv, , resumed] = model.requests.map((request) => request.text);
    for (const part of ['COMPANY', 'WORKFLOWS', 'DUTIES', 'DOCS', 'REQUEST']) expect(first).toContain(`${part}-TEXT`);
    expect(first).not.toMatch(/"name":"\w*(delegate|approve)"/);
    expect(afterEnv).toContain('ROLE_EXTRA');
    expect(afterEnv).not.toMatch(/UNLISTED_SECRET|SLACK_BOT_TOKEN/);
    for (const part of ['It works.', 'got 41']) expect(resumed).toContain(part);
    expect(resumed?.match(/REQUEST-TEXT/g)).toHaveLength(1);
    expect(await office.run('logs', id)).toMatch(/^> .*first-try/m);
  });

  test('an API error is reported as one', async () => {
    const error = { type: 'invalid_request_error', message: 'The scripted model refuses' };
    const { finish } = await setUp(agent, [{ status: 400, error }], { attempts: 1 });
    const { keys } = await finish();
    expect(keys.outcome).toBe('failed');
    expect(keys.outcome_reason).toMatch(/got an API error.*The scripted model refuses/);
    expect(keys.usage).toBeUndefined();
  });

  test('a denied tool shows in the report, and the run can turn the task down', async () => {
    const script = [
      { shell: 'touch proof' },
      { mcp: 'fail', input: { reason: 'No shell', rejected: true } },
      { text: 'Sorry.' },
    ];
    // Codex reads through its shell, so there it is the sandbox that refuses.
    const tools = agent === 'codex' ? 'shell' : 'read';
    const { office, model, finish } = await setUp(agent, script, { tools, verify: 'false' });
    const { text, keys } = await finish();
    expect(text).toMatch(/Sorry\.\n\nDenied tools:\n\n- `(bash|Bash touch proof|exec_command touch proof)`/);
    expect(keys).toMatchObject({ outcome: 'rejected', outcome_reason: 'No shell', attempts: 1 });
    expect(fs.readdirSync(office.path('work/dev'))).not.toContain('proof');
    expect(model.requests).toHaveLength(3);
  });

  test('a silent server pauses the account, and costs no attempt', async () => {
    const { office } = await setUp(agent, [{ hang: true }], { attempts: 1, silence: '8s' });
    await office.add('dev', 'x');
    await office.drain();
    expect(frontmatterOf(office.text('inbox')).attempts).toBeUndefined();
    expect(await office.run('status')).toMatch(/is paused: .*was silent for 8s\. The model server never answered/);
  });

  test('a run that asks or delegates owes no answer, and any other does', async () => {
    const { office, model } = await setUp(agent, [], { attempts: 1, delegates_to: ['worker'] });
    office.role('worker', { runner: 'none' });
    const play = async (step, title) => {
      model.play([step, { text: '' }]);
      const id = await office.add('dev', title);
      await office.drain();
      return id;
    };
    const asks = await play({ mcp: 'ask', input: { question: 'Which?' } }, 'asks');
    expect(frontmatterOf(office.text('waiting', asks)).asked).toBe('Which?');
    const delegates = await play({ mcp: 'delegate', input: { role: 'worker', title: 'Part' } }, 'delegates');
    expect(frontmatterOf(office.text('waiting', `${delegates}__`)).subtasks).toHaveLength(1);
    const mute = await play({ shell: 'true' }, 'mute');
    expect(frontmatterOf(office.text('done', mute))).toMatchObject({
      outcome: 'failed',
      outcome_reason: expect.stringContaining('without an answer'),
    });
  });

  test('cancel leaves no process', async () => {
    const { office } = await setUp(agent, [
      { shell: 'nohup setsid sleep 601 >/dev/null 2>&1 & touch started; sleep 602' },
    ]);
    const id = await office.add('dev', 'Sleep');
    await office.up();
    await until(() => fs.existsSync(office.path('work/dev/started')));
    const processes = await until(() => {
      const found = processesIn(office.path('work/dev'));
      return found.filter(({ command }) => /^sleep 60[12]/.test(command)).length === 2 && found;
    });
    await office.run('cancel', id);
    expect(frontmatterOf(await office.reaches('done')).outcome).toBe('cancelled');
    expect(processes.filter(({ pid }) => isAlive(pid))).toEqual([]);
    expect(processesIn(office.path('work/dev'))).toEqual([]);
  });
});

/** By working directory rather than by intray's own mark, which is what is being tested. */
function processesIn(directory: string) {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      if (!/^\d+$/.test(pid) || fs.readlinkSync(`/proc/${pid}/cwd`) !== directory) return [];
      return { pid: Number(pid), command: fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') };
    } catch {
      return [];
    }
  });
}

test('after kill -9 of the daemon, the task goes on in its conversation and its checkout', async () => {
  const script = [{ shell: 'echo half > draft' }, { hang: true as const }];
  const { office, model, repo } = await setUp('claude', script);
  const id = await office.add('dev', 'Write', '--repo', 'app', '--body', 'REQUEST-TEXT');
  const daemon = await office.up();
  await until(() => model.requests.length === 2 && office.text('doing')?.includes('conversation:'));
  daemon.child.kill('SIGKILL');
  await daemon.ended;
  model.play([{ shell: 'git add draft && git commit -qm whole' }, { text: 'Done.' }]);
  await office.drain();
  expect(sh(repo, `git show intray/${id}:draft`)).toBe('half');
  expect(model.requests.at(-1)?.text).toContain('Its daemon died');
  expect(model.requests.at(-1)?.text.match(/REQUEST-TEXT/g)).toHaveLength(1);
});

test('rework continues the branch and the conversation, and show --prompt is what gets sent', async () => {
  const commit = (name: string) => ({ shell: `touch ${name} && git add . && git commit -qm ${name}` });
  const script = [
    { shell: 'git switch -qc fix/own-name' },
    commit('a'),
    { text: 'FIRST-REPORT' },
    commit('b'),
    { text: 'Done.' },
  ];
  const { office, model, repo, finish } = await setUp('claude', script);
  const first = await finish('--repo', 'app');
  const id = await office.add('dev', 'Rework', '--continues', first.id);
  const { prompt } = await office.json('show', id, '--prompt');
  await office.drain();
  expect(frontmatterOf(office.text('done', id) ?? '')).toMatchObject({ conversation: first.keys.conversation });
  expect(sh(repo, `git log --format=%s intray/${first.id}`)).toBe('b\na\nfirst');
  for (const text of [prompt.text, prompt.instructions]) {
    expect(model.requests.at(-1)?.text).toContain(JSON.stringify(text).slice(1, -1));
  }
});

test("in an office under git, an agent can search its workdir, and its git does not find the office's", async () => {
  const script = [
    { shell: 'echo NEEDLE-$((6*7)) > notes.txt; git commit -q --allow-empty -m stray' },
    { tool: 'Grep', input: { pattern: 'NEEDLE', output_mode: 'content' } },
    { text: 'Done.' },
  ];
  const { office, model, finish } = await setUp('claude', script, { args: '--tools Bash,Grep' });
  sh(office.root, 'git init -q; git add roles; git commit -qm office');
  await finish();
  expect(model.requests.at(-1)?.text).toContain('NEEDLE-42');
  expect(sh(office.root, 'git log --format=%s; git status -s work')).toBe('office');
});

test('init --agent makes an office that works, and without it no agent starts', async () => {
  const { office, model, root } = await setUp('claude', [{ text: 'Posted.' }]);
  for (const [name, options, requests] of [
    ['idle', [], 0],
    ['busy', ['--agent', 'claude'], 1],
  ] as const) {
    const at = ['--office', path.join(root, name)];
    await office.run('init', path.join(root, name), ...options);
    await office.add('marketing', 'Draft a post', ...at);
    await office.drain(...at);
    expect(model.requests).toHaveLength(requests);
  }
  expect(await office.run('report', '--office', path.join(root, 'busy'))).toContain('Posted.');
});

test('with no usable TMPDIR, a task backs off at no cost, status says why, and a drain ends', async () => {
  const { office, model } = await setUp('claude', [{ text: 'Done.' }], { attempts: 1, budget: { runs: 2 } });
  office.env.TMPDIR = office.path('tmp');
  const id = await office.add('dev', 'x');
  await office.drain();
  expect(await office.run('status')).toMatch(/keep being cut short.*Nothing can be written in TMPDIR/);
  expect((await office.json('events', id)).filter(({ type }) => type === 'started')).toHaveLength(3);
  expect(model.requests).toEqual([]);
  fs.mkdirSync(office.path('tmp'));
  await office.run('retry', id);
  await office.drain();
  expect(frontmatterOf(office.text('done'))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
});
