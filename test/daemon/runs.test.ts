import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { frontmatterOf, isAlive, TestOffice, until } from '../support/office.js';

const TITLE = 'sed -n "s/^title: //p" >> order';

test('a command gets the task on stdin and its environment, and its stdout is the report', async () => {
  const office = new TestOffice({
    engineer: {
      runner: 'command',
      command:
        'cmp /dev/stdin "$INTRAY_TASK_FILE" && echo "$INTRAY_ROLE $INTRAY_TASK $INTRAY_ATTEMPT $INTRAY_ROUND $INTRAY_OFFICE $PWD $KEPT$SLACK_BOT_TOKEN" && intray --version > /dev/stderr',
    },
  });
  office.env = { KEPT: "it's\nkept", SLACK_BOT_TOKEN: 'secret' };
  const id = await office.add('engineer', '$(touch pwned)', '--body', '---\nassignee: other\n---');
  await office.drain();
  expect((await office.json('show', id)).report).toBe(
    `engineer ${id} 1 1 ${office.root} ${office.root}/work/engineer it's\nkept`,
  );
  expect(await office.run('logs', id)).toMatch(/^\d+\.\d+\.\d+$/m);
  expect(fs.readdirSync(office.path('work/engineer'))).toEqual([]);
  expect((await office.json('events', id)).map(({ type, by }) => `${type} ${by}`)).toEqual([
    'added person (cli)',
    'started engineer',
    'succeeded engineer',
  ]);
});

test('urgent goes first, and the oldest first within each priority', async () => {
  const office = new TestOffice({ engineer: TITLE });
  for (const [title, priority] of [
    ['e', 'low'],
    ['c', 'normal'],
    ['a', 'urgent'],
    ['d', 'normal'],
    ['b', 'urgent'],
  ]) {
    await office.add('engineer', title, '--priority', priority);
  }
  await office.drain();
  expect(office.lines('order').join('')).toBe('abcde');
});

test('a failure retries with backoff, then ends as failed with its cause, and the queue goes on', async () => {
  const office = new TestOffice({
    engineer: { script: 'grep -q good && exit; echo "try $INTRAY_ATTEMPT"; echo boom >&2; exit 7', backoff: '200ms' },
  });
  const id = await office.add('engineer', 'bad');
  await office.add('engineer', 'good');
  await office.drain();
  expect(frontmatterOf(office.text('done', 'bad'))).toMatchObject({
    outcome: 'failed',
    attempts: 3,
    outcome_reason: 'The command exited with code 7: boom',
  });
  expect(office.text('done', 'good')).toContain('outcome: succeeded');
  const starts = (await office.json('events', id))
    .filter(({ type }) => type === 'started')
    .map(({ at }) => Date.parse(at));
  expect(starts[1] - starts[0]).toBeGreaterThanOrEqual(200);
  expect(starts[2] - starts[1]).toBeGreaterThanOrEqual(800);
  expect((await office.json('logs', id)).runs.map(({ text }) => /try \d/.exec(text)[0])).toEqual([
    'try 1',
    'try 2',
    'try 3',
  ]);
  expect(await office.run('status')).toMatch(/"bad" \(engineer\) failed: .*boom/);
});

test('a timeout ends the run and all its processes, even ones that ignore SIGTERM', async () => {
  const office = new TestOffice({
    engineer: { script: 'trap "" TERM; setsid sleep 600 & echo $! $$ > pids; sleep 600', timeout: '1s', attempts: 1 },
  });
  await office.add('engineer', 'x');
  await office.drain();
  expect(office.text('done')).toContain('timed out after 1s');
  expect(office.read('pids').trim().split(' ').map(Number).map(isAlive)).toEqual([false, false]);
});

test('a server that a command leaves behind neither holds the run open nor outlives it', async () => {
  const office = new TestOffice({ engineer: 'setsid sleep 600 & echo $! > pid; echo finished' });
  await office.add('engineer', 'x');
  await office.drain();
  expect(office.text('done')).toMatch(/finished\n$/);
  expect(isAlive(Number(office.read('pid')))).toBe(false);
});

test('a run that prints bytes that are not text still leaves a readable task', async () => {
  const office = new TestOffice({ engineer: "printf 'a\\000b\\377c'" });
  const id = await office.add('engineer', 'x');
  await office.drain();
  expect(await office.json('show', id)).toMatchObject({ outcome: 'succeeded', report: 'a\ufffdb\ufffdc' });
});

test('concurrency is kept, and only a long run is stamped as doing', async () => {
  const office = new TestOffice({
    engineer: { script: 'grep ^status: "$INTRAY_TASK_FILE" >> seen; gate go', concurrency: 2 },
  });
  for (const title of 'abc') await office.add('engineer', title);
  await office.up();
  await until(
    () =>
      office.text('doing', '__a')?.includes('status: doing') && office.text('doing', '__b')?.includes('status: doing'),
  );
  expect(office.lines('seen')).toEqual(['status: inbox', 'status: inbox']);
  const { roles, counts } = await office.json('status');
  expect(roles[0]).toMatchObject({ liveness: 'up', ready: 1, running: [{ title: 'a' }, { title: 'b' }] });
  expect(counts).toEqual({ inbox: 1, doing: 2, waiting: 0, done: 0 });
  expect(await office.run('show', '__c')).toContain('Waiting for a free slot');
});

test('cancel stops a running task and its processes', async () => {
  const office = new TestOffice({ engineer: 'setsid sleep 600 & echo $! > pid; wait' });
  const id = await office.add('engineer', 'x');
  await office.up();
  const pid = Number(await until(() => office.read('pid')));
  expect(await office.json('cancel', id, 'Changed my mind')).toMatchObject({
    state: 'done',
    outcome: 'cancelled',
    outcome_reason: 'Changed my mind',
  });
  expect(isAlive(pid)).toBe(false);
});

test('reassign moves a running task to another role, under a new name', async () => {
  const office = new TestOffice({ engineer: 'touch began; gate never', designer: 'echo drawn' });
  const id = await office.add('engineer', 'x');
  await office.up();
  await until(() => fs.existsSync(office.path('began')));
  await office.run('reassign', id, 'designer');
  expect(await office.reaches('done', `${id}__designer__x`)).toMatch(/attempts: 1[\s\S]*drawn/);
});

test('an edit during a run is kept, and the task runs again on the whole text', async () => {
  const office = new TestOffice({ engineer: 'text=$(cat); echo run >> runs; gate go; echo "$text" | grep -c ^line' });
  office.drop('2027-01-01-101010__engineer__x.md', 'line 1\n');
  await office.up();
  await until(() => office.read('runs'));
  await until(() => office.text('doing')?.includes('status: doing'));
  fs.appendFileSync(path.join(office.dir('doing'), office.files('doing')[0]), 'line 2\n');
  office.open('go');
  expect(await office.reaches('done')).toMatch(/attempts: 1[\s\S]*line 1\nline 2\n\n## Report\n\n2\n$/);
  expect(office.lines('runs')).toHaveLength(2);
});

test('a copy that stalls for so long that the task starts still loses nothing', async () => {
  const office = new TestOffice({ orchestrator: 'echo run >> runs; grep -c ^line' });
  await office.up();
  const fd = fs.openSync(path.join(office.dir('inbox'), 'slow.md'), 'w');
  fs.writeSync(fd, 'line 1\n');
  await until(() => office.read('runs') && office.files('doing').length > 0);
  fs.writeSync(fd, 'line 2\n');
  fs.closeSync(fd);
  expect(await office.reaches('done')).toMatch(/line 1\nline 2\n\n## Report\n\n2\n$/);
});

test('text that reaches the old file after the stamp has replaced it is brought back', async () => {
  const office = new TestOffice({ engineer: 'text=$(cat); gate go; echo "$text" | grep -c ^line' });
  office.drop('2027-01-01-101010__engineer__x.md', 'line 1\n');
  const fd = fs.openSync(path.join(office.dir('inbox'), office.files('inbox')[0]), 'a');
  fs.utimesSync(path.join(office.dir('inbox'), office.files('inbox')[0]), 1000, 1000);
  await office.up();
  await until(() => office.text('doing')?.includes('status: doing'));
  fs.writeSync(fd, 'line 2\n');
  fs.closeSync(fd);
  office.open('go');
  expect(await office.reaches('done')).toMatch(/line 1\nline 2\n\n## Report\n\n2\n$/);
});

test('deleting a running task stops it and drops its result; its commands are refused', async () => {
  const office = new TestOffice({ engineer: 'echo $$ > pid; echo "$INTRAY_TASK_FILE" > file; gate never' });
  await office.add('engineer', 'x');
  await office.up();
  await until(() => office.text('doing')?.includes('status: doing'));
  const env = { INTRAY_ROLE: 'engineer', INTRAY_OFFICE: office.root, INTRAY_TASK_FILE: office.read('file').trim() };
  fs.rmSync(path.join(office.dir('doing'), office.files('doing')[0]));
  await until(() => !isAlive(Number(office.read('pid'))));
  expect(await office.start(['ask', 'Hello?'], { env }).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no longer holds'),
  });
  expect(await office.json('ls')).toEqual([]);
});

test('a finished file that is moved back to inbox/ runs again, with all its attempts', async () => {
  const office = new TestOffice({ engineer: 'echo run >> runs; echo "run $(wc -l < runs), attempt $INTRAY_ATTEMPT"' });
  const id = await office.add('engineer', 'x');
  await office.drain();
  fs.renameSync(
    path.join(office.dir('done'), office.files('done')[0]),
    path.join(office.dir('inbox'), `${id}__engineer__x.md`),
  );
  await office.drain();
  expect((await office.json('show', id)).report).toBe('run 2, attempt 1');
  expect(office.text('done')).toContain('run 1, attempt 1');
});

test('edits to a role apply from the next run; a broken edit keeps the last good settings and is reported', async () => {
  const office = new TestOffice({ engineer: { runner: 'command', command: 'echo first' } });
  await office.up();
  office.role('engineer', { runner: 'command', command: 'echo second' });
  expect(await office.run('add', 'engineer', 'a', '--wait')).toMatch(/second\n$/);
  office.role('engineer', { runner: 'command', command: 'echo third', timeout: 'soon' });
  expect(await office.run('add', 'engineer', 'b', '--wait')).toMatch(/second\n$/);
  expect(await office.run('status')).toMatch(/roles\/engineer\/AGENTS.md: timeout is "soon"/);
  expect((await office.try('check')).code).toBe(2);
});

test('a pause holds new work back, says so, and resume lets it go', async () => {
  const office = new TestOffice({ engineer: 'true', designer: 'true' });
  await office.run('pause', 'engineer', '--reason', 'Freeze');
  const id = await office.add('engineer', 'held');
  await office.add('designer', 'free');
  await office.drain();
  expect([office.files('inbox').length, office.files('done').length]).toEqual([1, 1]);
  expect(await office.run('show', id)).toMatch(/pause: Freeze → intray resume engineer/);
  await office.up();
  await office.run('resume');
  await office.reaches('done', id);
});

test('work is still found after inbox/ and .run/ have been deleted', async () => {
  const office = new TestOffice({ engineer: 'true' });
  const daemon = await office.up();
  // Held still, or it would be making the folders again while they are being deleted.
  daemon.child.kill('SIGSTOP');
  fs.rmSync(office.dir('inbox'), { recursive: true });
  fs.rmSync(office.path('_shared/.run'), { recursive: true, maxRetries: 5 });
  daemon.child.kill('SIGCONT');
  await office.run('add', 'engineer', 'x', '--wait');
  await expect.poll(async () => (await office.json('status')).roles[0].liveness).toBe('up');
});

test('a run that prints a great deal keeps the start and the end of its log', async () => {
  const office = new TestOffice({
    engineer: 'echo first >&2; head -c 150000000 /dev/zero | tr "\\0" x >&2; echo last >&2',
  });
  const id = await office.add('engineer', 'x');
  await office.drain();
  const { runs } = await office.json('logs', id);
  expect(runs.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(101_000_000);
  expect([fs.readFileSync(runs[0].file, 'latin1').slice(0, 6), runs.at(-1).text.slice(-6)]).toEqual([
    'first\n',
    'xlast\n',
  ]);
});
