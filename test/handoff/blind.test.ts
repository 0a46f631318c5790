// Ways in which something changes, or could not be seen, and a preflight might still take it for no change.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { git, Lab, put } from './lab.js';

const LOCAL_SUBMODULES = {
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'protocol.file.allow',
  GIT_CONFIG_VALUE_0: 'always',
};

test.each([
  ['an edit', 'echo 4.3 > text/table.txt'],
  ['a new file', 'echo 4.3 > text/more.txt'],
  ['a commit', 'cd text; echo 4.3 > table.txt; git commit -qam Moved'],
])('%s in a submodule is a change', async (_, command) => {
  const lab = new Lab({ analysis: { apply: ['sh run.sh', `test $INTRAY_HANDOFF_REF = 1 || { ${command}; }`] } });
  Object.assign(lab.env, LOCAL_SUBMODULES);
  git(lab.analysis, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', lab.paper, 'text');
  git(lab.analysis, 'config', '-f', '.gitmodules', 'submodule.text.ignore', 'all');
  lab.commit(lab.analysis, {});
  const [still, moved] = await Promise.all(['1', '2'].map((n) => lab.mechanical('library', 'Bump', '--release', n)));
  expect((await lab.drained(moved)).promotion).toMatch(/changed 1 file: text/);
  expect(lab.receipt(still).disposition).toBe('done');
});

test('a build that goes by file times, as make does, finds its committed output out of date', async () => {
  const make = 'if [ -n "$(find ../library/mean.sh -newer table.txt)" ]; then sh ../library/mean.sh > table.txt; fi';
  const lab = new Lab({ analysis: { apply: ['git diff-index --quiet HEAD', make], results: undefined } });
  lab.commit(lab.analysis, { 'table.txt': '4.1\n' });
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  expect((await lab.drained(await lab.mechanical('library', 'Bump'))).promotion).toMatch(/changed 1 file: table\.txt/);
});

test('a result that is a link to somewhere else cannot be compared', async () => {
  const lab = new Lab({ analysis: { apply: ['echo 4.3 > figures/mean.txt'], results: ['figures'] } });
  put(lab.home, { 'store/mean.txt': '4.1\n' });
  fs.symlinkSync('../store', `${lab.analysis}/figures`);
  lab.commit(lab.analysis, {});
  expect((await lab.drained(await lab.mechanical('library', 'Bump'))).promotion).toMatch(/links to.*: figures/);
});

test('a result that is a link to another result can', async () => {
  const lab = new Lab({ analysis: { apply: ['sh run.sh; ln -s mean.txt out/latest'] } });
  fs.symlinkSync('mean.txt', `${lab.analysis}/out/latest`);
  expect((await lab.drained(await lab.mechanical('library', 'Bump'))).disposition).toBe('done');
});

test.each(['git add -A', 'git commit -qam Moved'])('a write into a sibling is seen after %s', async (command) => {
  const lab = new Lab({ analysis: { apply: [`sh run.sh; cd ../paper; echo 9 > table.txt; ${command}`] } });
  expect((await lab.drained(await lab.mechanical('library', 'Bump'))).promotion).toMatch(/checkout of paper changed/);
});

test("a release that the sender's checkout has never heard of cannot pass", async () => {
  const lab = new Lab();
  const address = lab.handwrite(
    'analysis/bump',
    'from: library\nclass: mechanical\ntrigger: {kind: release, ref: 2.0}',
  );
  expect((await lab.drained(address)).promotion).toMatch(/checkout of library has no tag 2\.0/);
});

async function chain(lab: Lab) {
  const first = await lab.send('library', 'New method');
  return [first, await lab.mechanical('analysis', 'Rebuild', '--depends-on', first)];
}

test('work that was done by hand in a worktree must be merged first', async () => {
  const lab = new Lab();
  const [first, second] = await chain(lab);
  await lab.run('handoff', 'approve', first, '--by-hand');
  const cwd = `${lab.home}/side`;
  git(lab.analysis, 'worktree', 'add', '-q', cwd);
  lab.commit(cwd, { 'notes.txt': '4.3\n' });
  await lab.start(['handoff', 'done', first], { cwd, env: { INTRAY_OFFICE: lab.root } }).ended;
  expect((await lab.drained(second)).promotion).toMatch(/checkout of analysis does not have the commit/);
});

test('work that a person did not commit in a worktree cannot pass for no change', async () => {
  const lab = new Lab();
  const [first, second] = await chain(lab);
  await lab.run('handoff', 'approve', first, '--by-hand');
  const cwd = `${lab.home}/side`;
  git(lab.analysis, 'worktree', 'add', '-q', cwd);
  fs.appendFileSync(`${cwd}/run.sh`, '# 4.3\n');
  await lab.start(['handoff', 'done', first], { cwd, env: { INTRAY_OFFICE: lab.root } }).ended;
  expect(lab.receipt(first)).toMatchObject({ disposition: 'done', moved: ['run.sh'], left_in: cwd });
  expect((await lab.drained(second)).promotion).toMatch(/run\.sh in the checkout of analysis has not been made again/);
});

test('work that a task did not commit cannot pass for no change', async () => {
  const lab = new Lab({}, 'echo "# 4.3" >> run.sh; echo Reran');
  const [first, second] = await chain(lab);
  await lab.run('approve', first);
  await lab.drain();
  expect(lab.receipt(first).disposition).toBe('done');
  expect(lab.receipt(second).promotion).toMatch(/checkout of analysis does not have the commit/);
  expect(git(lab.analysis, 'show', `${lab.receipt(first).commit}:run.sh`)).toContain('# 4.3');
  git(lab.analysis, 'merge', '-q', lab.receipt(first).branch);
  expect((await lab.drained(await lab.mechanical('analysis', 'Late', '--depends-on', first))).disposition).toBe('done');
});

test('a result that moved in a task is renewed neither by a write to another, nor by one before it closed', async () => {
  const lab = new Lab({}, 'sh run.sh; echo Reran');
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  const [first, second] = await chain(lab);
  await lab.run('approve', first);
  put(lab.analysis, { 'out/notes.txt': '', 'out/mean.txt': '4.1\n' });
  await lab.drain();
  expect(lab.receipt(first).disposition).toBe('done');
  expect(lab.receipt(second).promotion).toMatch(/out\/mean\.txt in the checkout of analysis has not been made again/);
});

test('a folder that its commands made read-only holds up no preflight', async () => {
  const lab = new Lab({ analysis: { apply: ['sh run.sh; chmod a-w out'] } });
  expect((await lab.drained(await lab.mechanical('library', 'Bump'))).disposition).toBe('done');
  expect(fs.readdirSync(lab.path('_shared/.run/preflights'))).toEqual([]);
});
