import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { until } from '../support/office.js';
import { CHANNEL, type Json, OWNER } from './fake-slack.js';
import { end, SETTINGS, scene } from './scene.js';

const isReport = (args: Json) => args.markdown_text?.includes('The report');

test('a request stays in done/ until Slack has its report', async () => {
  const { slack, office, connect, archived, attention } = await scene({ orchestrator: 'echo The report' });
  await connect();
  slack.fault = (method) => (method === 'chat.postMessage' ? { status: 503 } : undefined);
  slack.mention('Go');
  await expect.poll(attention).toContain('Slack cannot be reached');
  await office.reaches('done');
  expect(office.files('archive')).toEqual([]);
  slack.fault = () => undefined;
  await archived(1);
  expect(slack.posts('The report')).toHaveLength(1);
  await expect.poll(attention).toBe('[]');
});

test('a post whose reply was lost is found, not repeated, even after a crash', async () => {
  const { slack, connect, posted, archived } = await scene({ orchestrator: 'echo The report' });
  const daemon = await connect();
  slack.fault = (method) => (method === 'conversations.replies' ? { status: 500 } : undefined);
  slack.failOnce('chat.postMessage', { loseReply: true }, isReport);
  slack.mention('Go');
  await posted('The report');
  await end(daemon, 'SIGKILL');
  slack.fault = () => undefined;
  await connect();
  await archived(1);
  expect(slack.posts('The report')).toHaveLength(1);
});

test('a long report is split, a longer one attached, and neither pings anybody', async () => {
  const { slack, office, connect, archived } = await scene({
    orchestrator: {},
    counter: 'seq $(grep -o "to [0-9]*" | head -1 | cut -c4-); echo "<!channel> <@U0OWNER>"',
  });
  await connect();
  slack.failOnce('chat.postMessage', { loseReply: true }, (args) => args.thread_ts);
  await office.add('counter', 'Count to 2000');
  await archived(1);
  const numbers = (texts: string[]) => texts.join('\n').match(/^\d+$/gm)?.map(Number);
  const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);
  expect(numbers(slack.posts().map(({ text }) => text))).toEqual(upTo(2000));
  expect(slack.posts().map(({ text }) => text.length <= 4000)).toEqual([true, true, true]);
  expect(slack.posts('&lt;!channel&gt; &lt;@U0OWNER&gt;')).toHaveLength(1);
  slack.failOnce('files.completeUploadExternal', { loseReply: true });
  await office.add('counter', 'Count to 50000');
  await archived(2);
  const uploads = slack.posts().filter(({ files }) => files);
  expect(uploads).toHaveLength(1);
  expect(numbers([slack.files.get(uploads[0].files[0].id)?.content])).toEqual(upTo(50000));
});

test('Markdown that Slack refuses goes as plain text, and a closed channel gives way to the default one', async () => {
  const { slack, office, connect, posted, heard, archived } = await scene({
    orchestrator: 'gate go; echo "The report <!here>"',
  });
  const daemon = await connect();
  await heard(slack.mention('Go', { channel: 'C0OTHER' }));
  slack.closedChannels.add('C0OTHER');
  slack.failOnce('chat.postMessage', { error: 'invalid_blocks' }, (args) => args.channel === CHANNEL && isReport(args));
  office.open('go');
  expect(await posted('The report &lt;!here&gt;')).toMatchObject({ channel: CHANNEL });
  await archived(1);
  await end(daemon);
  await office.drain();
  expect(slack.posts('The report')).toHaveLength(1);
});

test('a large unreported done/ is one summary, with every report attached', async () => {
  const { slack, office, connect, archived } = await scene({ orchestrator: {} });
  for (let index = 0; index < 150; index++)
    office.drop(
      `2026-06-08-103000__orchestrator__old-${index}.md`,
      `# Old ${index}\n\n## Report\n\nResult ${index}.\n`,
      'done',
    );
  slack.failOnce('chat.postMessage', { loseReply: true });
  await connect();
  await archived(150);
  const [summary, upload, ...others] = slack.posts();
  expect(summary.text).toContain('150 requests finished');
  expect(others).toEqual([]);
  expect(slack.files.get(upload.files[0].id)?.content.match(/Result \d+\./g)).toHaveLength(150);
});

test('a notice is posted once, across restarts', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: { script: 'echo Later', tick: '200ms' } });
  office.drop('bad.md', '---\nassignee: nobody\n---\nHello\n');
  const daemon = await connect();
  await posted('no role "nobody"');
  await end(daemon);
  await connect();
  await posted('Later', slack.mention('Go'));
  expect(slack.posts('no role "nobody"')).toHaveLength(1);
});

test('a request that "intray report" has filed still gets its report in the thread', async () => {
  const { slack, office, connect, posted, heard } = await scene({ orchestrator: {} });
  const daemon = await connect();
  const request = slack.mention('By hand');
  await heard(request);
  await end(daemon);
  const { id } = await office.json('claim', 'orchestrator');
  await office.run('done', id, 'The report');
  await office.run('report');
  await connect();
  await posted('The report', request);
  await until(() => office.files('archive').length === 1);
});

test('a run that finishes while the daemon is stopping is still reported', async () => {
  const { slack, office, connect } = await scene({ orchestrator: 'touch started; gate go; echo The report' });
  const daemon = await connect();
  slack.mention('Go');
  await until(() => fs.existsSync(office.path('started')));
  const ended = end(daemon, 'SIGINT');
  await until(() => daemon.output().includes('Letting 1 run finish'));
  office.open('go');
  await ended;
  expect(slack.posts('The report')).toHaveLength(1);
});

test.each(['restricted_action_thread_locked', 'restricted_action_non_threadable_channel', 'some_new_rule'])(
  'a report that its thread refuses with %s goes to the default channel, with the reason',
  async (error) => {
    const { slack, connect, posted, archived } = await scene({ orchestrator: 'echo The report' });
    await connect();
    slack.fault = (method, args) => (method === 'chat.postMessage' && args.thread_ts ? { error } : undefined);
    slack.mention('Go', { channel: 'C0OTHER' });
    expect(await posted('The report')).toMatchObject({ channel: CHANNEL, text: expect.stringContaining(error) });
    await archived(1);
  },
);

test('what the default channel refuses is kept and told of, and tried again only when something has changed', async () => {
  const { slack, office, connect, posted, archived, attention } = await scene({
    orchestrator: 'echo The report',
    eng: 'true',
  });
  const error = 'restricted_action_read_only_channel';
  slack.fault = (method, args) => (method === 'chat.postMessage' && args.channel === CHANNEL ? { error } : undefined);
  await connect();
  await office.add('eng', 'Held', '--approval');
  await office.add('orchestrator', 'Work');
  expect(await posted(error)).toMatchObject({ channel: OWNER });
  await expect.poll(attention).toContain(error);
  const tries = () =>
    slack.calls.filter(({ method, args }) => method === 'chat.postMessage' && args.channel === CHANNEL);
  await until(() => tries().length >= 2);
  // A failure that may pass would be tried three more times meanwhile.
  await setTimeout(2000);
  expect([tries().length, slack.posts().length, office.files('done').length]).toEqual([2, 1, 1]);
  expect(await office.run('report', '--keep')).toContain('"Held" (eng) waits for approval');
  slack.fault = () => undefined;
  slack.say('Unlocked it');
  await posted('"Held"');
  await archived(1);
  await expect.poll(attention).not.toContain(error);
});

test('a file that Slack will not take does not hold a report up', async () => {
  const { slack, connect, posted, archived } = await scene({ orchestrator: 'seq 9000' });
  slack.fault = (method) => (method === 'files.getUploadURLExternal' ? { error: 'file_uploads_disabled' } : undefined);
  await connect();
  await posted('refused the file with the whole text (file_uploads_disabled)', slack.mention('Count'));
  await archived(1);
});

test('a stored notice of a pause, with no code, still says in Japanese what its cause calls for', async () => {
  const { slack, office } = await scene({ orchestrator: {} }, `${SETTINGS}\nlanguage: ja`);
  const gists = {
    login: '直したら `再開` と送ってください',
    usage: '利用上限に達した',
    disk: 'ディスクの空きが足りない',
  };
  for (const cause of Object.keys(gists)) {
    const key = `pause.account:claude@api.example.com.${cause}.1700000000000`;
    const notice = { kind: 'pause', key, text: `Paused for ${cause}`, at: new Date().toISOString() };
    office.write(`_shared/.state/notices/${cause}.json`, JSON.stringify(notice));
  }
  await office.drain();
  for (const [cause, gist] of Object.entries(gists))
    expect(slack.posts(`Paused for ${cause}`)[0]?.text).toContain(gist);
});

test('a stored notice with no code is dropped if its wait is over, but word of a changed text is posted', async () => {
  const { slack, office } = await scene({ orchestrator: {} });
  const task = await office.add('orchestrator', 'Work');
  const notices = {
    over: { key: `wait.${task}.orchestrator.by-hand`, remedy: `intray approve ${task}` },
    changed: { key: `changed.${task}.0123` },
  };
  for (const [text, fields] of Object.entries(notices)) {
    const notice = { kind: 'approval', task, text: `It is ${text}`, at: new Date().toISOString(), ...fields };
    office.write(`_shared/.state/notices/${text}.json`, JSON.stringify(notice));
  }
  await office.drain();
  expect([slack.posts('It is over').length, slack.posts('It is changed').length]).toEqual([0, 1]);
});
