// What each CLI can and cannot do in a checkout, and what becomes of the work that it leaves there.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { command, commit } from '../changes/scene.js';
import { sh } from '../runners/scene.js';
import { frontmatterOf, until } from '../support/office.js';
import { AGENTS, agentOffice } from './harness.js';

async function setUp(dev: object) {
  const scene = await agentOffice({ dev: { runner: 'claude', repo: 'app', ...dev } });
  const finish = async (id: string) => {
    await scene.office.drain();
    const text = scene.office.text('done', id);
    expect(frontmatterOf(text).outcome, text).toBe('succeeded');
    return text;
  };
  return { ...scene, finish };
}

test('an agent that leaves work uncommitted is sent back once, and then intray commits it and says so', async () => {
  const { office, model, repo, finish } = await setUp({ attempts: 1, verify: 'test -e forgotten' });
  model.play([{ shell: 'echo 1 > forgotten' }, { text: 'FIRST-ANSWER' }, { text: 'Still done.' }]);
  const id = await office.add('dev', 'Write it');
  const text = await finish(id);
  expect(model.requests).toHaveLength(3);
  expect(model.requests[2].text).toMatch(/FIRST-ANSWER[\s\S]*not committed: `forgotten`/);
  expect(text).toContain('intray committed what the run left uncommitted: `forgotten`');
  expect(text).toContain(`on ${sh(repo, `git rev-parse --short=10 intray/${id}`)}`);
  expect(sh(repo, `git show --format=%s --name-only intray/${id}`)).toBe('Write it\n\nforgotten');
});

test('an agent without a shell is committed for at once, and can resolve a conflict', async () => {
  const { office, model, repo, finish } = await setUp({ tools: ['edit'] });
  const write = (content: string) => [
    { tool: 'Read', input: { file_path: 'web/a' } },
    { tool: 'Write', input: { file_path: 'web/a', content } },
    { text: 'Written.' },
  ];
  model.play(write('ours\n'));
  const id = await office.add('dev', 'Write it');
  expect(await finish(id)).toContain('intray committed what the run left uncommitted: `web/a`');
  expect(model.requests).toHaveLength(3);

  sh(repo, commit('web/a', 'theirs'));
  expect((await office.try('merge', id)).stdout).toContain('conflicts with main in `web/a`');
  model.play(write('both\n'));
  await finish(id);
  expect(model.requests).toHaveLength(6);
  expect(model.requests[4].text).toMatch(/<{7} HEAD[^"]*ours[^"]*theirs[^"]*>{7}/);
  await office.run('merge', id);
  expect(sh(repo, 'cat web/a')).toBe('both');
});

test('an agent without edit adds no commit, even with a shell', async () => {
  const { office, model, repo, finish } = await setUp({ tools: ['shell'] });
  model.play([{ shell: `${commit('committed')}; echo 1 > loose` }, { text: 'Looked.' }]);
  const text = await finish(await office.add('dev', 'Look'));
  expect(text).toContain('dev may not edit');
  expect([sh(repo, 'git log --all --format=%s'), await office.json('changes')]).toEqual(['first', []]);
  expect(sh(frontmatterOf(text).set_aside, 'git show HEAD:committed; cat loose')).toBe('committed\n1');
});

test.each(AGENTS)('%s can commit in a checkout, and its push fails', async (runner) => {
  const { office, model, repo, root, finish } = await setUp({ runner });
  sh(repo, `git clone -q --bare . ${root}/origin.git; git remote add origin ${root}/origin.git; git fetch -q`);
  const pushes = 'for to in "" "origin HEAD" "origin HEAD:main"; do git push $to || echo "REFUSED-$((6*7))"; done';
  model.play([{ shell: `${commit('a')}; ${pushes}` }, { text: 'Done.' }]);
  const id = await office.add('dev', 'Write it');
  expect(await finish(id)).not.toContain('intray committed');
  expect(model.requests[1].text.match(/REFUSED-42/g)).toHaveLength(3);
  expect(sh(repo, `git log --format=%s intray/${id}`)).toBe('a\nfirst');
  expect(sh(`${root}/origin.git`, 'git log --all --format=%s')).toBe('first');
});

test("opencode's conversation returns to its own checkout, while other tasks use the pool", async () => {
  const { office, model, repo, finish } = await setUp({ runner: 'opencode' });
  // Only a confined role is given a checkout that a confined run has had.
  const other = (concurrency: number) =>
    command('pwd >> "$INTRAY_OFFICE/used"; gate go', { repo: 'app', concurrency, sandbox: 'on', writable: ['.'] });
  office.role('other', other(2));
  const work = (file: string) => ({ shell: `${commit(file)}; echo "IN $PWD."` });
  model.play([
    work('a'),
    { mcp: 'ask', input: { question: 'Which?' } },
    { text: 'I-ASKED' },
    work('b'),
    { text: 'Done.' },
  ]);
  const id = await office.add('dev', 'Write it');
  await office.drain();
  const { checkout, conversation } = frontmatterOf(office.text('waiting', id));

  for (const title of ['one', 'two']) await office.add('other', title);
  const others = office.drain();
  await until(() => office.lines('used').length === 2);
  office.open('go');
  await others;
  expect(office.lines('used')).not.toContain(checkout);
  await office.run('answer', id, 'That one.');
  expect(frontmatterOf(await finish(id))).toMatchObject({ checkout, conversation });
  expect(model.requests.at(-1).text.split('I-ASKED').at(-1)).toContain(`IN ${checkout}.`);

  // Once it has finished, its checkout is anyone's, and a follow-up waits for it.
  for (const file of ['used', 'gate-go']) fs.rmSync(office.path(file));
  office.role('other', other(3));
  for (const title of ['three', 'four', 'five']) await office.add('other', title);
  await office.up();
  await until(() => office.lines('used').includes(checkout));
  model.play([work('c'), { text: 'Followed up.' }]);
  const next = await office.add('dev', 'More', '--continues', id);
  await until(async () => (await office.try('logs', next)).stdout.includes('finish with its checkout'));
  office.open('go');
  expect(frontmatterOf(await office.reaches('done', next))).toMatchObject({ checkout, conversation });
  expect(model.requests.at(-1).text).toContain('I-ASKED');
  expect(sh(repo, `git log --format=%s intray/${id}`)).toBe('c\nb\na\nfirst');
});
