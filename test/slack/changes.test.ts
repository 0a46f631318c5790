import { expect, test } from 'vitest';
import { gateLanding } from '../changes/gate.js';
import { commit } from '../changes/scene.js';
import { until } from '../support/office.js';
import { changeScene } from './change-scene.js';
import { STRANGER } from './fake-slack.js';
import { end } from './scene.js';

test('the change follows its report, and only a clear word from an allowed person merges it, once', async () => {
  const { slack, office, repo, connect, ask, offer, offers, posted, heard } = await changeScene();
  const daemon = await connect();
  slack.failOnce('chat.postMessage', { retryAfter: 2 }, (args) => args.markdown_text?.includes('The report'));
  slack.failOnce('chat.postMessage', { loseReply: true }, (args) => args.text?.includes('Ready to merge'));
  slack.failOnce('chat.postMessage', { loseReply: true }, (args) => args.markdown_text?.includes('Merged into'));
  const thread = ask('Add a', `${commit('a')}; echo The report`);
  const shown = await offer(1, thread);
  const [{ commit: tip }] = await office.json('changes');
  expect(Number(shown.ts)).toBeGreaterThan(Number(slack.posts('The report')[0].ts));
  for (const part of [
    '`app/main`',
    '1 file, +1 -0',
    'a | 1 +',
    `\`test ! -e broken\` passed on \`${tip.slice(0, 10)}\``,
  ])
    expect(shown.text).toContain(part);

  slack.click(shown, 'merge', STRANGER);
  slack.reply(thread, 'merge', { user: STRANGER });
  for (const text of ['ok', ':+1:', 'lgtm', 'yes', 'merge?', 'approve', 'status'])
    await heard(slack.reply(thread, text));
  await posted('is ready to merge', thread);
  await posted('is ready to merge', slack.mention('status'));
  expect(await repo.states()).toEqual(['ready']);

  slack.copies = 3;
  slack.click(shown, 'merge');
  slack.click(shown, 'merge');
  await posted('Merged into', thread);
  await end(daemon, 'SIGKILL');
  await office.drain();
  expect(slack.posts('Merged into')).toMatchObject([
    { text: expect.stringContaining(repo.sh('git rev-parse main').slice(0, 10)) },
  ]);
  expect(repo.sh('git rev-list --count --first-parent main')).toBe('2');
  expect(offers()).toMatchObject([{ blocks: [{ type: 'markdown' }] }]);
  expect(slack.posts('The report')).toHaveLength(1);
});

test('work that is sent back reports again, and its old button leads to the new one', async () => {
  const { slack, office, repo, connect, ask, offer, posted } = await changeScene();
  await connect();
  const thread = ask('a を足して', commit('a'), 'gate go; echo both > a; echo 直しました');
  const old = await offer(1, thread);
  expect(old.blocks.at(-1).elements.map(({ text }) => text.text)).toEqual(['マージ', '破棄']);
  repo.sh(commit('a', 'theirs'));
  slack.reply(thread, 'マージ');
  expect((await posted('差し戻しました', thread)).text).toContain('conflicts with main');
  await posted('作業中', thread);
  office.open('go');
  const fresh = await offer(2, thread);
  expect(Number(fresh.ts)).toBeGreaterThan(Number(slack.posts('直しました', thread)[0].ts));

  slack.click(old, 'merge');
  await posted('何もしていません', thread);
  const again = await offer(3, thread);
  expect(await repo.states()).toEqual(['ready']);
  slack.click(again, 'merge');
  await posted('マージしました', thread);
  expect([repo.sh('cat a'), slack.posts('差し戻しました').length]).toEqual(['both', 1]);
  expect(slack.posts('直しました')).toHaveLength(1);
});

test('cancel calls off a merge, a blocked one says why, and after the merge cancel is too late', async () => {
  const { slack, office, repo, connect, ask, offer, posted } = await changeScene();
  gateLanding(repo);
  await connect();
  const thread = ask('Add a', commit('a'));
  slack.click(await offer(1, thread), 'merge');
  await until(() => office.read('checks'));
  slack.reply(thread, 'cancel');
  await posted('The merge is called off', thread);
  const second = await offer(2, thread);
  expect(await repo.states()).toEqual(['ready']);

  office.open('land');
  repo.sh('echo mine > a');
  slack.click(second, 'merge');
  expect((await offer(3, thread)).text).toMatch(/Not merged yet[\s\S]*\ba\b/);
  repo.sh('rm a');
  await office.run('merge', 'Add a', '--wait');
  await posted('Merged into', thread);
  slack.reply(thread, 'cancel');
  await posted('It is in `app/main` already', thread);
});

test('under land: auto the thread hears of the merge after the report, and is asked nothing', async () => {
  const { slack, connect, ask, offers, posted } = await changeScene({ land: 'auto' });
  await connect();
  slack.failOnce('chat.postMessage', { retryAfter: 3 }, (args) => args.markdown_text?.includes('The report'));
  const thread = ask('Add a', `${commit('a')}; echo The report`);
  const merged = await posted('Merged into', thread);
  expect(Number(merged.ts)).toBeGreaterThan(Number(slack.posts('The report')[0].ts));
  expect(offers()).toEqual([]);
});

test('requests from elsewhere are served in the default channel, unless their change has closed', async () => {
  const { slack, office, repo, connect, offer, offers, posted } = await changeScene();
  const [read, gone] = [await repo.ask('Read', commit('a')), await repo.ask('Gone', commit('b'))];
  await office.run('up', 'dev', '--drain');
  await office.run('report', read);
  await office.run('discard', gone);
  await connect();
  const alone = await offer(1);
  expect([alone.text, alone.thread_ts]).toEqual([expect.stringContaining('Read'), undefined]);
  await repo.ask('Fresh', commit('c'));
  const fresh = await offer(2);
  expect(fresh.thread_ts).toBe((await posted('Fresh · dev')).ts);
  slack.reply(alone, 'discard');
  await posted('Discarded', alone);
  expect([offers().length, await office.json('changes')]).toMatchObject([2, [{ title: 'Fresh' }]]);
});

test('a merge typed while the office was off is not for a commit that is shown later', async () => {
  const { slack, office, repo, connect, ask, offer, posted } = await changeScene();
  const daemon = await connect();
  const thread = ask('Add a', commit('a'));
  await offer(1, thread);
  await end(daemon);
  slack.reply(thread, 'merge');
  const [{ branch }] = await office.json('changes');
  repo.sh(`git switch -q ${branch}; ${commit('b')}; git switch -q main`);
  await connect();
  await posted('nothing was done', thread);
  await offer(2, thread);
  expect(await repo.states()).toEqual(['ready']);
});
