import { expect, test } from 'vitest';
import { TestOffice, until } from '../support/office.js';
import { startBoard } from './support.js';

test('search reads live tasks and the archive, newest first, whatever the case or width', async () => {
  const office = new TestOffice({ worker: { runner: 'none' } });
  const archive = (file: string, text: string) => office.write(`_shared/tasks/archive/${file}`, text);
  archive('2025-03-01/2025-03-01-090000-a1__worker__old.md', '# Old\n\n決済ＡＰＩのﾊﾞｸﾞを直した。\n');
  archive('2025-06-01-090000__worker__flat-api.md', '# Flat API\n');
  archive('2025-09-01/2025-09-01-090000-a2__worker__other.md', '# Other\n');
  archive('2025-09-01/folder.md/inside', '');
  await office.add('worker', 'Live', '--body', 'The api is slow.');
  const board = await startBoard(office);
  const titles = async (input: object) => (await board.call('search', input)).hits.map(({ title }) => title);
  expect(await titles({ query: 'API' })).toEqual(['Live', 'Flat API', 'Old']);
  expect(await titles({ query: 'API', names_only: true })).toEqual(['Flat API']);
  expect(await titles({ query: 'API', archive_only: true })).toEqual(['Flat API', 'Old']);
  expect(await titles({ query: 'api .*' })).toEqual([]);
  expect(await board.call('search', { query: 'api', limit: 2 })).toMatchObject({ hits: { length: 2 }, more: true });
  const { hits, more } = await board.call('search', { query: 'バグ　決済' });
  expect([hits, more]).toMatchObject([[{ state: 'archive', excerpt: '決済ＡＰＩのﾊﾞｸﾞを直した。' }], false]);
  for (const { ref, title } of (await board.call('search', { query: 'api' })).hits)
    expect((await board.call('show', { id: ref })).title).toBe(title);
});

test("a timeline has the request's whole tree and every attempt, in the archive too", async () => {
  const office = new TestOffice({
    boss: { script: '[ "$INTRAY_ROUND" != 1 ] || intray delegate worker Part', delegates_to: ['worker'] },
    worker: '[ "$INTRAY_ATTEMPT" = 2 ]',
  });
  const id = await office.add('boss', 'Whole');
  await office.drain();
  await office.run('report');
  const board = await startBoard(office);
  const rows = await board.call('timeline', { id });
  expect(rows).toMatchObject([
    { title: 'Whole', depth: 0, attempts_made: [{ end: 'waiting' }, { end: 'succeeded' }] },
    { title: 'Part', depth: 1, attempts_made: [{ end: 'retrying' }, { end: 'succeeded' }] },
  ]);
  expect(await board.call('timeline', { id: rows[1].ref })).toEqual(rows);
});

test('the overview cuts long lists short but counts them whole, and names the role to kick or resume', async () => {
  const office = new TestOffice({ pm: 'true', 'pm-app': 'true' });
  for (let n = 0; n < 120; n++)
    office.drop(
      `2025-01-01-090000-a${n}__pm-app__t.md`,
      `---\npriority: ${n === 99 ? 'urgent' : 'low'}\n---\n# T${n}\n`,
    );
  await office.run('pause', 'pm');
  const { overview } = await (await startBoard(office)).get('overview');
  expect([overview.counts.inbox, overview.tasks.inbox.length, overview.tasks.inbox[0].title]).toEqual([
    120,
    100,
    'T99',
  ]);
  expect(overview.needs).toMatchObject([
    { kind: 'pause', role: 'pm' },
    { kind: 'no-daemon', role: 'pm-app' },
  ]);
});

test('a failure keeps its title and cause when a hundred tasks have finished since', async () => {
  const office = new TestOffice({ worker: { script: 'exit 3', attempts: 1 } });
  await office.add('worker', 'Early');
  await office.drain();
  for (let n = 0; n < 110; n++) office.drop(`2025-01-01-090000-a${n}__worker__t.md`, '# Later\n', 'done');
  const { overview } = await (await startBoard(office)).get('overview');
  expect(new Set(overview.tasks.done.map(({ title }) => title))).toEqual(new Set(['Later']));
  expect(overview.needs).toMatchObject([{ about: { title: 'Early', outcome_reason: expect.stringContaining('3') } }]);
});

test('tasks that share a plain id each have their own need and history', async () => {
  const office = new TestOffice({ worker: { script: 'exit 3', attempts: 1 } });
  const names = ['一', '二', '三'].map((slug) => `2025-01-01-090000__worker__${slug}`);
  for (const [n, name] of names.entries())
    office.drop(`${name}.md`, `---\ntitle: T${n}\n${n === 0 ? 'approval: required\n' : ''}---\nDo it.\n`);
  await office.drain();
  const board = await startBoard(office);
  const { needs } = (await board.get('overview')).overview;
  expect(needs.map(({ kind, about }) => [kind, about?.ref, about?.title]).sort()).toEqual([
    ['approval', names[0], 'T0'],
    ['failed', names[2], 'T2'],
    ['failed', names[1], 'T1'],
  ]);
  expect(await board.call('timeline', { id: names[1] })).toMatchObject([{ attempts_made: [{ end: 'failed' }] }]);
});

test('only what report accepts is offered for filing', async () => {
  const office = new TestOffice({ boss: { runner: 'none', delegates_to: ['worker'] }, worker: 'true' });
  const done = (slug: string, keys: string) =>
    office.drop(`2025-01-01-090000-${slug}__worker__t.md`, `---\ntitle: ${slug}\n${keys}\n---\n`, 'done');
  done('own', '');
  done('awaited', 'from: boss');
  done('part', 'parent: 2025-01-01-090000-own');
  const { tasks } = (await (await startBoard(office)).get('overview')).overview;
  expect(tasks.done).toHaveLength(3);
  expect(tasks.done.filter(({ can_be_filed }) => can_be_filed).map(({ title }) => title)).toEqual(['own']);
});

test('the inbox is listed in the order of taking, and follows an edit in place', async () => {
  const office = new TestOffice({ worker: { runner: 'none' } });
  office.drop('0-dropped.md', '---\nassignee: worker\n---\n# No id yet\n');
  await office.add('worker', 'Added');
  const board = await startBoard(office);
  const titles = async () => (await board.get('overview')).overview.tasks.inbox.map(({ title }) => title);
  expect(await titles()).toEqual(['Added', 'No id yet']);
  office.drop('0-dropped.md', '---\nassignee: worker\npriority: urgent\n---\n# No id yet\n');
  expect(await until(async () => (await titles())[0] === 'No id yet')).toBe(true);
});

test('search calls a live task for an unknown role a bad file, but not an archived one', async () => {
  const office = new TestOffice({ worker: 'true' });
  for (const state of ['inbox', 'archive']) office.drop(`${state}.md`, '---\nassignee: nobody\n---\n# 迷子\n', state);
  const { hits } = await (await startBoard(office)).call('search', { query: '迷子' });
  expect(hits.map(({ problem }) => problem)).toEqual([expect.stringContaining('no role'), undefined]);
});
