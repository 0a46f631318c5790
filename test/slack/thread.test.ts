import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, until } from '../support/office.js';
import { BOT, STRANGER } from './fake-slack.js';
import { end, SETTINGS, scene } from './scene.js';

const asking = `text=$(cat); case "$text" in *'## Answer'*) echo "Chose $(echo "$text" | grep -A2 '^## Answer' | tail -1)";; *) intray ask 'Red or blue?';; esac`;
const approving = {
  delegates_to: ['deployer'],
  script: `if [ "$INTRAY_ROUND" = 1 ]; then intray delegate deployer Deploy --approval --body 'to production'; else echo Over; fi`,
};
const deployer = 'echo ran >> deploys';

test('a reply answers the question, even one that reads like a command', async () => {
  const { slack, connect, posted } = await scene({ orchestrator: asking });
  await connect();
  const request = slack.mention('Pick a colour');
  await posted('Reply in this thread to answer', request);
  slack.reply(request, 'no');
  await posted('Chose no', request);
  await posted('Your answer was passed on', request);
  expect(slack.posts('orchestrator asks')).toHaveLength(1);
});

test('a question answered while the office was off resumes on start', async () => {
  const { slack, connect, posted, archived, tasks } = await scene({ orchestrator: asking });
  const daemon = await connect();
  const request = slack.mention('Pick a colour');
  await posted('orchestrator asks', request);
  await end(daemon, 'SIGKILL');
  slack.reply(request, '青');
  await connect();
  await posted('Chose 青', request);
  await archived(1);
  expect(await tasks()).toBe(1);
  expect(slack.posts('orchestrator asks')).toHaveLength(1);
});

test('a dropped file asks in the default channel, and a reply there answers', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {}, writer: asking });
  await connect();
  await office.add('writer', 'Pick a colour');
  const question = await posted('writer asks');
  expect(question.thread_ts).toBeUndefined();
  slack.reply(question, 'red');
  expect((await posted('Chose red')).thread_ts).toBeUndefined();
});

test("a stranger's click does nothing, and the owner's approves", async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: approving, deployer });
  await connect();
  const request = slack.mention('Ship it');
  const approval = await posted('to production', request);
  slack.click(approval, 'approve', STRANGER);
  slack.reply(request, 'approve', { user: STRANGER });
  await until(() => slack.acked.filter(({ user, event }) => (user?.id ?? event?.user) === STRANGER).length === 2);
  expect((await office.json('ls', '--role', 'deployer'))[0].state).toBe('waiting');
  expect(approval.blocks.at(-1).type).toBe('actions');
  slack.copies = 2;
  slack.click(approval, 'approve');
  await posted('Over', request);
  expect(office.lines('deploys')).toEqual(['ran']);
  await until(() => approval.blocks.at(-1).type !== 'actions');
  expect(slack.posts('Approved: Deploy')).toHaveLength(1);
  expect(slack.posts('⚠️')).toEqual([]);
});

test.each([
  ['承認します', ['ran']],
  ['reject', []],
])('a typed "%s" decides', async (typed, deploys) => {
  const { slack, office, connect, posted } = await scene({ orchestrator: approving, deployer });
  await connect();
  const request = slack.mention('Ship it');
  await posted('to production', request);
  slack.reply(request, typed);
  await posted('Over', request);
  expect(office.lines('deploys')).toEqual(deploys);
});

test('an approval covers only the text that was shown', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {}, deployer });
  await connect();
  const id = await office.add('deployer', 'Deploy', '--approval', '--body', 'to staging');
  const first = await posted('to staging');
  await office.run('amend', id, 'and to production');
  slack.click(first, 'approve');
  await posted('not approved yet', first);
  const second = await posted('and to production');
  expect(office.lines('deploys')).toEqual([]);
  slack.click(second, 'approve');
  await until(() => office.lines('deploys').length === 1);
});

test('a reply amends a running request once, and is confirmed', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: `gate go; echo "Saw $(grep -c shorter)"` });
  slack.copies = 2;
  await connect();
  const request = slack.mention('Write it');
  await office.reaches('doing');
  slack.reply(request, 'make it shorter');
  await posted('Added to the request', request);
  office.open('go');
  expect((await posted('Saw ', request)).text).toContain('Saw 1');
});

test('after the report only a mention follows up, with the earlier request and report', async () => {
  const { slack, office, connect, posted, archived, heard, tasks } = await scene({
    orchestrator: `case "$(cat)" in *French*) gate go; echo 'Second report';; *) echo 'First report';; esac`,
  });
  await connect();
  const request = slack.mention('Write a teaser');
  await archived(1);
  for (const text of ['what do you all think?', 'ありがとうございます!', `<@${BOT}> Thanks a lot :pray:`])
    await heard(slack.reply(request, text));
  expect(await tasks()).toBe(1);
  slack.reply(request, `<@${BOT}> Now in French`);
  await office.reaches('doing');
  // Reading the history again must not turn the earlier talk into an amendment.
  const reads = slack.calls.length;
  slack.dropSockets();
  await until(() => slack.calls.slice(reads).some(({ method }) => method === 'conversations.replies'));
  await heard(slack.reply(request, 'status'));
  office.open('go');
  await posted('Second report', request);
  await archived(2);
  const text = office.text('archive', 'french') as string;
  expect(text).toContain('> Write a teaser');
  expect(text).toContain('First report');
  expect(text).not.toContain('Amendment');
});

test('commands are answered by code, in the language that they were given in', async () => {
  const { slack, office, connect, posted, archived, tasks } = await scene({
    orchestrator: 'echo run >> runs; gate go; echo Finished',
  });
  await connect();
  await posted('cost no tokens', slack.mention('help'));
  await posted('トークンを使いません', slack.mention('ヘルプ'));
  await posted('add the task’s id', slack.mention('cancel'));
  await posted('一時停止しました', slack.mention('一時停止して'));
  const request = slack.mention('A long job');
  await posted('paused: orchestrator', slack.mention('Status?'));
  expect(office.lines('runs')).toEqual([]);
  await posted('Resumed', slack.mention('resume'));
  await until(() => office.lines('runs').length === 1);
  slack.reply(request, 'キャンセル');
  await archived(1);
  expect(frontmatterOf(office.text('archive') as string)).toMatchObject({ outcome: 'cancelled' });
  office.open('go');
  slack.reply(request, 'retry');
  await posted('Finished', request);
  await until(() => office.text('archive')?.includes('Finished'));
  expect([await tasks(), office.lines('runs').length]).toEqual([1, 2]);
});

test('questions keep their lines, and are answered oldest first', async () => {
  const { slack, office, connect, posted } = await scene({
    orchestrator: {
      delegates_to: ['first', 'second'],
      script: `if [ "$INTRAY_ROUND" = 1 ]; then intray delegate first A; intray delegate second B; fi`,
    },
    first: asking.replace('Red or blue?', 'Which?\n- red\n- blue'),
    second: `gate second; ${asking}`,
  });
  await connect();
  const request = slack.mention('Two colours');
  await posted('Which?\n- red\n- blue', request);
  office.open('second');
  await posted('in order, oldest first', request);
  slack.reply(request, 'red');
  slack.reply(request, 'blue');
  expect(await office.reaches('archive', '__first__')).toContain('Chose red');
  expect(await office.reaches('archive', '__second__')).toContain('Chose blue');
});

test('a reply that a crash left half dealt with amends once', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {} });
  const daemon = await connect();
  const request = slack.mention('Write it');
  await posted('queued', request);
  await end(daemon);
  // A file in place of the folder of replies fails the step after the amendment, as a crash there would.
  office.write('_shared/.state/slack/replies', '');
  slack.reply(request, 'make it shorter');
  await office.drain();
  expect(office.text('inbox')).toContain('make it shorter');
  expect(slack.posts('Added to the request')).toEqual([]);
  fs.rmSync(office.path('_shared/.state/slack/replies'));
  await office.drain();
  expect(office.text('inbox')?.match(/make it shorter/g)).toHaveLength(1);
  expect(slack.posts('Added to the request')).toHaveLength(1);
});

test('a budget that is used up is extended by its button', async () => {
  const { slack, office, connect, posted } = await scene({
    pm: { delegates_to: ['writer'], script: '[ "$INTRAY_ROUND" = 1 ] && intray delegate writer Draft; echo Over' },
    writer: 'echo Drafted',
  });
  await connect();
  await office.add('pm', 'Plan', '--budget', 'runs=2');
  slack.click(await posted('is used up'), 'approve');
  await posted('Over');
});

const fanningOut = {
  orchestrator: {
    delegates_to: ['writer'],
    script: '[ "$INTRAY_ROUND" = 1 ] && for n in 1 2 3; do intray delegate writer "Part $n"; done; echo Over',
  },
  writer: 'echo Drafted',
};

test('rejecting a budget ends the whole request, and after a retry a typed approve extends it', async () => {
  const { slack, office, connect, posted, archived } = await scene(fanningOut);
  await connect();
  await office.add('orchestrator', 'Plan', '--budget', 'runs=1');
  const notice = await posted('is used up');
  slack.click(notice, 'reject');
  const report = await posted('was not extended');
  await archived(4);
  slack.reply(report, 'retry');
  await posted('Its budget is used up', report);
  slack.reply(report, 'approve');
  await posted('Over');
});

test("a role's budget can be extended from any thread that it holds up", async () => {
  const { slack, office, connect, posted } = await scene({
    orchestrator: { script: 'echo The report', budget: { runs: 1 } },
  });
  await connect();
  await posted('The report', slack.mention('First'));
  await posted('Approving grants', slack.mention('Second'));
  const third = slack.mention('Third');
  await until(() => office.files('waiting').length === 2);
  slack.reply(third, 'approve');
  await posted('Approved', third);
  await until(() => slack.posts('The report').length === 2);
});

test('a stray yes, and talk after a cancel, set no agent to work', async () => {
  const { slack, office, tasks } = await scene({ orchestrator: {} });
  await office.drain();
  const stray = slack.say('はい', { channel: 'D0OWNER' });
  const request = slack.mention('Write the post');
  slack.reply(request, 'cancel');
  slack.reply(request, 'sorry, I will do it myself');
  await office.drain();
  expect(slack.posts('判断待ちがありません', stray)).toHaveLength(1);
  expect(await tasks()).toBe(1);
});

test('a Japanese office gets its notices and refusals in Japanese', async () => {
  const { slack, office, connect, posted } = await scene(
    { orchestrator: { script: 'gate go; echo Finished', tick: '1s' } },
    `${SETTINGS}\nlanguage: ja`,
  );
  office.drop('bad.md', '---\nassignee: nobody\n---\nHello\n');
  await connect();
  expect((await posted('読み込めないファイル')).text).toContain('no role "nobody"');
  const id = await office.add('orchestrator', 'デプロイ', '--approval');
  const notice = await posted('承認を待っています');
  slack.reply(notice, '再実行');
  await posted('待機中です', notice);
  slack.click(notice, 'approve');
  await office.reaches('doing');
  await posted('承認しました', notice);
  office.open('go');
  await posted('Finished');
  await posted('すでに終了しています', slack.mention(`中止 ${id}`));
});
