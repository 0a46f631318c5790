import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DAY } from '../../src/sys/clock.js';
import { until } from '../support/office.js';
import { APP_TOKEN, BOT, BOT_TOKEN, CHANNEL, OWNER } from './fake-slack.js';
import { end, SETTINGS, scene } from './scene.js';

test('a first start replays nothing; a later one reads what was said meanwhile, anywhere', async () => {
  const { slack, office, connect, heard, tasks } = await scene({ orchestrator: {} });
  const ancient = slack.mention('Before intray');
  const daemon = await connect();
  slack.edit(ancient, `<@${BOT}> Before intray, edited`);
  const open = slack.mention('Open request');
  await heard(open);
  expect((await end(daemon)).code).toBe(0);
  slack.edit(open, `<@${BOT}> Open request, reworded`);
  slack.reply(open, 'one more thing');
  slack.reply(slack.mention('While off'), 'with a detail');
  slack.say('A first direct message', { channel: 'D0OWNER' });
  slack.reply(slack.say('Other talk', { channel: 'C0OTHER' }), `<@${BOT}> Inside a thread`);
  await office.drain();
  expect(await tasks()).toBe(4);
  expect(office.text('inbox', 'open-request')).toMatch(/reworded[\s\S]*one more thing/);
  expect(office.text('inbox', 'while-off')).toContain('with a detail');
  await office.drain();
  expect(await tasks()).toBe(4);
  expect(office.text('inbox', 'open-request')?.match(/## Amendment/g)).toHaveLength(2);
});

test.each(['first', 'second'])('after its %s start had a clock a year ahead, it misses no message', async (which) => {
  const { slack, office } = await scene({ orchestrator: {} });
  slack.mention('Before intray', { ts: ((Date.now() - DAY) / 1000).toFixed(6) });
  if (which === 'second') await office.drain();
  office.write('ahead.cjs', `const { now } = Date;\nDate.now = () => now() + ${365 * DAY};`);
  const env = { NODE_OPTIONS: `--require ${office.path('ahead.cjs')}` };
  expect(await office.start(['up', '--drain'], { env }).ended).toMatchObject({ code: 0 });
  slack.mention('While off');
  await office.drain();
  expect(await office.json('ls')).toMatchObject([{ title: 'While off' }]);
});

test('a bookmark that was saved a year ahead hides no message, and repeats none', async () => {
  const { slack, office } = await scene({ orchestrator: {} });
  await office.drain();
  slack.mention('Read already');
  await office.drain();
  const file = office.path('_shared/.state/slack/bookmark.json');
  const { since, readTo } = JSON.parse(fs.readFileSync(file, 'utf8'));
  fs.writeFileSync(file, JSON.stringify({ since, readTo: readTo + 365 * DAY }));
  slack.mention('While off');
  await office.drain();
  expect(await office.json('ls')).toMatchObject([{ title: 'Read already' }, { title: 'While off' }]);
});

test.each([['--drain'], ['--exit-when-idle', '100ms']])(
  'up %s reads, works and reports before it exits, however slow Slack is to answer',
  async (...flags) => {
    const { slack, office } = await scene({ orchestrator: 'echo The report' });
    await office.drain();
    const request = slack.mention('While off');
    const isReport = ({ markdown_text }) => markdown_text.includes('The report');
    // The network is not up yet; then a rate limit, and a post that fails for longer than a stopping daemon waits.
    for (let count = 0; count < 3; count++) slack.failOnce('auth.test', { status: 503 });
    slack.failOnce('conversations.history', { retryAfter: 2 });
    for (let count = 0; count < 5; count++) slack.failOnce('chat.postMessage', { status: 503 }, isReport);
    expect(await office.run('up', ...flags)).not.toContain('Next needed');
    expect(slack.posts('The report', request)).toHaveLength(1);
    expect(office.files('archive')).toHaveLength(1);
  },
);

test('an idle daemon gives up on a Slack that stays down, and asks to be started again', async () => {
  const { slack, office } = await scene({ orchestrator: 'echo The report' });
  slack.fault = (method) => (method === 'chat.postMessage' ? { status: 503 } : undefined);
  await office.add('orchestrator', 'Work');
  const said = await office.run('up', '--exit-when-idle', '100ms');
  expect(Date.parse(said.replace('Idle. Next needed at ', '').trim()) - Date.now()).toBeGreaterThan(10 * 60_000);
  expect(office.files('done')).toHaveLength(1);
});

test('of "pause" and "resume" said while the office was off, the later one wins', async () => {
  const { slack, office } = await scene({ orchestrator: 'echo The report' });
  await office.drain();
  const earlier = slack.say('Other talk');
  slack.reply(earlier, `<@${BOT}> pause`);
  slack.mention('pause', { channel: 'D0OWNER' });
  slack.mention('pause');
  slack.mention('resume');
  await office.drain();
  await office.add('orchestrator', 'Work');
  await office.drain();
  expect([slack.posts('Resumed').length, office.files('archive').length]).toEqual([1, 1]);
});

test('requests made while the office was off are queued in their order, attachments or not', async () => {
  const { slack, office } = await scene({ orchestrator: {} });
  await office.drain();
  slack.mention('First', { files: [slack.file('plan.txt', 'The plan')] });
  slack.mention('Second', { channel: 'D0OWNER' });
  slack.mention('Third');
  await office.drain();
  expect((await office.json('ls')).map(({ title }) => title)).toEqual(['First', 'Second', 'Third']);
});

test('the file of tokens is read as people type it, and the last line for a name wins', async () => {
  const { office } = await scene({ orchestrator: {} });
  const file = `${office.env.HOME}/.config/intray/env`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(
    file,
    `SLACK_APP_TOKEN=xapp-old\r\nMy tokens\r\nexport SLACK_BOT_TOKEN="${BOT_TOKEN}"\n \n  SLACK_APP_TOKEN = ${APP_TOKEN} # new`,
  );
  Object.assign(office.env, { SLACK_BOT_TOKEN: '', SLACK_APP_TOKEN: '' });
  expect(await office.run('slack', 'check')).toContain('Both tokens work');
});

test('doctor asks Slack about the tokens, once each, and minds who can read them', async () => {
  const { slack, office } = await scene({ orchestrator: 'true' });
  const findings = async () =>
    JSON.parse((await office.try('doctor', '--json')).stdout)
      .findings.filter(({ area }) => area === 'slack')
      .map(({ level, text }) => `${level} ${text}`);
  expect(await findings()).toEqual([expect.stringMatching(/^ok Both tokens work/)]);
  const file = `${office.env.HOME}/.config/intray/env`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, 'SLACK_BOT_TOKEN=xoxb-wrong\n');
  fs.chmodSync(file, 0o644);
  office.env.SLACK_BOT_TOKEN = '';
  const expected = ['problem Slack refuses SLACK_BOT_TOKEN (invalid_auth).', `warning Other users may read ${file}`];
  expect(await findings()).toEqual(expected);
  await office.drain();
  expect(await findings()).toEqual(expected);
  expect(slack.posts()).toEqual([]);
});

test('a thread is watched while it is open and for 14 days after its report', async () => {
  const { slack, office, tasks } = await scene({ orchestrator: 'echo The report' });
  await office.drain();
  const daysAgo = (days: number) => (Date.now() / 1000 - days * 86_400).toFixed(6);
  const [recent, old] = [13, 15].map((days) => {
    const first = slack.say('Long ago', { ts: daysAgo(days + 20) });
    const thread = { channel: CHANNEL, thread: first.ts, language: 'en', heard: {}, asks: [] };
    const reported = { request: '2026-01-01-000000', ts: daysAgo(days) };
    office.write(`_shared/.state/slack/threads/${CHANNEL}-${first.ts}.json`, JSON.stringify({ ...thread, reported }));
    return first;
  });
  await office.drain();
  for (const first of [recent, old]) slack.reply(first, `<@${BOT}> Once more`);
  await office.drain();
  expect(await tasks()).toBe(1);
  expect(slack.posts('The report', recent)).toHaveLength(1);
});

test('of two orchestrators one connects, and the other takes over when it dies', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: 'echo The report' });
  const first = await connect();
  const second = await office.up();
  await posted('The report', slack.mention('One'));
  expect(slack.calls.filter(({ method }) => method === 'apps.connections.open')).toHaveLength(1);
  await end(first, 'SIGKILL');
  await posted('The report', slack.mention('Two'));
  expect(second.output()).toContain('Connected to Slack');
  expect(slack.sockets.size).toBe(1);
});

test('a daemon that does not lead leaves Slack alone', async () => {
  const { slack, office } = await scene({ orchestrator: {}, writer: 'true' });
  await office.add('writer', 'Work');
  await office.drain('writer');
  expect(slack.calls).toEqual([]);
});

test('a reconnect that is refused ends nothing, and leaves one socket when it works again', async () => {
  const { slack, connect, posted, attention } = await scene({ orchestrator: 'echo The report' });
  const daemon = await connect();
  slack.fault = (method) => (method === 'apps.connections.open' ? { error: 'invalid_auth' } : undefined);
  slack.askToReconnect();
  await expect.poll(attention).toContain('Slack refuses SLACK_APP_TOKEN');
  const request = slack.mention('Meanwhile');
  slack.fault = () => undefined;
  await posted('The report', request);
  expect([await attention(), slack.sockets.size, daemon.child.exitCode]).toEqual(['[]', 1, null]);
});

test.each([
  ['a bad token', { env: { SLACK_BOT_TOKEN: 'xoxb-wrong' } }, 'Slack refuses SLACK_BOT_TOKEN'],
  ['no token', { env: { SLACK_APP_TOKEN: '' } }, 'SLACK_APP_TOKEN (xapp-…) is not set'],
  ['swapped tokens', { env: { SLACK_BOT_TOKEN: APP_TOKEN, SLACK_APP_TOKEN: BOT_TOKEN } }, 'holds the app token'],
  ['an outage', { fault: { status: 503 } }, 'Slack cannot be reached'],
  ['a closed channel', { closed: CHANNEL }, 'invite the bot'],
  ['a channel’s name', { company: 'slack: {channel: general}' }, 'It must be a channel ID'],
  ['a misspelt key', { company: `${SETTINGS}\n  alow: []` }, 'There is no such key'],
])('%s does not stop the queue, and is explained', async (_, trouble, explanation) => {
  const { env, fault, closed, company } = trouble as Record<string, never>;
  const { slack, office, attention } = await scene({ orchestrator: 'echo The report' }, company);
  Object.assign(office.env, env);
  slack.fault = () => fault;
  slack.closedChannels.add(closed ?? 'none');
  const daemon = await office.up();
  await office.add('orchestrator', 'Work');
  await office.reaches('done');
  await expect.poll(attention).toContain(explanation);
  expect(await office.try('slack', 'check')).toMatchObject({ code: 1, stdout: expect.stringContaining(explanation) });
  const { code, stderr } = await end(daemon);
  expect([code, stderr]).toEqual([0, expect.stringContaining(explanation)]);
  expect(await attention()).toContain(explanation);
});

test('with no allow list nobody is allowed, start-up says how to add yourself, and doing so needs no restart', async () => {
  const { slack, office, connect, heard, tasks, posted } = await scene(
    { orchestrator: {} },
    `slack:\n  channel: ${CHANNEL}`,
  );
  const daemon = await connect();
  await heard(slack.mention('Hello'));
  expect(await tasks()).toBe(0);
  await until(() => daemon.output().includes(`ignored ${OWNER}`));
  expect(daemon.output()).toContain('Copy member ID');
  office.write(
    '_shared/COMPANY.md',
    `---\nslack:\n  channel: https://a.slack.com/archives/${CHANNEL}\n  allow: ｕ０ｏｗｎｅｒ\n---\n`,
  );
  await until(async () => (await heard(slack.mention('help'))) && slack.posts().length > 0);
  await posted('cost no tokens');
  expect(await office.run('slack', 'check')).toContain('Both tokens work');
});

test('the manifest has the scopes that the guide lists', async () => {
  const { office } = await scene({});
  const { oauth_config, settings } = await office.json('slack', 'manifest');
  expect(settings.socket_mode_enabled).toBe(true);
  const guide = fs.readFileSync(new URL('../../docs/slack.md', import.meta.url), 'utf8');
  expect(oauth_config.scopes.bot.toSorted()).toEqual(
    [...new Set(guide.match(/(?<=^\|.*`)\w+:(read|write|history)(?=`)/gm))].sort(),
  );
});
