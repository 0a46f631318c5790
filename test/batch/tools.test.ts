import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { intrayBin, temporaryDirectory } from '../support/office.js';
import { link, queueOf, Scene, stateOf } from './scene.js';

/** There is no office, and no program on the PATH. */
async function connect(cwd = temporaryDirectory(), more = {}) {
  const client = new Client({ name: 'test', version: '1' });
  const env = { PATH: process.platform === 'linux' ? '/nowhere' : '/bin:/usr/sbin', TZ: 'UTC', ...more };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [intrayBin, 'mcp'], cwd, env }));
  onTestFinished(() => client.close());
  const file = path.join(cwd, '.specs/queue.yaml');
  return {
    cwd,
    file,
    read: () => fs.readFileSync(file, 'utf8'),
    write(text: string, name = 'queue.yaml') {
      fs.mkdirSync(path.dirname(path.join(cwd, '.specs', name)), { recursive: true });
      fs.writeFileSync(path.join(cwd, '.specs', name), text);
    },
    async call(name: string, input = {}) {
      const all = { queue_path: '.specs/queue.yaml', ...input };
      const { content, isError } = await client.callTool({ name, arguments: all });
      return isError ? { error: content[0].text } : JSON.parse(content[0].text);
    },
  };
}

const today = () => new Date().toISOString().slice(0, 10).replaceAll('-', '');
const completed = JSON.stringify({
  currentPhase: 'completed',
  currentPhaseStatus: 'completed',
  branch: 'fix/42-login',
});

test('the five tools take a queue from creation to its summary', async () => {
  const { call, file, read, write } = await connect();
  const jira = 'https://acme.atlassian.net/browse/APP-7';
  const tasks = [{ url: `${link(42)}/?x=1#top`, effort: 's' }, { url: jira }];
  expect(await call('queue_create', { tasks })).toEqual({ created: true, path: file, task_count: 2, errors: [] });
  expect(await call('queue_init')).toEqual({
    total: 2,
    completed: 0,
    failed: 0,
    in_progress: 0,
    pending: 2,
    errors: [],
  });

  const instructions = expect.stringMatching(/checkpoint-b: .*"proceed"/);
  const first = { has_next: true, instructions, index: 0, url: link(42), effort: 'S', workspace_slug: '42' };
  const forge_arguments = `${link(42)} --auto --effort=S`;
  expect(await call('queue_next')).toEqual({ ...first, resuming: false, forge_arguments });
  const started = read();
  expect(await call('queue_next')).toEqual({ ...first, resuming: true, forge_arguments });
  const workspace = `${today()}-42-login`;
  write(completed, `${workspace}/state.json`);
  expect(await call('queue_next')).toEqual({
    ...first,
    resuming: true,
    forge_arguments: `.specs/${workspace}`,
    workspace,
  });
  expect(read()).toBe(started);

  const reported = { status: 'completed', branch: 'fix/42-login', workspace, remaining: 1 };
  expect(await call('queue_report', { index: 0 })).toEqual(reported);
  expect(await call('queue_update_pr', { index: 0, pr: 2891 })).toEqual({ updated: true });
  expect(await call('queue_next')).toMatchObject({ index: 1, effort: null, workspace_slug: 'app-7' });
  // Repeated once the workspace has gone with its branch, a report stands.
  fs.rmSync(path.join(path.dirname(file), workspace), { recursive: true });
  expect(await call('queue_report', { index: 0 })).toEqual(reported);
  expect(await call('queue_report', { index: 1 })).toEqual({
    status: 'failed',
    branch: null,
    workspace: null,
    remaining: 0,
  });
  const results = [
    { url: link(42), status: 'completed', pr: 2891 },
    { url: jira, status: 'failed', reason: 'workspace not found' },
  ];
  expect(await call('queue_next')).toEqual({
    has_next: false,
    summary: { total: 2, completed: 1, failed: 1, results },
  });
});

test('mistakes are all named, and change nothing', async () => {
  const { call, file, read, write } = await connect();
  expect((await call('queue_init')).errors).toEqual([expect.stringContaining('intray batch create')]);
  const tasks = [{ url: 'fix login' }, { url: link(1), effort: 'XL' }, { url: link(2) }, { url: `${link(2)}/` }, {}];
  const { created, errors } = await call('queue_create', { tasks });
  expect(created).toBe(false);
  expect(errors.join('\n')).toMatch(
    /1: .*not an issue link.*\n.*2: .*S, M or L.*\n.*4: .*duplicate.*\n.*5: .*no "url"/,
  );
  expect(fs.existsSync(path.dirname(file))).toBe(false);
  write(queueOf(1));
  expect((await call('queue_create', { tasks: [{ url: link(2) }] })).errors).toEqual([
    expect.stringContaining('exists'),
  ]);
  expect((await call('queue_report', { index: 1 })).error).toContain('no index 1');
  expect((await call('queue_report', { index: 0 })).error).toContain('not been started');
  expect((await call('queue_update_pr', { index: 0, pr: 'soon' })).error).toContain('number or link');
  expect(read()).toBe(queueOf(1));
});

test('an index goes on meaning its issue after a reorder, through another server too', async () => {
  const { call, cwd, read, write } = await connect();
  write(queueOf(42, 43));
  await call('queue_next');
  write(
    read()
      .replace(`  - url: ${link(43)}\n`, '')
      .replace('tasks:\n', queueOf(43)),
  );
  write(completed, 'custom/state.json');
  const other = await connect(cwd);
  await other.call('queue_report', { index: 0, workspace: '.specs/custom/' });
  await other.call('queue_update_pr', { index: 0, pr: 5 });
  expect(load(read()).tasks).toEqual([
    { url: link(43) },
    expect.objectContaining({ url: link(42), status: 'completed', workspace: 'custom', pr: 5 }),
  ]);
});

test('four servers that update at once lose nothing, starting from a lock whose holder has died', async () => {
  const { cwd, read, write } = await connect();
  const ids = Array.from({ length: 60 }, (_, index) => index + 1);
  write(queueOf(...ids));
  write('other-boot 1 1 1\n', '.queue.yaml.intray/write.lock/gone/identity');
  fs.utimesSync(path.join(cwd, '.specs/.queue.yaml.intray/write.lock/gone/identity'), 0, 0);
  const servers = await Promise.all([1, 2, 3, 4].map(() => connect(cwd)));
  await Promise.all(ids.map((pr, index) => servers[index % 4].call('queue_update_pr', { index, pr })));
  expect(load(read()).tasks.map(({ pr }) => pr)).toEqual(ids);
});

const visibleIn = (cwd: string) => fs.readdirSync(path.join(cwd, '.specs')).filter((name) => !/^\.|yaml$/.test(name));

test("other unfinished workspaces are out of the hook's sight from queue_next to queue_report", async () => {
  const { call, cwd, read, write } = await connect();
  const [first, second] = [1, 2].map((id) => `${today()}-${id}-work`);
  write(queueOf(1, 2));
  write(stateOf('phase-3', 'in_progress'), 'mine/state.json');
  await call('queue_next');
  expect(visibleIn(cwd)).toEqual([]);
  write(stateOf('phase-5', 'failed'), `${first}/state.json`);
  await call('queue_report', { index: 0 });
  expect(visibleIn(cwd)).toEqual([first, 'mine']);

  await call('queue_next');
  write(stateOf('phase-1', 'pending'), `${second}/state.json`);
  expect(await call('queue_report', { index: 0 })).toMatchObject({ status: 'failed', workspace: first });
  expect(visibleIn(cwd)).toEqual([second]);
  // The caller is lost before its report, and the first entry is retried through another server.
  write(read().replace('    status: failed\n', ''));
  expect(await (await connect(cwd)).call('queue_next')).toMatchObject({ forge_arguments: `.specs/${first}` });
  expect(visibleIn(cwd)).toEqual([first]);
});

test('queue_next fails an entry that has reached a human gate, and only a retry resumes it', async () => {
  const { call, read, write } = await connect();
  write(`${queueOf(1)}    status: in_progress\n    started_at: 2025-12-31T00:00:00Z\n`);
  write(stateOf('phase-5', 'awaiting_human', { pendingHumanGate: '2' }), '20260101-1-work/state.json');
  expect((await call('queue_next')).summary.results).toMatchObject([
    { status: 'failed', reason: expect.stringContaining('must do task 2') },
  ]);
  write(read().replace('    status: failed\n', ''));
  for (const _ of [1, 2]) expect(await call('queue_next')).toMatchObject({ workspace: '20260101-1-work' });
});

test('setting a workspace aside changes nothing for git, whichever branch holds it', async () => {
  const scene = new Scene(queueOf(1));
  const { call, write } = await connect(scene.repo, scene.env);
  write(stateOf('phase-3', 'in_progress'), 'mine/state.json');
  scene.sh('git add .specs/mine && git commit -qm Mine && git switch -qc earlier');
  write(stateOf('phase-5', 'failed'), 'earlier/state.json');
  scene.sh('git add .specs/earlier && git commit -qm Earlier');
  await call('queue_next');
  expect(scene.sh('git switch -q main; git status --short -uall')).toBe('?? .specs/queue.yaml');
  expect(visibleIn(scene.repo)).toEqual([]);
  await call('queue_report', { index: 0 });
  expect(scene.sh('git switch -q earlier; git status --short -uall')).toBe('?? .specs/queue.yaml');
  expect(visibleIn(scene.repo)).toEqual(['earlier', 'mine']);
});

test('the tools move no workspace in a checkout that a batch holds', async () => {
  const scene = new Scene(queueOf(1));
  const { call, write } = await connect(scene.repo, scene.env);
  write(stateOf('phase-3', 'in_progress'), 'mine/state.json');
  write(queueOf(2), 'other.yaml');
  scene.put('plan-1', 'begin; gate tools; succeed');
  const run = scene.start('run');
  await scene.at('tools');
  await call('queue_next', { queue_path: '.specs/other.yaml' });
  expect(visibleIn(scene.repo)).toEqual([`${today()}-1-work`]);
  scene.put('gate-tools', '');
  expect((await run.ended).code).toBe(0);
});
