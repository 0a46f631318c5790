import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, projectRoot, temporaryDirectory, until } from '../support/office.js';
import { everythingIn, git, Lab, put } from './lab.js';

describe('library → analysis → paper', () => {
  test('a rerun that changes nothing completes alone, all the way down', async () => {
    const lab = new Lab();
    lab.commit(lab.library, { 'mean.sh': '# tidied\necho 4.1\n' });
    const first = await lab.mechanical('library', 'Tidy up');
    const second = await lab.mechanical('analysis', 'Rebuild', '--depends-on', first);
    await lab.drain();
    expect([first, second].map((address) => lab.receipt(address).disposition)).toEqual(['done', 'done']);
    expect(await lab.attention()).toEqual([]);
    expect(await lab.json('report')).toEqual({ requests: [], notices: [] });
  });

  test('one that moves a number is promoted and waits, and no checkout is touched', async () => {
    const lab = new Lab();
    lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
    put(lab.analysis, { 'draft.txt': 'not committed' });
    const before = everythingIn(lab.home);
    const first = await lab.mechanical('library', 'Bump');
    const second = await lab.mechanical('analysis', 'Rebuild', '--depends-on', first);
    await lab.drain();
    expect(everythingIn(lab.home)).toEqual(before);
    expect(fs.readdirSync(lab.path('_shared/.run/preflights'))).toEqual([]);
    expect(lab.receipt(first)).toMatchObject({ disposition: 'awaiting_approval', promoted_to: 'substantive' });
    expect(lab.receipt(second)).toMatchObject({ disposition: 'blocked', reason: `Waiting for ${first}.` });
    expect((await lab.json('handoff', 'show', first)).diff).toContain('-4.1\n+4.3\n');
    expect(await lab.attention()).toMatchObject([{ kind: 'handoff', task: first }]);
    await lab.drain();
    expect((await lab.json('report')).notices).toMatchObject([{ kind: 'handoff', task: first }]);
    await lab.drain();
    expect((await lab.json('report')).notices).toEqual([]);
  });

  test('work that is still on a branch upstream cannot pass for no change', async () => {
    const lab = new Lab({}, 'echo 4.3 > notes.txt; git add -A; git commit -qm Rerun; echo Reran');
    const first = await lab.send('library', 'New method');
    const second = await lab.mechanical('analysis', 'Rebuild', '--depends-on', first);
    await lab.run('approve', first);
    await lab.drain();
    expect(lab.receipt(first).disposition).toBe('done');
    expect(lab.receipt(second).promotion).toMatch(/checkout of analysis does not have the commit/);
  });
});

test("results that moved only in a task's checkout cannot pass for no change", async () => {
  const lab = new Lab({}, 'mkdir out; echo 4.3 > out/mean.txt; echo Reran');
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  const first = await lab.send('library', 'New method');
  const early = await lab.mechanical('analysis', 'Early', '--depends-on', first);
  await lab.run('approve', first);
  await lab.drain();
  expect(lab.receipt(early).promotion).toMatch(/mean\.txt in the checkout of analysis has not been made again/);
  put(lab.analysis, { 'out/mean.txt': '4.3\n' });
  const late = await lab.mechanical('analysis', 'Late', '--depends-on', first);
  expect((await lab.drained(late)).promotion).toMatch(/changed 1 file: table\.txt/);
});

describe('a promotion', () => {
  test.each([
    ['a failing verify', { verify: ['echo 壊れた; exit 3'] }, /exited with code 3/],
    ['a failing apply', { apply: ['false'] }, /"false" exited/],
    ['a new file', { apply: ['sh run.sh; touch 図.png'] }, /changed 1 file: 図\.png/],
    ['a change that is committed', { apply: ['sh run.sh; echo >> run.sh; git commit -qam Hide'] }, /run\.sh/],
    ['a new result', { apply: ['sh run.sh; echo > out/more.txt'] }, /out\/more\.txt/],
    ['a result that is not made again', { apply: ['true'] }, /did not make these results again: out\/mean\.txt/],
    ['results that name nothing', { results: ['otu/'] }, /No file matches.*otu/],
    ['a write into a sibling', { apply: ['sh run.sh; echo 9 > ../paper/table.txt'] }, /checkout of paper changed/],
    ['no apply', { apply: undefined }, /could not have seen the change/],
    ['nothing to run', { apply: undefined, verify: undefined, tracks_upstream: true }, /could not have seen/],
  ])('follows from %s', async (_, analysis, promotion) => {
    const lab = new Lab({ analysis });
    const receipt = await lab.drained(await lab.mechanical('library', 'Bump'));
    expect(receipt.disposition).toBe('awaiting_approval');
    expect(receipt.promotion).toMatch(promotion);
    expect(git(lab.analysis, 'log', '--all', '--format=%s')).toBe('Change');
  });

  test('follows from a command that the repository does not list, which is not run', async () => {
    const lab = new Lab();
    for (const option of ['--apply', '--verify']) {
      const address = await lab.mechanical('library', `Own ${option}`, option, `touch ${lab.path('ran')}`);
      expect((await lab.drained(address)).promotion).toMatch(/does not list/);
      expect((await lab.json('handoff', 'show', address)).evidence).toContain(`touch ${lab.path('ran')}`);
    }
    expect(fs.existsSync(lab.path('ran'))).toBe(false);
  });

  test("follows from a change that the sender's checkout does not have", async () => {
    const lab = new Lab();
    git(lab.library, 'switch', '-qc', 'next');
    const commit = lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
    git(lab.library, 'tag', 'v2.0');
    git(lab.library, 'switch', '-q', 'main');
    for (const trigger of [
      ['--commit', commit],
      ['--release', '2.0'],
    ]) {
      const receipt = await lab.drained(await lab.mechanical('library', 'Bump', ...trigger));
      expect(receipt.promotion).toMatch(/checkout of library does not have the commit/);
    }
  });

  test("follows from the role's timeout", async () => {
    const lab = new Lab({ analysis: { apply: ['sleep 600'] } }, { script: 'true', timeout: '1s' });
    expect((await lab.drained(await lab.mechanical('library', 'Bump'))).promotion).toMatch(/timed out after 1s/);
  });

  test('keeps a huge diff short', async () => {
    const lab = new Lab({ analysis: { apply: ['mkdir out; seq 300000 > out/mean.txt'] } });
    const address = await lab.mechanical('library', 'Bump');
    await lab.drained(address);
    const { diff, evidence } = await lab.json('handoff', 'show', address);
    expect(diff.length).toBeLessThan(70_000);
    expect(evidence).toContain('cut short');
  });
});

test.each([
  ['tracks_upstream and no apply', { apply: undefined, verify: ['sh run.sh'], tracks_upstream: true }],
  ['results as a glob', { results: ['out/**/*.txt'] }],
  ['ignored files that are not results', { apply: ['sh run.sh; date +%N > out/log'], results: ['out/mean.txt'] }],
  ['the release in its environment', { verify: ['test "$INTRAY_HANDOFF_REF" = 1.4.0'] }],
])('a preflight passes with %s', async (_, analysis) => {
  const lab = new Lab({ analysis });
  expect((await lab.drained(await lab.mechanical('library', 'Bump', '--release', '1.4.0'))).disposition).toBe('done');
});

test('a repository may be a folder within one', async () => {
  const lab = new Lab();
  lab.commit(lab.analysis, { 'part/run.sh': 'mkdir -p out; sh ../../library/mean.sh > out/n.txt' });
  put(lab.analysis, { 'part/out/n.txt': '4.0\n' });
  lab.configure({ analysis: { path: `${lab.analysis}/part` } });
  expect((await lab.drained(await lab.mechanical('library', 'Bump'))).promotion).toMatch(/1 file: part\/out\/n\.txt/);
});

describe('drainers', () => {
  const gated = (lab: Lab) =>
    lab.configure({
      analysis: {
        apply: [`echo $$ >> ${lab.path('pids')}; until [ -e ${lab.path('gate-go')} ]; do sleep 0.02; done; sh run.sh`],
      },
    });

  test('that race act once', async () => {
    const lab = new Lab();
    lab.configure({ analysis: { apply: [`echo $INTRAY_HANDOFF >> ${lab.path('ran')}; sh run.sh`] } });
    const sent = await Promise.all(['a', 'b', 'c'].map((title) => lab.mechanical('library', title)));
    const held = await lab.send('library', 'Big');
    await Promise.all([lab.drain(), ...[1, 2, 3].map(() => lab.run('handoff', 'drain', 'analysis'))]);
    expect(lab.lines('ran').sort()).toEqual(sent);
    expect((await lab.json('report')).notices).toHaveLength(1);
    const approvals = await Promise.all([1, 2, 3].map(() => lab.try('handoff', 'approve', held)));
    expect(approvals.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
    expect(lab.files('inbox')).toHaveLength(1);
  });

  test('take over from one that was killed, once its commands are gone', async () => {
    const lab = new Lab();
    gated(lab);
    const address = await lab.mechanical('library', 'Bump');
    const first = lab.start(['handoff', 'drain', 'analysis']);
    const pid = Number(await until(() => lab.lines('pids')[0]));
    first.child.kill('SIGKILL');
    await first.ended;
    const second = lab.drained(address);
    await until(() => lab.lines('pids').length === 2);
    expect(isAlive(pid)).toBe(false);
    lab.open('go');
    expect((await second).disposition).toBe('done');
  });

  test('that are stopped leave the request to the next, unpromoted', async () => {
    const lab = new Lab();
    gated(lab);
    const address = await lab.mechanical('library', 'Bump');
    const daemon = await lab.up();
    await until(() => lab.lines('pids')[0]);
    daemon.child.kill('SIGTERM');
    expect((await daemon.ended).code).toBe(0);
    lab.open('go');
    expect((await lab.drained(address)).disposition).toBe('done');
  });

  test('do not keep a person waiting, nor overwrite their word', async () => {
    const lab = new Lab();
    gated(lab);
    const address = await lab.mechanical('library', 'Bump');
    const draining = lab.drained(address);
    await until(() => lab.lines('pids')[0]);
    await lab.run('reject', address, 'Not now');
    lab.open('go');
    expect(await draining).toMatchObject({ disposition: 'rejected', reason: 'Not now' });
  });

  test('notice at once while they run, and rest while the office is paused', async () => {
    const lab = new Lab({}, { script: 'true', tick: '1h' });
    await lab.up();
    await lab.becomes(await lab.mechanical('library', 'First'), 'done');
    await lab.run('pause');
    const second = await lab.mechanical('library', 'Second');
    await lab.becomes(await lab.send('library', 'Third'), 'awaiting_approval');
    expect(lab.receipt(second).disposition).toBe('in_progress');
    expect(lab.receipt(second).preflights_begun).toBeUndefined();
    await lab.run('resume');
    await lab.becomes(second, 'done');
  });
});

test('a full disk is no verdict on a request, until the third try', async () => {
  const lab = new Lab();
  const address = await lab.mechanical('library', 'Nothing new', '--to', 'analysis');
  const drainOnFullDisk = () => {
    const point = 'mkdir _shared/.run/preflights/analysis/tree #1';
    const plan = { root: lab.root, command: 'handoff', log: `${temporaryDirectory()}/calls`, point, fault: 'ENOSPC' };
    const preload = JSON.stringify(`${projectRoot}/test/reliability/matrix/fault.cjs`);
    const env = { NODE_OPTIONS: `--require ${preload}`, FAULT_PLAN: JSON.stringify(plan) };
    return lab.start(['handoff', 'drain', 'analysis'], { env }).ended;
  };
  for (const begun of [1, 2]) {
    expect((await drainOnFullDisk()).code).toBe(1);
    expect(lab.receipt(address)).toMatchObject({ preflights_begun: begun });
    expect(lab.receipt(address).promotion).toBeUndefined();
  }
  await drainOnFullDisk();
  expect(lab.receipt(address).promotion).toContain('could not be run. ENOSPC');
});
