// Handoffs whose work is done in the office's checkouts, and reaches the owner's by `intray merge`.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { git, Lab, put } from './lab.js';

const NOTE = 'echo 4.3 > notes.txt; git add -A; git commit -qm Notes; echo Reran';
const UNMERGED = /checkout of \w+ does not have the commit/;

async function closed(analysis: object, script: string) {
  const lab = new Lab({ analysis }, script);
  const first = await lab.send('library', 'New method');
  const { task } = await lab.json('handoff', 'approve', first);
  let count = 0;
  const dependant = async () =>
    lab.drained(await lab.mechanical('analysis', `Rebuild ${++count}`, '--depends-on', first));
  return { lab, first, task, dependant };
}

test.each(['commit', 'squash'])('a dependency counts once it has landed, with merge: %s', async (merge) => {
  const { lab, task, dependant } = await closed({ merge }, NOTE);
  await lab.drain();
  expect((await dependant()).promotion).toMatch(UNMERGED);
  await lab.run('merge', task);
  lab.commit(lab.analysis, { 'notes.txt': 'Edited since\n' });
  expect((await dependant()).disposition).toBe('done');
});

test.each(['commit', 'squash'])('one that landed on origin, with merge: %s, counts once pulled', async (merge) => {
  const { lab, task, dependant } = await closed({ merge }, NOTE);
  git(lab.home, 'clone', '-q', '--bare', lab.analysis, 'origin.git');
  git(lab.analysis, 'remote', 'add', 'origin', `${lab.home}/origin.git`);
  await lab.drain();
  await lab.run('merge', task);
  expect((await dependant()).promotion).toMatch(UNMERGED);
  git(lab.analysis, 'pull', '-q', 'origin', 'main');
  expect((await dependant()).disposition).toBe('done');
});

test("the owner's own squash counts, with no record of the change", async () => {
  const { lab, first, dependant } = await closed({}, NOTE);
  await lab.drain();
  fs.rmSync(lab.path('_shared/.state/changes'), { recursive: true });
  git(lab.analysis, 'merge', '-q', '--squash', lab.receipt(first).branch);
  lab.commit(lab.analysis, {});
  expect((await dependant()).disposition).toBe('done');
});

test.each([
  ['the run', {}, 'sh run.sh; echo Reran'],
  ['setup', { setup: 'sh run.sh' }, 'echo Reran'],
  ['verify', { apply: undefined, verify: 'sh run.sh', tracks_upstream: true }, 'echo Reran'],
  ['the run, in a kept folder', { keep: ['out'] }, 'sh run.sh; echo Reran'],
])('results that were made by %s are checked, and kept for the owner', async (_, analysis, script) => {
  const { lab, first, dependant } = await closed(analysis, script);
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  await lab.drain();
  const receipt = lab.receipt(first);
  expect(receipt).toMatchObject({ disposition: 'done', moved: ['out/mean.txt'] });
  expect(fs.readFileSync(`${receipt.left_in}/out/mean.txt`, 'utf8')).toBe('4.3\n');
  expect((await dependant()).promotion).toMatch(/out\/mean\.txt in the checkout of analysis has not been made again/);
});

test('results are found in a repository that is a folder of a larger one', async () => {
  const lab = new Lab({}, 'mkdir out; echo 4.3 > out/mean.txt; echo Reran');
  lab.commit(lab.analysis, { 'part/README': '' });
  put(lab.analysis, { 'part/out/mean.txt': '4.1\n' });
  lab.configure({
    analysis: { path: `${lab.analysis}/part`, verify: [], apply: 'mkdir out; echo 4.3 > out/mean.txt' },
  });
  const address = await lab.send('library', 'New method');
  await lab.run('approve', address);
  await lab.drain();
  expect(lab.receipt(address)).toMatchObject({ disposition: 'done', moved: ['out/mean.txt'] });
});

test('a verify that needs the results lets the handoff close, but does not verify the commit', async () => {
  const { lab, first, task } = await closed({ verify: 'test -e out/mean.txt' }, `sh run.sh; ${NOTE}`);
  await lab.drain();
  expect(lab.receipt(first).disposition).toBe('done');
  expect((await lab.json('show', task)).report).toContain('Passed only with files that no commit holds');
  expect(await lab.json('changes')).toMatchObject([{ state: 'red' }]);
});

test('a run sends its own commit, which counts once its branch has been squashed', async () => {
  const send = (title: string) => `intray handoff send ${title} --class mechanical`;
  const lab = new Lab(
    { library: { merge: 'squash' } },
    `echo 'echo 4.1 # first' > mean.sh; ${send('Early')} 2> "$INTRAY_OFFICE/refusal"
    git commit -qam First; git rev-parse HEAD > "$INTRAY_OFFICE/commit"; ${send('Sent')}
    echo 'echo 4.1 # second' > mean.sh; git commit -qam Second; echo Done`,
  );
  const task = await lab.add('analyst', 'Tidy', '--repo', 'library');
  await lab.drain();
  const [commit] = lab.lines('commit');
  expect(lab.read('refusal')).toMatch(/mean\.sh.*Commit first/);
  const address = `analysis/library-${commit.slice(0, 7)}-sent`;
  expect(await lab.json('handoff', 'ls', '--all')).toMatchObject([{ id: address }]);
  expect(lab.receipt(address).promotion).toMatch(UNMERGED);

  await lab.run('merge', task);
  await lab.run('handoff', 'approve', address, '--by-hand');
  expect((await lab.json('handoff', 'done', address)).check).toBe('passed');
});
