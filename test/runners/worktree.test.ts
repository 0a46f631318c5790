import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inWorktree, type WorktreeOptions } from '../../src/run/worktree.js';
import { commandRunner } from '../../src/runners/commands.js';
import { until } from '../support/office.js';
import { folder, makeRepo, never, sh, specFor } from './scene.js';

const commit = (file: string) => `echo x >> ${file}; git add .; git commit -qm ${file}`;

const takeTurn = async () => ({ release() {} });

function setUp() {
  const root = folder();
  const repo = makeRepo(root);
  async function run(command: string, options: Partial<WorktreeOptions> = {}) {
    const places: { worktree?: string; branch?: string }[] = [];
    const plan = { repo, home: path.join(root, 'trees'), ownBranch: 'intray/one', onPlace: places.push.bind(places) };
    const end = await inWorktree(commandRunner, { ...plan, takeTurn, ...options }).run(
      specFor(root, { command }),
      never,
    );
    return { ...(end as { end: string; report: string; cause?: string }), at: places[0]?.worktree ?? '', ...places[1] };
  }
  return { root, repo, run };
}

test("commits on its own branch, leaves the person's checkout alone, and removes a clean worktree", async () => {
  const { repo, run } = setUp();
  sh(repo, `git switch -qc mine; ${commit('mine')}; echo draft > draft`);
  const result = await run(`${commit('b')}; mkdir node_modules; touch node_modules/x`);
  expect(result.report).toContain(`Branch: \`intray/one\` at ${sh(repo, 'git rev-parse --short=10 intray/one')}`);
  expect(sh(repo, 'git log --format=%s intray/one')).toBe('b\nfirst');
  expect(sh(repo, 'git status -sb')).toBe('## mine\n?? draft');
  expect(fs.existsSync(result.at)).toBe(false);
});

test('a run that changes nothing leaves no branch', async () => {
  const { repo, run } = setUp();
  expect(await run('true')).toMatchObject({ branch: undefined, report: 'The repository was not changed.\n' });
  expect(sh(repo, 'git branch --format="%(refname:short)"')).toBe('main');
});

test.each([
  ['an untracked file', 'git config status.showUntrackedFiles no; echo work > new', 'cat new'],
  ['a changed file', 'echo work > web/a', 'cat web/a'],
  ['an ignored file', 'echo work > paper.pdf', 'cat paper.pdf'],
  ['a commit on no branch', 'git switch -qd; git commit -q --allow-empty -m work', 'git log -1 --format=%s'],
])('keeps %s for the next task on that branch', async (_, make, read) => {
  const { run } = setUp();
  const first = await run(`${make}; exit 1`);
  expect(first.report).toContain('(kept: ');
  const second = await run(read, { ownBranch: 'intray/two', branch: first.branch });
  expect(second).toMatchObject({ at: first.at, branch: 'intray/one', report: expect.stringMatching(/^work\n/) });
});

test('a later task continues the branch in the same directory, even after a person deleted it', async () => {
  const { repo, run } = setUp();
  const first = await run(`${commit('b')}; touch loose`);
  fs.rmSync(first.at, { recursive: true });
  const second = await run(commit('c'), { ownBranch: 'intray/two', branch: 'intray/one' });
  expect(second.at).toBe(first.at);
  expect(sh(repo, 'git log --format=%s intray/one')).toBe('c\nb\nfirst');
});

test('reports the branch that the run moved to', async () => {
  const { repo, run } = setUp();
  expect((await run(`git switch -qc fix/login; ${commit('b')}`)).branch).toBe('fix/login');
  expect(sh(repo, 'git branch --format="%(refname:short)"')).toBe('fix/login\nmain');
});

test('starts from a branch that a person has checked out, without moving it', async () => {
  const { repo, run } = setUp();
  const result = await run(commit('b'), { branch: 'main' });
  expect(result).toMatchObject({ branch: 'intray/one', report: expect.stringContaining('started from `main`') });
  expect(sh(repo, 'git log --format=%s main; git status -s')).toBe('first');
});

test("starts from origin's newer commits, and finds a branch that only origin has", async () => {
  const { root, repo, run } = setUp();
  sh(root, 'git clone -q app clone');
  sh(repo, `${commit('merged')}; git switch -qc pr; ${commit('pr')}; git switch -q main`);
  const clone = { repo: path.join(root, 'clone') };
  expect((await run('git log -1 --format=%s', clone)).report).toMatch(/^merged\n/);
  expect((await run('git log -1 --format=%s', { ...clone, branch: 'pr' })).report).toMatch(/^pr\n/);
});

test('works in the named folder of a larger repository, after its setup', async () => {
  const { repo, run } = setUp();
  const result = await run('ls', { repo: path.join(repo, 'web'), setup: ['touch made'] });
  expect(result.report).toMatch(/^a\nmade\n/);
});

test('a hook that leaves a server behind, or hangs, holds up nothing', async () => {
  const { root, repo, run } = setUp();
  const hook = (script: string) =>
    fs.writeFileSync(path.join(repo, '.git/hooks/post-checkout'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const linger = `while [ -d ${root} ]; do sleep 0.1; done`;
  hook(`(${linger}) &`);
  expect((await run('true')).end).toBe('succeeded');

  hook(`touch ${root}/hanging; ${linger}`);
  const stopper = new AbortController();
  const plan = { repo, home: path.join(root, 'trees'), ownBranch: 'intray/two', takeTurn };
  const running = inWorktree(commandRunner, plan).run(specFor(root, { command: 'true' }), stopper.signal);
  await until(() => fs.existsSync(path.join(root, 'hanging')));
  stopper.abort();
  expect(await running).toEqual({ end: 'stopped' });
});

test('says why it cannot begin', async () => {
  const { root, run } = setUp();
  sh(root, 'git init -q empty');
  expect((await run('true', { repo: root })).cause).toContain('not a git repository');
  expect((await run('true', { repo: path.join(root, 'empty') })).cause).toContain('has no commit yet');
  expect((await run('true', { branch: '--force' })).cause).toContain('cannot be the name of a git branch');
  expect((await run('true', { base: 'develop' })).cause).toContain('has no branch "develop"');
  expect((await run('true', { setup: ['exit 3'] })).cause).toContain('setup failed: "exit 3" exited with code 3');
});
