import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, until } from '../support/office.js';
import { Lab } from './lab.js';

test('approval makes a task with the evidence, whose outcome becomes the receipt', async () => {
  const lab = new Lab();
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  const address = await lab.mechanical(
    'library',
    '平均を直した',
    '--body',
    '---\nassignee: nobody\n---\n再実行してください',
  );
  const early = (await lab.json('handoff', 'show', address)).hash;
  expect((await lab.try('approve', address)).stderr).toMatch(/not waiting for approval/);
  await lab.drained(address);
  expect((await lab.try('approve', address, '--hash', early)).stderr).toMatch(/has changed since you saw it/);
  await lab.run('approve', address, '--hash', (await lab.json('handoff', 'show', address)).hash);

  expect(frontmatterOf(lab.text('inbox'))).toMatchObject({ assignee: 'analyst', repo: 'analysis', handoff: address });
  const copy = `${lab.analysis}/plans/${address.split('/')[1]}.md`;
  expect(fs.readFileSync(copy, 'utf8')).toBe(lab.read(lab.fileOf(address, 'queue')));
  await lab.drain();
  expect(lab.read('task.txt')).toMatch(/再実行してください[\s\S]*-4\.1\n\+4\.3/);
  expect(lab.receipt(address)).toMatchObject({
    disposition: 'done',
    promoted_to: 'substantive',
    approved_by: 'person (cli)',
  });
  const { evidence, diff } = await lab.json('handoff', 'show', address);
  expect([evidence, diff]).toEqual([expect.stringContaining('Reran it'), expect.stringContaining('+4.3')]);
  expect((await lab.json('report')).notices).toEqual([]);
});

test("the repository's commands reach its siblings from the task's checkout too, and see its results", async () => {
  const lab = new Lab({ analysis: { verify: ['grep 4.3 out/mean.txt'] } }, { script: 'sh run.sh', attempts: 1 });
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  for (const title of ['First', 'Second']) await lab.run('approve', await lab.send('library', title));
  await lab.drain();
  expect(await lab.json('handoff', 'ls', '--all')).toMatchObject([{ state: 'done' }, { state: 'done' }]);
});

test('a failed task keeps it open until a retry succeeds', async () => {
  const lab = new Lab({}, { script: 'test -e "$INTRAY_OFFICE/gate-fixed"', attempts: 1 });
  const address = await lab.send('library', 'New method');
  const { task } = await lab.json('handoff', 'approve', address);
  await lab.up();
  await lab.becomes(address, 'blocked');
  expect(await lab.attention()).toContainEqual(expect.objectContaining({ kind: 'handoff-blocked', task: address }));
  lab.open('fixed');
  await lab.run('retry', task);
  await lab.becomes(address, 'done');
});

test('a cancelled task abandons it, and a deleted one can be made again', async () => {
  const lab = new Lab();
  const address = await lab.send('library', 'New method');
  await lab.run('approve', address);
  fs.rmSync(`${lab.dir('inbox')}/${lab.files('inbox')[0]}`);
  expect((await lab.drained(address)).reason).toMatch(/is gone/);
  await lab.run('cancel', (await lab.json('handoff', 'approve', address)).task);
  expect((await lab.drained(address)).disposition).toBe('abandoned');
});

test('an approval that a crash cut short still gets its one task', async () => {
  const lab = new Lab();
  const address = await lab.send('library', 'New method');
  const approved = '---\ndisposition: in_progress\napproved_at: 2027-01-04T10:30:00Z\nrole: analyst\n---\n';
  for (const _ of ['before the task was made', 'before the receipt named it']) {
    lab.write(lab.fileOf(address, 'receipts'), approved);
    const { task } = await lab.drained(address);
    expect(lab.files('inbox')).toEqual([expect.stringContaining(task)]);
  }
});

test('an interactive receiver is briefed, and closes it only after approval', async () => {
  const lab = new Lab();
  const inAnalysis = (...args: string[]) =>
    lab.start(['handoff', ...args], { cwd: lab.analysis, env: { INTRAY_OFFICE: lab.root } }).ended;
  expect(await lab.run('handoff', 'brief', 'paper')).toBe('');
  const address = await lab.send('library', 'New method', '--verify', 'test -e checked');
  expect((await inAnalysis('brief')).stdout).toContain(`${address} [awaiting_approval]`);
  expect((await inAnalysis('done', address)).stderr).toMatch(/has not been approved/);
  await lab.run('handoff', 'approve', address, '--by-hand');
  expect(lab.files('inbox')).toEqual([]);
  expect((await inAnalysis('brief')).stdout).toContain(`Working copy: ${lab.analysis}/plans/`);
  expect((await inAnalysis('done', address)).stderr).toMatch(/"test -e checked" exited with code 1/);
  lab.commit(lab.analysis, { checked: '' });
  await inAnalysis('done', address, 'Reran');
  expect(lab.receipt(address)).toMatchObject({ disposition: 'done', reason: 'Reran' });
});

test('a run may send and look, but not decide', async () => {
  const script = `
    A=$(intray handoff send "Numbers moved")
    for command in "handoff ls" "handoff show $A" "handoff brief" "approve $A" "reject $A" "handoff approve $A" \\
      "handoff reject $A" "handoff done $A"; do intray $command >/dev/null 2>&1; echo $? >> "$INTRAY_OFFICE/codes"; done`;
  const lab = new Lab({}, script);
  await lab.add('analyst', 'Rerun', '--repo', 'analysis');
  await lab.drain();
  expect(lab.lines('codes').join('')).toBe('00011111');
  expect(await lab.json('handoff', 'ls')).toMatchObject([
    { from: 'analysis', to: 'paper', state: 'awaiting_approval' },
  ]);
});

test('what lies open for long is reported, once', async () => {
  const lab = new Lab({}, { script: 'true', stall_after: '1s', tick: '200ms' });
  const address = await lab.send('library', 'New method');
  await lab.run('handoff', 'approve', address, '--by-hand');
  await lab.up();
  const notices = await until(async () => {
    const { notices } = await lab.json('report', '--keep');
    return notices.length > 0 && notices;
  });
  expect(notices).toMatchObject([{ kind: 'handoff-open', task: address }]);
});

test("a person's word goes by where the task is now, not by a receipt that lags", async () => {
  const lab = new Lab({}, { script: 'true', runner: 'none', command: undefined });
  const address = await lab.send('library', 'New method');
  const { task } = await lab.json('handoff', 'approve', address);
  await lab.run('claim', 'analyst');
  await lab.run('fail', task, 'No data');
  expect((await lab.drained(address)).disposition).toBe('blocked');
  await lab.run('retry', task);
  expect((await lab.try('approve', address)).stderr).toMatch(/not waiting for approval/);
  expect(lab.files('inbox')).toHaveLength(1);
  await lab.run('claim', 'analyst');
  await lab.run('done', task);
  expect((await lab.try('approve', address)).stderr).toMatch(/Its task succeeded, and the work is being checked/);
  expect((await lab.drained(address)).disposition).toBe('done');
});

test('an approval whose task cannot be made blocks only itself', async () => {
  const lab = new Lab();
  const [stuck, other] = [await lab.send('library', 'New method'), await lab.mechanical('library', 'Bump')];
  const approved = '---\ndisposition: in_progress\napproved_at: 2027-01-04T10:30:00Z\nrole: retired\n---\n';
  lab.write(lab.fileOf(stuck, 'receipts'), approved);
  expect((await lab.drained(other)).disposition).toBe('done');
  expect(lab.receipt(stuck)).toMatchObject({ disposition: 'blocked', reason: expect.stringContaining('retired') });
  await lab.run('approve', stuck);
  expect(lab.text('inbox')).toContain('sh run.sh');
});

test('with no daemon to follow its task, it is reported', async () => {
  const lab = new Lab({}, { script: 'true', stall_after: '1s' });
  const address = await lab.send('library', 'New method');
  await lab.run('cancel', (await lab.json('handoff', 'approve', address)).task);
  const open = await until(async () => (await lab.attention()).find(({ kind }) => kind === 'handoff-open'));
  expect(open).toMatchObject({ task: address, remedy: expect.stringContaining('handoff drain analysis') });
});
