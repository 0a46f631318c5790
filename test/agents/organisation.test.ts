// The starter office on the real Claude Code CLI.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sh } from '../runners/scene.js';
import { frontmatterOf, until } from '../support/office.js';
import { agentOffice } from './harness.js';
import { byPart, delegate } from './parts.js';

async function starterOffice(scripts) {
  const { script, seen } = byPart(scripts);
  const scene = await agentOffice({}, script);
  await scene.office.run('init', '--agent', 'claude');
  return { ...scene, seen };
}

test('request -> PM -> two workers -> review rejects -> rework -> review passes -> one report', async () => {
  const { office, repo, seen } = await starterOffice({
    'pm-app': [
      delegate('engineer', 'Build it'),
      delegate('marketing', 'Announce it'),
      (ids) => delegate('reviewer', 'Review it', { after: [ids[0], ids[1]], continues: ids[0] }),
      { text: 'Handed out.' },
      delegate('engineer', 'Add the test'),
      (ids) => delegate('reviewer', 'Review again', { after: [ids[3]], continues: ids[3] }),
      { text: 'Sent back.' },
      { mcp: 'remember', input: { note: 'Login shipped' } },
      { text: 'ログインが完成しました。' },
    ],
    engineer: [
      { shell: 'touch login && git add . && git commit -qm login' },
      { text: 'FIRST-BUILD' },
      { shell: 'touch login.test && git add . && git commit -qm test' },
      { text: 'Tested.' },
    ],
    marketing: [{ text: 'DRAFT-POST' }],
    reviewer: [
      { shell: 'ls' },
      { mcp: 'fail', input: { rejected: true, reason: 'NO-TEST' } },
      { text: 'Rejected.' },
      { shell: 'ls' },
      { text: 'It passes.' },
    ],
  });
  const id = await office.add('orchestrator', 'アプリにログインを付ける', '--repo', 'app');
  await office.drain();

  const [first, rework] = ['build-it', 'add-the-test'].map((slug) => frontmatterOf(office.text('done', slug)));
  expect(rework).toMatchObject({ outcome: 'succeeded', conversation: first.conversation });
  expect(sh(repo, `git log --format=%s intray/${id}`)).toBe('test\nlogin\nfirst');
  expect(seen.engineer[2]).toContain('FIRST-BUILD');
  expect(seen.reviewer[0]).toContain('DRAFT-POST');
  expect(seen.reviewer[4]).toContain('login.test');
  for (const part of ['Handed out.', 'NO-TEST', first.branch]) expect(seen['pm-app'][4]).toContain(part);
  expect(seen.orchestrator).toBeUndefined();
  expect(office.read('roles/pm-app/DOCS.md')).toContain('Login shipped');
  const { requests } = await office.json('report');
  expect(requests).toMatchObject([
    { id, outcome: 'succeeded', report: expect.stringContaining('ログインが完成しました。') },
  ]);
  expect(office.files('archive')).toHaveLength(6);
});

test('a question parks the task across a restart, and the answer resumes the same conversation', async () => {
  const { office, seen } = await starterOffice({
    orchestrator: [{ mcp: 'ask', input: { question: 'Which product?' } }, { text: 'I-ASKED' }, { text: 'Understood.' }],
  });
  const id = await office.add('orchestrator', 'Make it faster', '--body', 'THE-REQUEST');
  await office.drain();
  expect(await office.run('status')).toContain('Which product?');
  await office.drain();
  await office.run('answer', id, 'THE-ANSWER');
  await office.drain();
  expect(office.text('done')).toContain('Understood.');
  expect(seen.orchestrator).toHaveLength(3);
  expect(seen.orchestrator[2]).toMatch(/THE-REQUEST[\s\S]*I-ASKED[\s\S]*THE-ANSWER/);
  expect(seen.orchestrator[2].match(/THE-REQUEST/g)).toHaveLength(1);
});

test('a manager that was killed while delegating is told that its subtasks do not exist', async () => {
  const { office, seen } = await starterOffice({
    'pm-app': [
      delegate('marketing', 'Lost'),
      { hang: true },
      delegate('marketing', 'Again'),
      { text: 'Out.' },
      { text: 'Done.' },
    ],
    marketing: [{ text: 'Posted.' }],
  });
  await office.add('pm-app', 'Launch');
  const daemon = await office.up();
  await until(() => seen['pm-app']?.length === 2 && office.text('doing')?.includes('conversation:'));
  daemon.child.kill('SIGKILL');
  await office.drain();
  expect(seen['pm-app'][2]).toMatch(/Not delegated[\s\S]*Lost/);
  expect((await office.json('ls')).map(({ title, outcome }) => `${title} ${outcome}`)).toEqual([
    'Launch succeeded',
    'Again succeeded',
  ]);
});

test('an idle office makes no model request, however often it ticks or is kicked', async () => {
  const { office, model } = await starterOffice({});
  office.role('clock', { script: 'true', tick: '20ms' });
  await office.up();
  for (const role of fs.readdirSync(office.path('roles'))) await office.run('kick', role);
  await office.run('wait', await office.add('clock', 'Many ticks later', '--not-before', '2s'));
  expect(model.requests).toEqual([]);
  expect((await office.json('usage')).roles.map(({ role }) => role)).toEqual(['clock']);
});
