import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, until } from '../support/office.js';
import { link, queueOf, Scene } from './scene.js';

const filesOn = (scene: Scene, branch: string) => scene.sh(`git diff --name-only main...${branch}`).split('\n');
const statuses = (scene: Scene) => scene.tasks.map(({ status }) => status);
const result = (fields: object) => `${JSON.stringify({ type: 'result', subtype: 'success', ...fields })}\n`;

test('a batch that is killed mid-task resumes, and goes on past a failing entry', async () => {
  const scene = new Scene(`# tonight\n${queueOf(1, 2, 3, 4)}    effort: s # small\n`);
  scene.put('plan-2', 'begin; echo half >> half; [ -n "$resumed" ] || gate kill; succeed');
  scene.put('plan-3', 'begin; echo changed > README; echo new > new.txt; fail "tests: 2 failed"');
  const first = scene.start('run');
  const forge = await scene.at('kill');
  first.child.kill('SIGKILL');
  await first.ended;
  expect(statuses(scene)).toEqual(['completed', 'in_progress', undefined, undefined]);
  expect((await scene.batch('status')).stdout).toContain('is not running');
  scene.upstream('echo later > later');

  const { code, stdout, stderr } = await scene.batch('run');
  expect(code, stderr).toBe(1);
  expect(isAlive(forge)).toBe(false);
  expect(scene.calls).toEqual([
    `${link(1)} --auto`,
    `${link(2)} --auto`,
    expect.stringMatching(/^\.specs\/\d{8}-2-work$/),
    `${link(3)} --auto`,
    `${link(4)} --auto --effort=S`,
  ]);
  expect(scene.tasks).toMatchObject([
    { status: 'completed', branch: 'feature/1-work', pr: 101, workspace_slug: '1' },
    { status: 'completed', branch: 'feature/2-work', pr: 102 },
    { status: 'failed', branch: 'feature/3-work', reason: 'phase-5: tests: 2 failed' },
    { status: 'completed', pr: 104, effort: 's' },
  ]);
  expect(scene.queue).toMatch(/^# tonight\n[\s\S]*effort: s # small\n/);
  expect(stdout).toContain('3 completed, 1 failed');
  expect(stderr).toContain(`[2/4] Resuming ${link(2)}`);
  // The resumed entry kept its work and was not pulled; the next ones were.
  expect(scene.sh('git show feature/2-work:half')).toBe('half\nhalf');
  expect(scene.sh('git ls-tree --name-only feature/2-work')).not.toContain('later');
  expect(scene.sh('git show feature/4-work:later')).toBe('later');
  expect(filesOn(scene, 'feature/3-work')).toEqual(['README', 'new.txt']);
  expect(filesOn(scene, 'feature/4-work').filter((file) => !file.includes('-4-work/'))).toEqual(['done-4']);
  expect(scene.sh('git log --all --oneline -- .specs/queue.yaml')).toBe('');
  expect(scene.sh('git status --short --branch')).toBe('## main...origin/main\n?? .specs/');
  expect(scene.get('my app/.git/info/exclude')).not.toContain('intray');
});

test('Ctrl-C stops at once; a second batch is refused meanwhile; the interrupted entry then goes first', async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', 'begin; echo half > half; [ -n "$resumed" ] || gate stop; succeed');
  scene.put('my app/.specs/other.yaml', queueOf(9));
  const first = scene.start('run');
  const forge = await scene.at('stop');
  for (const file of ['.specs/queue.yaml', '.specs/other.yaml']) {
    const second = await scene.batch('run', file);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining(`(process ${first.pid})`) });
  }
  expect(isAlive(forge)).toBe(true);
  first.child.kill('SIGINT');
  expect(await first.ended).toMatchObject({ code: 1, stdout: expect.stringContaining('1 in progress') });
  expect(isAlive(forge)).toBe(false);

  scene.queue = scene.queue.replace('tasks:\n', queueOf(2));
  expect((await scene.batch('run')).code).toBe(0);
  expect(filesOn(scene, 'feature/1-work')).toContain('half');
  expect(filesOn(scene, 'feature/2-work')).not.toContain('half');
});

test('a stopped entry is found again after a person has switched branches', async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', 'begin; [ -n "$resumed" ] || { git add -A; git commit -qm Half; gate stop; }; succeed');
  const first = scene.start('run');
  await scene.at('stop');
  first.child.kill('SIGTERM');
  await first.ended;
  scene.sh('git switch -qc mine main && git commit -q --allow-empty -m Mine');
  // This one was interrupted before it had a workspace.
  scene.queue += `  - url: ${link(2)}\n    status: in_progress\n`;
  expect((await scene.batch('run')).code).toBe(0);
  expect(scene.calls[1]).toMatch(/^\.specs\//);
  expect(scene.sh('git log --format=%s main..origin/feature/1-work')).toBe('Fix 1\nHalf');
  expect(scene.sh('git log --format=%s main..origin/feature/2-work')).toBe('Fix 2');
});

test.for([
  ['stays on its branch', 'true', 'main'],
  ['has been switched by a person', 'git switch -qc mine', 'mine'],
])('after a kill that follows the last result, a checkout that %s ends up right', async ([, meanwhile, branch]) => {
  const scene = new Scene(queueOf(1));
  const unlessFirstSwitch = `! echo "$*" | grep -q 'switch --quiet main' || ! mkdir "$FORGE_SCENE/killed"`;
  // Between the batch and git is the shell that ends git if the batch dies.
  scene.program(
    'git',
    `${unlessFirstSwitch} || { kill -9 $(ps -o ppid= -p $PPID); exit 1; }; PATH=/usr/bin:/bin exec git "$@"`,
  );
  expect((await scene.batch('run')).signal).toBe('SIGKILL');
  expect([statuses(scene), scene.sh('git branch --show-current')]).toEqual([['completed'], 'feature/1-work']);
  scene.sh(meanwhile);
  expect((await scene.batch('run')).code).toBe(0);
  expect(scene.sh('git branch --show-current')).toBe(branch);
  // The batch is over, so whoever looks at the entry's branch now may stay there.
  scene.sh('git switch -q feature/1-work');
  await scene.batch('run');
  expect([scene.sh('git branch --show-current'), scene.calls.length]).toEqual(['feature/1-work', 1]);
});

test.for(['tracked', 'untracked'])('a queue.yaml that is %s outlasts whatever git does', async (kind) => {
  const scene = new Scene(queueOf(1, 2, 3));
  if (kind === 'tracked') scene.sh('git add -A && git commit -qm Queue && git push -q');
  scene.upstream('mkdir -p .specs; echo "tasks: []" > .specs/queue.yaml');
  scene.put(
    'plan-1',
    'begin; git add -A; git commit -qm Plan; git stash -qu; git reset -q --hard; git clean -qfd; succeed',
  );
  const forceIn = 'git update-index --no-skip-worktree .specs/queue.yaml; git add -f .specs/queue.yaml';
  scene.put('plan-2', `begin; ${forceIn}; succeed`);
  const { code, stderr } = await scene.batch('run');
  expect(code, stderr).toBe(0);
  expect(statuses(scene)).toEqual(['completed', 'completed', 'completed']);
  expect(scene.calls).toHaveLength(3);
  expect(filesOn(scene, 'feature/1-work')).not.toContain('.specs/queue.yaml');
  expect(filesOn(scene, 'feature/3-work')).not.toContain('.specs/queue.yaml');
  expect(scene.sh('git status --short --branch -uno')).toBe('## main...origin/main\n M .specs/queue.yaml');
});

test('a queue.yaml that only a branch holds stays when that branch is left', async () => {
  const scene = new Scene(queueOf(1));
  scene.sh('git switch -qc plans && git add -A && git commit -qm Queue');
  expect((await scene.batch('run')).code).toBe(0);
  expect(statuses(scene)).toEqual(['completed']);
});

test('a queue.yaml that the agent deletes can be had back', async () => {
  const scene = new Scene(`# tonight\n${queueOf(1, 2, 3)}`);
  scene.put('plan-2', 'begin; git clean -qfdx');
  const { code, stderr } = await scene.batch('run');
  expect(code).toBe(1);
  scene.sh(/mkdir -p .*/.exec(stderr)?.[0] ?? 'false');
  expect(scene.queue).toMatch(/^# tonight/);
  expect(statuses(scene)).toEqual(['completed', 'in_progress', undefined]);
});

test('what a failed run leaves on main, or in mid-rebase, goes to a branch of its own', async () => {
  const scene = new Scene(queueOf(1, 2, 3));
  scene.put('plan-1', 'echo a > committed; git add committed; git commit -qm Oops; echo b > loose; fail early');
  const clash = (text: string) => `echo ${text} > README; git commit -qam ${text}`;
  scene.put(
    'plan-2',
    `git switch -qc side; ${clash('x')}; git switch -q main; begin; ${clash('y')}; git rebase side || fail clash`,
  );
  scene.put('my app/.git/hooks/pre-commit', '#!/bin/sh\n[ ! -e loose ]\n', 0o755);
  const { stderr } = await scene.batch('run');
  expect(scene.tasks, stderr).toMatchObject([
    { status: 'failed', branch: 'forge-queue/1' },
    { status: 'failed', branch: 'forge-queue/2' },
    { status: 'completed' },
  ]);
  expect(filesOn(scene, 'forge-queue/1')).toEqual(['committed', 'loose']);
  expect(scene.sh('git show forge-queue/2:README')).toContain('<<<<<<<');
  expect(scene.sh('git rev-parse main')).toBe(scene.sh('git rev-parse origin/main'));
});

test('entries that are reordered, added, removed or saved from an old copy get their own results', async () => {
  const scene = new Scene(queueOf(1, 2, 3));
  scene.put('plan-2', 'begin; gate edit; fail broken');
  const run = scene.start('run');
  await scene.at('edit');
  scene.queue = 'tasks:\n  - url: [\n';
  scene.put('gate-edit', '');
  await until(() => run.output().includes('waits until that is mended'));
  scene.queue = `${queueOf(4, 2, 1)}  - url: fix the login\n`;
  const { stderr } = await run.ended;
  expect(scene.tasks).toMatchObject([
    { status: 'completed', pr: 104 },
    { status: 'failed', reason: 'phase-5: broken' },
    { status: 'completed', pr: 101 },
    { url: 'fix the login' },
  ]);
  expect(scene.calls).toEqual([1, 2, 4].map((id) => `${link(id)} --auto`));
  expect(stderr).toContain('Entry 4: "fix the login" is not an issue link');
});

test('deleting a failed status retries on the same branch and workspace', async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', 'begin; if [ -n "$resumed" ]; then succeed; else echo a > saved; git add -A; fail once; fi');
  await scene.batch('run');
  scene.queue = scene.queue.replace('    status: failed\n', '');
  expect((await scene.batch('run')).code).toBe(0);
  expect(scene.calls[1]).toMatch(/^\.specs\//);
  expect(scene.tasks[0].reason).toBeUndefined();
  expect(filesOn(scene, 'origin/feature/1-work')).toEqual(expect.arrayContaining(['saved', 'done-1']));
});

test('a usage limit is waited out, and fails nothing', async () => {
  const scene = new Scene(queueOf(1, 2));
  const limit = '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\\n';
  const refusal = result({ is_error: true, result: 'Hit the limit' });
  scene.put(
    'plan-1',
    `begin; if [ -n "$resumed" ]; then date +%s > "$FORGE_SCENE/back"; succeed; else
      reset=$(($(date +%s) + 2)); echo $reset > "$FORGE_SCENE/reset"; printf '${limit}${refusal}' $reset > "$FORGE_SCENE/say"; fi`,
  );
  const { code, stderr } = await scene.batch('run');
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/usage limit[\s\S]*Waiting/);
  expect(Number(scene.get('back'))).toBeGreaterThanOrEqual(Number(scene.get('reset')));
  expect(scene.calls).toHaveLength(3);
});

const answer = `${JSON.stringify({ type: 'assistant', session_id: 'one', message: { content: 'Working.' } })}\n`;
const overloaded = result({ is_error: true, result: 'Overloaded', api_error_status: 529 });

test('an outage is waited out, unless it strikes one entry in mid-run again and again', async () => {
  const scene = new Scene(queueOf(1, 2));
  scene.put('say', overloaded);
  scene.put('cut', answer + overloaded);
  scene.put('plan-2', 'begin; cp "$FORGE_SCENE/cut" "$FORGE_SCENE/say"');
  const { stderr } = await scene.batch('run');
  expect(statuses(scene), stderr).toEqual(['completed', 'failed']);
  expect(stderr).toMatch(/HTTP 529\): Overloaded\n {2}Waiting/);
  expect(scene.calls.map((call) => call.startsWith('.specs/'))).toEqual([false, false, true, true]);
});

test.for([
  ['say', result({ is_error: true, result: 'No such model', api_error_status: 404 }), 'No such model'],
  ['init', '{"slash_commands":["forge-queue"]}\n', 'Install the claude-forge plugin'],
  [
    'init',
    '{"slash_commands":["forge"],"mcp_servers":[{"name":"plugin:claude-forge:forge-state","status":"failed"}]}\n',
    'MCP server does not start',
  ],
])('a fault that would fail every entry stops the batch (%#)', async ([file, text, message]) => {
  const scene = new Scene(queueOf(1, 2));
  scene.put(file, text);
  expect((await scene.batch('run')).stderr).toContain(message);
  expect(statuses(scene)).not.toContain('failed');
  expect(scene.calls).toEqual([]);
});

test("an entry that was stopped before it had a branch takes in neither a person's files nor their branch", async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', '[ -n "$resumed" ] || gate stop; resumed=; begin; succeed');
  const first = scene.start('run');
  await scene.at('stop');
  first.child.kill('SIGINT');
  await first.ended;
  scene.put('my app/secrets.txt', 'mine');
  expect((await scene.batch('run')).stderr).toContain('uncommitted changes: secrets.txt');
  scene.sh('git switch -qc mine && git add secrets.txt && git commit -qm Mine');
  expect((await scene.batch('run')).code).toBe(0);
  expect(scene.sh('git log --format=%s main..origin/feature/1-work')).toBe('Fix 1');
});

test("a person's unpushed commits are warned of", async () => {
  const scene = new Scene(queueOf(1));
  scene.sh('git commit -q --allow-empty -m Mine');
  expect((await scene.batch('run')).stderr).toContain('main has commits that are not pushed');
});

test('a completed entry says so if work that it left behind is not in its pull request', async () => {
  const scene = new Scene(queueOf(1, 2));
  scene.put('plan-1', 'begin; succeed; echo late > forgotten');
  await scene.batch('run');
  expect(scene.tasks.map(({ reason }) => reason)).toEqual([
    'feature/1-work has commits that are not pushed',
    undefined,
  ]);
});

test('a lapsed login stops the batch, and fails nothing', async () => {
  const scene = new Scene(queueOf(1, 2));
  scene.put('say', result({ is_error: true, result: 'Not logged in', api_error_status: 401 }));
  expect((await scene.batch('run')).stderr).toContain('claude auth login');
  expect(statuses(scene)).toEqual(['in_progress', undefined]);
  expect((await scene.batch('run')).code).toBe(0);
});

test('a run that hangs, a push that failed, a lost remote and a broken gh are each told', async () => {
  const scene = new Scene(queueOf(1));
  scene.put('plan-1', 'begin; gate never');
  expect((await scene.batch('run', '--timeout', '3s')).stderr).toContain('timed out after 3s');
  expect(statuses(scene)).toEqual(['failed']);

  scene.queue = queueOf(2);
  scene.put('plan-2', 'begin; git commit -q --allow-empty -m Fix; state completed completed');
  scene.program('gh', 'echo "run gh auth login" >&2; exit 4');
  fs.rmSync(`${scene.root}/remote.git`, { recursive: true });
  expect((await scene.batch('run')).stderr).toMatch(/main could not be pulled[\s\S]*run gh auth login/);
  expect(scene.tasks).toMatchObject([
    { status: 'completed', reason: 'feature/2-work has commits that are not pushed' },
  ]);
});

test("it does not start on a person's uncommitted work, a diverged branch or a wrong entry", async () => {
  const scene = new Scene(queueOf(1));
  scene.put('my app/notes.txt', 'mine');
  expect((await scene.batch('run')).stderr).toContain('uncommitted changes: notes.txt');
  scene.sh('git add notes.txt && git commit -qm Mine');
  scene.upstream('echo more > more');
  expect((await scene.batch('run')).stderr).toContain('have diverged');
  expect(scene.queue).toBe(queueOf(1));
  scene.queue = queueOf(1, 1);
  expect(await scene.batch('run')).toMatchObject({ code: 2, stderr: expect.stringContaining('duplicate of entry 1') });
  expect(scene.calls).toEqual([]);
});

test("the agent gets the trackers' credentials and named variables, and no others", async () => {
  const scene = new Scene(queueOf(1));
  Object.assign(scene.env, { GH_TOKEN: 'a', JIRA_TOKEN: 'b', NAMED: 'c', UNNAMED: 'd', SLACK_BOT_TOKEN: 'e' });
  await scene.batch('run', '--env', 'NAMED');
  const given = scene.get('env').match(/^(\w+_TOKEN|\w*NAMED)=.*/gm);
  expect(given?.sort()).toEqual(['GH_TOKEN=a', 'JIRA_TOKEN=b', 'NAMED=c']);
});
