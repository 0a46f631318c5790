import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test } from 'vitest';
import { openOffice, UsageError } from '../../src/main/library.js';
import { commit, Scene } from '../changes/scene.js';
import { projectRoot, TestOffice, until } from '../support/office.js';

function open(roles) {
  const scene = new TestOffice(roles);
  const office = openOffice(scene.root);
  onTestFinished(() => office.close());
  return { scene, office };
}

test('a handler does a role, with its retries, and its return value is the report', async () => {
  const { office } = open({ shout: { backoff: '1ms' } });
  const { id } = await office.add({ role: 'shout', title: 'x', body: 'hello' });
  const worker = await office.work('shout', ({ request, attempt }) => {
    if (attempt === 1) throw new Error('Not yet');
    return request.toUpperCase();
  });
  expect(await office.wait({ id })).toMatchObject({
    outcome: 'succeeded',
    attempts: 2,
    report: expect.stringContaining('HELLO'),
  });
  expect((await office.logs({ id })).runs[0].text).toContain('Not yet');
  await worker.stop();
  await expect(office.add({ role: 'shout', titel: 'x' })).rejects.toThrow(UsageError);
});

test('a handler can delegate, and drain ends the worker', async () => {
  const { office } = open({ pm: { delegates_to: ['pm'] } });
  const { id } = await office.add({ role: 'pm', title: 'whole' });
  const handler = async ({ title, round, text }, run) => {
    if (title === 'part') return 'a part';
    if (round === 2) return `with ${/^a part$/m.exec(text)}`;
    await run.office.delegate({ role: 'pm', title: 'part' });
  };
  await (await office.work('pm', handler, { drain: true })).done;
  expect((await office.show({ id })).report).toBe('with a part');
});

test('cancel and an immediate stop abort the handler', async () => {
  const { scene, office } = open({ slow: {} });
  let began = 0;
  const worker = await office.work('slow', (_task, { signal }) => {
    began++;
    return new Promise((resolve) => signal.addEventListener('abort', resolve));
  });
  const { id } = await office.add({ role: 'slow', title: 'a' });
  await office.add({ role: 'slow', title: 'b' });
  await until(() => began === 1);
  expect((await office.cancel({ id })).outcome).toBe('cancelled');
  await until(() => began === 2);
  await worker.stop({ now: true });
  expect(scene.text('inbox')).not.toContain('attempts');
});

test("a handler's word does not pass for verify", async () => {
  const { office } = open({ claims: { attempts: 1, verify: 'test -e proof', workdir: '.' } });
  const { id } = await office.add({ role: 'claims', title: 'x' });
  await (await office.work('claims', () => 'All done', { drain: true })).done;
  expect(await office.show({ id })).toMatchObject({
    outcome: 'failed',
    outcome_reason: expect.stringContaining('Verify failed'),
  });
});

test("in a worker thread, times and schedules are in the office's zone", async () => {
  const scene = new TestOffice({ clerk: {} }, 'timezone: Asia/Kathmandu');
  scene.write('_shared/schedules/daily.md', '---\nschedule: 0 9 * * *\nassignee: clerk\n---\nDaily\n');
  scene.write('_shared/.state/schedules/daily.json', JSON.stringify({ through: 1, pattern: '0 9 * * *' }));
  scene.write(
    'thread.mjs',
    `import { openOffice } from ${JSON.stringify(`${projectRoot}/dist/lib/library.js`)};
    const office = openOffice(${JSON.stringify(scene.root)});
    await office.add({ role: 'clerk', title: 'Later', not_before: '2099-01-04 09:30' });
    await (await office.work('clerk', () => 'ok', { drain: true })).done;
    office.close();`,
  );
  await once(new Worker(scene.path('thread.mjs')), 'exit');
  expect(scene.text('waiting')).toMatch(/created_at: .*\+05:45[\s\S]*2099-01-04T09:30:00\+05:45/);
  expect(scene.text('done')).toMatch(/scheduled_for: .*T09:00:00\+05:45/);
});

test('a worker lands a merge, which no handler may ask for', async () => {
  const scene = new Scene({}, { clerk: {} });
  const id = await scene.work('Add a', commit('a'));
  const office = openOffice(scene.office.root);
  onTestFinished(() => office.close());
  const worker = await office.work('clerk', async (_task, run) => {
    const tries = [run.office.changes(), run.office.diff({ id }), run.office.merge({ id }), run.office.discard({ id })];
    return (await Promise.allSettled(tries)).map(({ reason }) => reason?.message).join('\n');
  });
  const { report } = await office.wait({ id: (await office.add({ role: 'clerk', title: 'Try' })).id });
  expect(report.match(/may not use/g)).toHaveLength(4);
  const [{ commit: shown }] = await office.changes();
  expect((await office.diff({ id })).diff).toContain('+a');
  expect((await office.merge({ id, commit: shown })).state).toBe('merging');
  await until(async () => (await office.diff({ id })).state === 'merged');
  await worker.stop();
  expect(scene.sh('git rev-parse main^2')).toBe(shown);
});
