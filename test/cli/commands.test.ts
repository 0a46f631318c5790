import fs from 'node:fs';
import { expect, test } from 'vitest';
import { start, TestOffice, temporaryDirectory, until } from '../support/office.js';

test.each([
  [['stauts'], /Did you mean status/],
  [['add', 'enginer', 'x'], /Did you mean "engineer"/],
  [['add', 'engineer', 'x', '--priorty', 'low'], /Did you mean --priority/],
  [['add', 'engineer', 'x', '--priority', 'high'], /urgent, normal, low/],
  [['add', 'engineer', ' '], /must not be empty/],
  [['add', 'engineer', 'x', '--after', 'nothing'], /No task matches/],
  [['add', 'engineer', 'x', '--repo', 'app'], /no repository "app"/],
  [['add', 'engineer', 'x', '--not-before', 'tomorrow'], /year first/],
  [['add', 'engineer', 'x', '--body-file', '/dev/zero'], /4 MiB/],
  [['ls', '--role', 'enginer'], /Did you mean "engineer"/],
  [['status', '--office', '/'], /not an office/],
])('wrong usage exits 2 and says what to do: %j', async (args, message) => {
  const office = new TestOffice({ engineer: 'true' });
  expect(await office.try(...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  expect(office.files('inbox')).toEqual([]);
});

test('every command has help with an example', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const names = [...(await office.run('--help')).matchAll(/^ {2}([a-z]+) \[options\]/gm)].map(([, name]) => name);
  expect(names.length).toBeGreaterThan(25);
  for (const name of names)
    expect(await office.run(name, '--help')).toMatch(new RegExp(`Examples:\\n.*intray ${name}`));
});

test('the office is found by --office, then INTRAY_OFFICE, then by walking up', async () => {
  const [a, b, c] = [1, 2, 3].map(() => new TestOffice({ engineer: 'true' }));
  const found = async (args, env) =>
    JSON.parse((await a.start([...args, 'status', '--json'], { cwd: a.dir('inbox'), env }).ended).stdout).office;
  expect([
    await found([], {}),
    await found([], { INTRAY_OFFICE: b.root }),
    await found(['--office', c.root], { INTRAY_OFFICE: b.root }),
  ]).toEqual([a.root, b.root, c.root]);
});

test('claim, done, fail and retry work with no daemon', async () => {
  const office = new TestOffice({ legal: {} });
  expect((await office.try('claim', 'legal')).code).toBe(1);
  const waiting = office.start(['claim', 'legal', '--wait', '--json']);
  const first = await office.add('legal', 'first');
  expect(JSON.parse((await waiting.ended).stdout)).toMatchObject({ id: first, state: 'doing' });
  expect(office.files('doing')).toEqual([`${first}__legal__first.md`]);
  expect(await office.json('retry', first)).toMatchObject({ state: 'inbox' });
  const urgent = await office.add('legal', 'urgent', '--priority', 'urgent');
  expect((await office.json('claim', 'legal')).id).toBe(urgent);
  await office.run('done', urgent, 'Signed');
  await office.run('fail', first, 'No such contract');
  expect((await office.try('done', urgent)).stderr).toContain('already ended as succeeded');
  expect(await office.run('report')).toMatch(
    /failed +first[\s\S]*No such contract[\s\S]*succeeded +urgent[\s\S]*Signed/,
  );
  expect(office.files('archive')).toContain(`${first.slice(0, 10)}/${first}__legal__first.md`);
  expect([await office.json('ls'), (await office.json('ls', '--all')).length]).toEqual([[], 2]);
  expect(await office.json('retry', first)).toMatchObject({ state: 'inbox', attempts: 0 });
});

test('two files that share a plain id are told apart by name; flat files in the archive count', async () => {
  const office = new TestOffice({ a: {}, b: {} });
  for (const role of 'ab') office.drop(`2027-01-01-101010__${role}__x.md`, `For ${role}`);
  office.drop('2026-01-01-101010__a__old.md', 'Old', 'archive');
  expect(await office.try('cancel', '2027-01-01-101010')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('matches 2 tasks'),
  });
  expect((await office.json('cancel', '101010__b')).title).toBe('For b');
  expect((await office.json('show', '2026-01-01-101010')).state).toBe('archive');
  office.drop('2026-01-01-101010__a__older.md', 'Live');
  expect((await office.json('show', '2026-01-01-101010__a__old')).state).toBe('archive');
});

test('the command that show gives for a task taken by hand finishes that task, although its id is shared', async () => {
  const office = new TestOffice({ a: {}, b: {} });
  for (const role of 'ab') office.drop(`2027-01-01-101010__${role}__x.md`, `For ${role}`, 'doing');
  const [reason] = (await office.json('show', '101010__b')).reasons;
  expect(reason).toBe('It was taken by hand. Finish it with: intray done 2027-01-01-101010__b__x');
  expect(await office.json('done', reason.split(' ').at(-1))).toMatchObject({ title: 'For b', outcome: 'succeeded' });
});

test('report archives nothing that it could not print', async () => {
  const office = new TestOffice({ legal: {} });
  office.drop('2027-01-01-101010__legal__x.md', 'x', 'done');
  const report = office.start(['report']);
  report.child.stdout.destroy();
  expect((await report.ended).code).toBe(1);
  expect(office.files('done')).toHaveLength(1);
});

test('add --wait says why it waits, prints the report, and exits 1 on failure; logs -f follows', async () => {
  const office = new TestOffice({ engineer: { script: 'echo early; gate go; echo late; exit 3', attempts: 1 } });
  const adding = office.start(['add', 'engineer', 'x', '--body-file', '-', '--wait'], { input: '\uFEFF本文\r\n' });
  await until(() => adding.output().includes('No daemon is running for engineer'));
  expect(office.text('inbox')).toContain('## Request\n\n本文\n');
  const logs = office.start(['logs', '__x', '-f']);
  await office.up();
  await until(() => logs.output().includes('early'));
  office.open('go');
  expect(await adding.ended).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^\d{4}-\S+\n.*code 3[\s\S]*late\n$/),
  });
  expect((await logs.ended).stdout).toBe('early\nlate\n');
});

test('escape sequences in a task never reach the terminal', async () => {
  const office = new TestOffice({
    engineer: { script: "printf '\\033]0;title\\007\\302\\233x'; exit 1", attempts: 1 },
  });
  const id = await office.add('engineer', '\u001b[2Jwiped');
  const { stderr } = await office.try('up', '--drain');
  const outputs = [stderr];
  for (const args of [['ls'], ['show', id], ['show', id, '--json'], ['logs', id], ['events'], ['status'], ['report']])
    outputs.push(await office.run(...args));
  for (const output of outputs) expect(output).not.toMatch(/(?!\n)\p{Cc}/u);
});

test('init makes a starter office that passes check and starts no agent unasked', async () => {
  const office = new TestOffice({});
  const dir = temporaryDirectory();
  const { roles } = await office.json('init', dir);
  expect(roles.map(({ name }) => name).join(' ')).toBe(
    'accounting backend designer engineer frontend legal marketing orchestrator pm-app pm-site reviewer',
  );
  expect(roles.filter(({ name, runner }) => runner !== 'none' && name !== 'accounting')).toEqual([]);
  await office.run('role', 'add', 'Counter', '--command', 'wc -w # "all"', '--manager', 'pm-app', '--office', dir);
  expect(fs.readFileSync(`${dir}/roles/pm-app/AGENTS.md`, 'utf8')).toContain('accounting, counter]');
  await office.run('check', '--office', dir);
});

test.each(['my-office', "私の office's", '-x'])('the cd that init prints leads to %s', async (name) => {
  const cwd = temporaryDirectory();
  const { stdout } = await new TestOffice({}).start(['init', `./${name}`], { cwd }).ended;
  const cd = /^ {2}(cd .*)$/m.exec(stdout)?.[1];
  expect((await start(['sh', '-c', `${cd} && pwd`], { cwd }).ended).stdout).toBe(`${cwd}/${name}\n`);
});

test('resume says in words what goes on', async () => {
  const office = new TestOffice({ dev: 'true' });
  await office.run('pause');
  await office.run('pause', 'dev');
  expect((await office.try('resume', 'dev')).stderr).toContain('Resumed the role dev.');
  expect((await office.try('resume')).stderr).toBe('Resumed the office.\n');
});

test('init on a hand-run office overwrites nothing, and shows what up would run', async () => {
  const office = new TestOffice({ engineer: { runner: 'command', command: 'make all' } }, 'language: ja');
  office.write('roles/legal/AGENTS.md', '# Legal\n');
  office.write('_shared/kick.sh', 'mine');
  office.drop('2027-01-01-101010__engineer__x.md', 'x');
  const files = ['roles/engineer/AGENTS.md', 'roles/legal/AGENTS.md', '_shared/kick.sh', '_shared/COMPANY.md'];
  const before = files.map((file) => office.read(file));
  expect(await office.run('init', '--agent', 'claude')).toMatch(
    /engineer +\$ make all +1 task ready\n +legal +nothing/,
  );
  expect(files.map((file) => office.read(file))).toEqual(before);
  expect([fs.readdirSync(office.path('roles')), office.text('inbox')]).toEqual([['engineer', 'legal'], 'x']);
});

test.each([
  ['runner: command', /no command/],
  ['command: make', /Add "runner: command"/],
  ['runner: command\ncomand: make', /Did you mean "command"/],
  ['timeout: 30', /with its unit/],
  ['concurrency: 0', /1 or more/],
  ['delegates_to: [enginer]', /Did you mean "engineer"/],
  ['workdir: ../nowhere-at-all', /does not exist/],
])('check names the mistake in a role: %j', async (settings, message) => {
  const office = new TestOffice({ engineer: 'true' });
  office.write('roles/pm/AGENTS.md', `---\n${settings}\n---\n`);
  expect(await office.try('check')).toMatchObject({ code: 2, stdout: expect.stringMatching(message) });
});
