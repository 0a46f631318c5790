import path from 'node:path';
import { expect, test } from 'vitest';
import { frontmatterOf, TestOffice, temporaryDirectory, until } from '../support/office.js';
import { connect } from './support.js';

test("a person's agent adds, claims, finishes and reports a task", async () => {
  const office = new TestOffice({ dev: {} });
  const { call, tools, names } = await connect(temporaryDirectory(), {}, '--office', office.root);
  expect(names).not.toContain('ask');
  expect(tools.find(({ name }) => name === 'add')?.inputSchema).toMatchObject({
    required: ['role', 'title'],
    properties: { priority: { enum: ['urgent', 'normal', 'low'] }, title: { description: expect.any(String) } },
  });
  const { id } = await call('add', { role: 'dev', title: '請求書', repo: '', after: null });
  expect(await call('claim', { role: 'dev' })).toMatchObject({ id, state: 'doing' });
  expect(await call('done', { id, report: '送りました' })).toMatchObject({ outcome: 'succeeded' });
  expect(JSON.stringify(await call('report'))).toContain('送りました');
  await until(() => office.files('archive').length === 1);
});

test('a mistake comes back as an error that names the remedy', async () => {
  const { call } = await connect(new TestOffice({ dev: {} }).root);
  expect((await call('add', { role: 'deb', title: 'x' })).error).toContain('Did you mean "dev"?');
  expect((await call('add', { role: 'dev', title: 'x', bodyy: 'y' })).error).toContain('Did you mean "body"?');
});

test('it starts outside an office, and finds one that is made later', async () => {
  const { call } = await connect(temporaryDirectory());
  expect((await call('ls')).error).toContain('intray init');
  await call('init');
  expect(await call('ls')).toEqual([]);
});

test('it exits when its client goes, even in the middle of a wait', async () => {
  const office = new TestOffice({ dev: {} });
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const input = [
    { id: 1, method: 'initialize', params: hello },
    { id: 2, method: 'tools/call', params: { name: 'claim', arguments: { role: 'dev', wait: true } } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  expect((await office.start(['mcp'], { input: input.join('') }).ended).code).toBe(0);
});

test("a run has its role's tools, and only while it holds its task", async () => {
  const script = 'echo "$INTRAY_TASK_FILE" > "$INTRAY_ROLE.file"; gate go';
  const office = new TestOffice({ pm: { script, delegates_to: ['dev'] }, dev: script });
  const [pmId] = [await office.add('pm', 'Plan'), await office.add('dev', 'Build')];
  await office.up();
  async function as(role: string) {
    const file = await until(() => office.read(`${role}.file`).trim());
    return connect(path.dirname(office.root), {
      INTRAY_OFFICE: office.root,
      INTRAY_ROLE: role,
      INTRAY_TASK_FILE: file,
    });
  }
  const [pm, dev] = [await as('pm'), await as('dev')];
  expect(dev.names).toEqual(expect.arrayContaining(['ask', 'fail', 'remember']));
  expect(dev.names).not.toContain('delegate');
  for (const name of ['add', 'approve', 'answer', 'done', 'changes', 'diff', 'merge', 'discard'])
    expect([...pm.names, ...dev.names]).not.toContain(name);
  const { id } = await pm.call('delegate', { role: 'dev', title: 'Part' });
  office.open('go');
  expect(frontmatterOf(await office.reaches('done', id)).parent).toBe(pmId);
  expect((await pm.call('delegate', { role: 'dev', title: 'Late' })).error).toContain('no longer holds its task');
});
