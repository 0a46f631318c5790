import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, projectRoot, start, TestOffice, temporaryDirectory } from '../support/office.js';
import { GIT_ENV, git, Lab } from './lab.js';

test('sending fans out along declared edges, once', async () => {
  const lab = new Lab({ paper: { depends_on: ['analysis', 'library'] } });
  const commit = git(lab.library, 'rev-parse', 'HEAD');
  const id = `library-${commit.slice(0, 7)}-欠損値を除く`;
  const args = [
    'handoff',
    'send',
    '欠損値を除く',
    '--from',
    'library',
    '--body',
    '理由: 平均が変わる',
    '--verify',
    'make a #b',
  ];
  const sent = (await Promise.all([1, 2, 3].map(() => lab.json(...args)))).flat();
  expect(sent.filter((one) => one.sent).map(({ address }) => address)).toEqual([`analysis/${id}`, `paper/${id}`]);
  expect(frontmatterOf(lab.read(lab.fileOf(`paper/${id}`, 'queue')))).toEqual({
    chain_id: id,
    from: 'library',
    to: 'paper',
    trigger: { kind: 'commit', ref: commit },
    class: 'substantive',
    depends_on_items: [],
    on_dependency_rejected: 'ask',
    verify: ['make a #b'],
    created: new Date(git(lab.library, 'log', '-1', '--format=%cI')),
  });
  expect(await lab.json('handoff', 'ls')).toMatchObject([{ disposition: null }, { disposition: null }]);
  expect((await lab.json('handoff', 'show', `paper/${id}`)).verify).toEqual(['make a #b']);
  expect((await lab.try('handoff', 'show', id)).stderr).toMatch(/matches 2 handoffs/);
  expect((await lab.try(...args, '--class', 'mechanical')).stderr).toContain(`--supersedes ${id}`);
});

test.each([
  [['--from', 'library', '--to', 'paper'], /paper does not depend on library/],
  [['--from', 'paper'], /No repository depends on paper/],
  [['--from', 'libary'], /Did you mean "library"/],
  [['--from', 'library', '--commit', 'abc1234'], /has no commit "abc1234"/],
  [['--from', 'library', '--release', '1; reboot'], /It must be a commit or a version/],
  [['--from', 'library', '--supersedes', 'nothing'], /no request nothing to supersede/],
  [[], /from is needed/],
])('sending with %j is refused, and writes nothing', async (options, message) => {
  const lab = new Lab();
  expect((await lab.try('handoff', 'send', 'Change', ...options)).stderr).toMatch(message);
  expect(fs.existsSync(lab.path('state'))).toBe(false);
});

test('a request as a person types it works', async () => {
  const lab = new Lab();
  const text =
    '\uFEFF---\nFrom： library\nclass: Mechanical\ntrigger:\n\tkind: release\n\tref: 1.10\n---\n再実行して\n';
  git(lab.library, 'tag', 'v1.10');
  lab.write(lab.fileOf('analysis/library-1.10-再実行', 'queue'), text.replaceAll('\n', '\r\n'));
  expect(await lab.json('handoff', 'drain', 'analysis')).toMatchObject([
    { state: 'done', title: '再実行して', trigger: { ref: '1.10' } },
  ]);
});

test.each([
  ['class: mechanical', /from is missing/],
  ['from: library\nclass: automatic', /mechanical or substantive/],
  ['from: library\ndepends_on: other', /Did you mean "depends_on_items"/],
  ['from: library\nsupercedes: other', /Did you mean "supersedes"/],
  ['from: library\nto: paper', /lies in the queue of analysis/],
])('a bad request (%j) hurts only itself, and works once it is put right', async (keys, message) => {
  const lab = new Lab();
  const bad = lab.handwrite('analysis/bad', keys);
  expect((await lab.drained(await lab.send('library', 'Good'))).disposition).toBe('awaiting_approval');
  expect((await lab.try('check')).stdout).toMatch(message);
  lab.handwrite(bad, 'from: library');
  expect((await lab.drained(bad)).disposition).toBe('awaiting_approval');
});

test('a request that was left beside the queue is reported', async () => {
  const lab = new Lab();
  for (const name of ['bump', 'README']) lab.write(`state/cross-repo-handoffs/analysis/${name}.md`, 'Please look.');
  expect(await lab.attention()).toMatchObject([{ kind: 'bad-file', text: expect.stringMatching(/bump.*in no queue/) }]);
});

test('a receipt that cannot be read is reported, and never overwritten', async () => {
  const lab = new Lab();
  const address = await lab.mechanical('library', 'Bump');
  const conflicted = '---\n<<<<<<< HEAD\ndisposition: done\n---\n';
  lab.write(lab.fileOf(address, 'receipts'), conflicted);
  await lab.run('handoff', 'drain', 'analysis');
  expect((await lab.try('reject', address)).code).toBe(1);
  expect(lab.read(lab.fileOf(address, 'receipts'))).toBe(conflicted);
  expect(await lab.attention()).toMatchObject([{ kind: 'bad-file', text: expect.stringContaining('receipts') }]);
});

test.each([
  [{ result: ['out/'] }, /Did you mean "results"/],
  [{ depends_on: ['libary'] }, /Did you mean "library"/],
  [{ role: 'analist' }, /Did you mean "analyst"/],
  [{ plan_dir: '../elsewhere' }, /inside the repository/],
])('a mistake in repos.yaml (%j) is named, and no dependant is passed over', async (analysis, message) => {
  const lab = new Lab({ analysis });
  expect((await lab.try('check')).stdout).toMatch(message);
  expect((await lab.try('handoff', 'send', 'Change', '--from', 'library')).stderr).toMatch(message);
});

test('a repos.yaml that cannot be read is named as the cause', async () => {
  const lab = new Lab();
  const address = await lab.send('library', 'Change');
  lab.write('repos.yaml', 'repos: [');
  expect((await lab.json('handoff', 'show', address)).reason).toMatch(/repos\.yaml cannot be read/);
});

test('two clones that send and receive at the same time merge with no conflict', async () => {
  const settings = { analysis: { drained_by: 'vm' }, paper: { drained_by: 'laptop' } };
  const vm = new Lab(settings);
  const [toAnalysis, toPaper] = [await vm.mechanical('library', 'Earlier'), await vm.mechanical('analysis', 'Earlier')];
  vm.commit(vm.root, {});
  const laptop = new TestOffice({});
  fs.rmSync(laptop.path('_shared'), { recursive: true });
  git(vm.root, 'clone', '-q', '.', laptop.root);
  fs.mkdirSync(laptop.path('_shared'), { recursive: true });
  [vm.env.INTRAY_CLONE, laptop.env.INTRAY_CLONE] = ['vm', 'laptop'];

  const work = async (office: TestOffice) => {
    for (const from of ['library', 'analysis']) {
      for (const title of ['From both', `From ${office.env.INTRAY_CLONE}`])
        await office.run('handoff', 'send', title, '--from', from);
    }
    await office.drain();
    vm.commit(office.root, {});
  };
  await Promise.all([work(vm), work(laptop)]);
  expect((await laptop.try('handoff', 'drain', 'analysis')).stderr).toMatch(/drained by the clone "vm"/);
  git(vm.root, 'pull', '-q', '--no-rebase', '--no-edit', laptop.root, 'main');
  git(laptop.root, 'pull', '-q', '--no-rebase', vm.root, 'main');

  const all = await laptop.json('handoff', 'ls', '--all');
  expect(all).toHaveLength(8);
  expect(all.filter(({ state }) => state === 'done').map(({ id }) => id)).toEqual([toAnalysis, toPaper]);
  expect(all.filter(({ disposition }) => disposition === null)).toHaveLength(2);
});

test("the sender's git hook reminds until the commit has been sent", async () => {
  const lab = new Lab();
  fs.copyFileSync(`${projectRoot}/skills/handoff-send/git-hook.sh`, `${lab.library}/.git/hooks/post-commit`);
  git(lab.library, 'config', 'intray.office', lab.root);
  const env = { ...GIT_ENV, HOME: temporaryDirectory(), PATH: `${projectRoot}/dist/bin:${process.env.PATH}` };
  const run = async (...argv: string[]) => {
    const { stdout, stderr } = await start(argv, { cwd: lab.library, env }).ended;
    return stdout + stderr;
  };
  const reminder = await run('git', 'commit', '--allow-empty', '-m', 'Change');
  expect(reminder).toContain('library is used by analysis');
  expect(await run('sh', '-c', /intray handoff send.*/.exec(reminder)?.[0] ?? '')).toMatch(/^analysis\/library-/);
  expect(await run('.git/hooks/post-commit')).toBe('');
});

test("the receiver's start-up hook prints what is open", async () => {
  const lab = new Lab();
  const address = await lab.send('library', 'Change');
  git(lab.analysis, 'config', 'intray.office', lab.root);
  const { hooks } = JSON.parse(fs.readFileSync(`${projectRoot}/skills/handoff-receive/claude-settings.json`, 'utf8'));
  const env = { PATH: `${projectRoot}/dist/bin:${process.env.PATH}` };
  const { stdout } = await start(['sh', '-c', hooks.SessionStart[0].hooks[0].command], { cwd: lab.analysis, env })
    .ended;
  expect(stdout).toContain(address);
  expect(stdout).toContain(`intray handoff show --office '${lab.root}' ADDRESS`);
});
