import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, start, TestOffice, until } from '../support/office.js';

const LONG = 1_800_000;
const library = JSON.stringify(path.join(projectRoot, 'dist/lib/library.js'));
const program = (office, source) =>
  start([process.execPath, '--input-type=module', '-e', source], { cwd: office.root });
const idOf = (index) => `2027-01-01-101010-${String(index).padStart(5, '0')}`;

test('8 daemons and a plain mv loop race for 2,000 tasks, and each runs exactly once', { timeout: LONG }, async () => {
  const office = new TestOffice({ engineer: 'echo "$INTRAY_TASK $DAEMON" >> runs' });
  const daemons = await Promise.all(Array.from({ length: 8 }, () => office.up()));
  const loop = `until [ -e ../../stop ]; do for file in $(ls inbox | head -n 3); do
    mv "inbox/$file" doing/ 2>/dev/null && echo "\${file%%__*} shell" >> ../../runs && mv "doing/$file" done/
  done; done`;
  const shell = start(['sh', '-c', loop], { cwd: office.dir('') });
  const ids = Array.from({ length: 2000 }, (_, index) => idOf(index));
  for (const id of ids) office.write(`staged/${id}`, 'Do it\n');
  for (const id of ids) fs.renameSync(office.path('staged', id), `${office.dir('inbox')}/${id}__engineer__x.md`);
  await until(() => office.files('done').length >= 2000, LONG);
  office.write('stop', '');
  for (const { child } of daemons) child.kill('SIGINT');
  await Promise.all([shell, ...daemons].map(({ ended }) => ended));

  const runs = office.lines('runs').map((line) => line.split(' '));
  expect(runs.map(([id]) => id).sort()).toEqual(ids);
  expect(office.files('done')).toEqual(ids.map((id) => `${id}__engineer__x.md`));
  expect([...new Set(runs.map(([, who]) => who))]).toEqual(
    expect.arrayContaining(['shell', ...daemons.map(({ pid }) => String(pid))]),
  );
});

test('500 tasks with one title, added at once from 4 processes, are all separate', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const source = `import { openOffice } from ${library};
    const office = openOffice();
    const added = await Promise.all(Array.from({ length: 125 }, () => office.add({ role: 'engineer', title: 'Same' })));
    console.log(added.map(({ id }) => id).join('\\n'));`;
  const outputs = await Promise.all([1, 2, 3, 4].map(() => program(office, source).ended));
  const ids = outputs.flatMap(({ stdout }) => stdout.trim().split('\n')).sort();
  expect(new Set(ids).size).toBe(500);
  expect(office.files('inbox')).toEqual(ids.map((id) => `${id}__engineer__same.md`));
});

test('todo.md dropped 50 times gives 50 tasks, even while its role is busy', async () => {
  const office = new TestOffice({ orchestrator: 'gate go; grep ^note' });
  await Promise.all([office.up(), office.up()]);
  const todo = `${office.dir('inbox')}/todo.md`;
  for (let index = 0; index < 50; index++) {
    // Some are written in place, some are moved in, and some carry the same id.
    const text = `${index % 2 ? '---\nid: 2027-01-01-101010\n---\n' : ''}note ${index}\n`;
    office.write('staged', text);
    fs.utimesSync(office.path('staged'), 1000, 1000);
    if (index % 10 === 0) fs.writeFileSync(todo, text);
    else fs.renameSync(office.path('staged'), todo);
    await until(() => !fs.existsSync(todo));
  }
  office.open('go');
  await until(() => office.files('done').length === 50);
  const { requests } = await office.json('report');
  expect(new Set(requests.map(({ report }) => report)).size).toBe(50);
  expect(office.files('archive')).toHaveLength(50);
});

test("20,000 files dropped at once, more than the kernel's event queue holds, all run", { timeout: LONG }, async () => {
  const office = new TestOffice({
    orchestrator: { script: 'echo "$INTRAY_TASK" >> runs', concurrency: 8, tick: '1h' },
  });
  const daemon = await office.up();
  daemon.child.kill('SIGSTOP');
  for (let index = 0; index < 20_000; index++) office.drop(`note-${index}.md`, `Note ${index}\n`);
  daemon.child.kill('SIGCONT');
  await expect.poll(() => office.files('done').length, { timeout: LONG, interval: 1000 }).toBe(20_000);
  expect(office.lines('runs')).toHaveLength(20_000);
  expect(new Set(office.lines('runs')).size).toBe(20_000);
});
