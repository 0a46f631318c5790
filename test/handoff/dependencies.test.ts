import fs from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../support/office.js';
import { Lab } from './lab.js';

test('each policy, when a dependency in another repository is rejected', async () => {
  const lab = new Lab();
  const upstream = await lab.send('library', 'New method');
  const waiting = {};
  for (const policy of ['ask', 'abandon', 'continue']) {
    const options = ['--depends-on', upstream.split('/')[1], '--on-dependency-rejected', policy];
    waiting[policy] = await lab.mechanical('analysis', policy, ...options);
  }
  const further = await lab.mechanical(
    'analysis',
    'Further',
    '--depends-on',
    waiting.abandon,
    '--on-dependency-rejected',
    'abandon',
  );
  const dispositions = () => [...Object.values(waiting), further].map((address) => lab.receipt(address).disposition);
  await lab.drained(further);
  expect(dispositions()).toEqual(['blocked', 'blocked', 'blocked', 'blocked']);
  expect((await lab.try('approve', waiting.ask)).stderr).toContain(`Waiting for ${upstream}`);
  await lab.run('reject', upstream);
  await lab.drained(further);
  expect(dispositions()).toEqual(['awaiting_approval', 'abandoned', 'done', 'abandoned']);
  expect(lab.receipt(waiting.ask).reason).toBe(`It depends on ${upstream}, which was rejected.`);
  await lab.run('approve', waiting.ask);
  expect((await lab.drained(waiting.ask)).disposition).toBe('in_progress');
});

test('a cycle is blocked and reported, and unblocks once a correction breaks it', async () => {
  const lab = new Lab();
  const a = lab.handwrite('analysis/a', 'from: library\nclass: mechanical\ndepends_on_items: [paper/b]');
  const b = lab.handwrite('paper/b', 'from: analysis\nclass: mechanical\ndepends_on_items: a');
  await lab.drain();
  for (const address of [a, b]) {
    expect(lab.receipt(address)).toMatchObject({ disposition: 'blocked', reason: `It is in a cycle: ${a}, ${b}.` });
  }
  expect((await lab.json('report')).notices.map(({ kind }) => kind)).toEqual(['handoff-blocked', 'handoff-blocked']);
  expect(await lab.run('handoff', 'graph')).toMatch(/library +→ analysis[\s\S]*analysis\/a +blocked +after paper\/b/);
  await lab.mechanical('library', 'Without the wait', '--supersedes', 'a');
  await lab.drain();
  expect([a, b].map((address) => lab.receipt(address).disposition)).toEqual(['superseded', 'done']);
});

test('an unknown id blocks until the request arrives', async () => {
  const lab = new Lab();
  const address = await lab.mechanical('analysis', 'Rebuild', '--depends-on', 'late');
  expect(await lab.drained(address)).toMatchObject({
    disposition: 'blocked',
    reason: expect.stringMatching(/unknown/),
  });
  expect(await lab.attention()).toMatchObject([{ task: address }]);
  lab.handwrite('analysis/late', 'from: library\nclass: mechanical');
  await lab.drain();
  expect(lab.receipt(address).disposition).toBe('done');
  expect((await lab.json('report')).notices).toEqual([]);
});

test('a correction supersedes, cancels the old task, and is what dependants wait for', async () => {
  const lab = new Lab();
  const old = await lab.send('library', 'New method');
  const downstream = await lab.mechanical('analysis', 'Rebuild', '--depends-on', old);
  await lab.run('approve', old);
  const correction = await lab.send('library', 'New method', '--body', 'Use the median.', '--supersedes', old);
  expect((await lab.drained(old)).disposition).toBe('superseded');
  expect(await lab.json('ls')).toMatchObject([{ outcome: 'cancelled' }]);
  expect((await lab.drained(downstream)).reason).toBe(`Waiting for ${correction}.`);
  await lab.run('approve', correction);
  await lab.drain();
  expect(lab.receipt(downstream).disposition).toBe('done');
});

test('an edit to a request that was seen blocks it until it is undone; line ends are no edit', async () => {
  const lab = new Lab();
  const address = await lab.send('library', 'New method');
  const file = lab.fileOf(address, 'queue');
  const original = lab.read(file);
  await lab.drained(address);
  lab.write(file, original.replace('substantive', 'mechanical'));
  expect(await lab.drained(address)).toMatchObject({ disposition: 'blocked', reason: expect.stringMatching(/edited/) });
  expect((await lab.try('approve', address)).code).toBe(1);
  lab.write(file, original.replaceAll('\n', '\r\n'));
  expect((await lab.drained(address)).disposition).toBe('awaiting_approval');

  await lab.run('reject', address);
  fs.appendFileSync(lab.path(file), 'And one more thing.');
  expect((await lab.drained(address)).disposition).toBe('rejected');
  expect(await lab.attention()).toMatchObject([{ task: address, text: expect.stringMatching(/edited/) }]);
});

test('a hand-written request off the declared edges is blocked until the edge is declared', async () => {
  const lab = new Lab();
  const address = lab.handwrite('paper/direct', 'from: library\nclass: mechanical');
  expect((await lab.drained(address)).reason).toMatch(/does not say that paper depends on library/);
  lab.configure({ paper: { depends_on: ['analysis', 'library'] } });
  expect((await lab.drained(address)).disposition).toBe('done');
});

test('with many on file, all are listed and an edit is still seen', async () => {
  const lab = new Lab();
  for (let n = 0; n < 300; n++) lab.handwrite(`analysis/r${n}`, 'from: library', 'Old');
  await lab.drained('analysis/r7');
  expect(await lab.json('handoff', 'ls')).toHaveLength(300);
  lab.handwrite('analysis/r7', 'from: library', 'New');
  expect(await lab.json('handoff', 'ls', '--state', 'blocked')).toMatchObject([{ id: 'analysis/r7' }]);
});

test('an edit to a closed request cannot supersede an open one', async () => {
  const lab = new Lab();
  const closed = lab.handwrite('analysis/closed', 'from: library\nclass: mechanical');
  const open = lab.handwrite('analysis/open', 'from: library');
  await lab.drained(closed);
  lab.handwrite(closed, 'from: library\nclass: mechanical\nsupersedes: open');
  expect((await lab.drained(open)).disposition).toBe('awaiting_approval');
});

test('a request whose name has full-width letters can be depended on', async () => {
  const lab = new Lab();
  lab.handwrite('analysis/再実行（２回目）', 'from: library\nclass: mechanical');
  const next = lab.handwrite('analysis/next', 'from: library\nclass: mechanical\ndepends_on_items: 再実行（２回目）');
  expect((await lab.drained(next)).disposition).toBe('done');
});

test('among many closed handoffs, neither status nor a daemon misses one that is new or spoilt', async () => {
  const lab = new Lab({}, { script: 'true', tick: '300ms' });
  for (let n = 0; n < 300; n++) {
    const address = lab.handwrite(`analysis/r${n}`, 'from: library');
    lab.write(lab.fileOf(address, 'receipts'), '---\ndisposition: done\n---\n');
  }
  const open = lab.handwrite('analysis/open', 'from: library');
  const daemon = await lab.up();
  await lab.becomes(open, 'awaiting_approval');
  const named = async () => (await lab.attention()).flatMap(({ task, file }) => task ?? file ?? []);
  const spoilt = lab.path(lab.fileOf('analysis/r7', 'queue'));

  daemon.child.kill('SIGSTOP');
  try {
    expect(await named()).toEqual([open]);
    fs.writeFileSync(spoilt, 'Spoilt');
    expect(await named()).toEqual([open, spoilt]);
    const fresh = lab.handwrite('analysis/fresh', 'from: library');
    expect(await named()).toEqual([fresh, open, spoilt]);
    fs.rmSync(lab.path(lab.fileOf(fresh, 'queue')));
  } finally {
    daemon.child.kill('SIGCONT');
  }
  const notices = lab.path('_shared/.state/notices');
  const toldOf = (file: string) => fs.readFileSync(`${notices}/${file}`, 'utf8').includes('queue/r7.md');
  await until(() => fs.readdirSync(notices).some(toldOf));
  expect(await named()).toEqual([open, spoilt]);
});
