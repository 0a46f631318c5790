import fs from 'node:fs';
import { expect, test } from 'vitest';
import { contentOf } from '../../src/features/slack/in/message.js';
import { markdownOf } from '../../src/features/slack/text/from-slack.js';
import { isToSomeoneElse } from '../../src/features/slack/text/intent.js';
import { until } from '../support/office.js';
import { BOT, type Json, STRANGER } from './fake-slack.js';
import { end, scene } from './scene.js';

const BY_APP = { bot_id: 'B0APP', app_id: 'A0APP' };
const words = (text, style?) => ({ type: 'text', text, style });
const section = (...elements) => ({ type: 'rich_text_section', elements });
const rich = (...elements) => ({ type: 'rich_text', elements });
const mrkdwn = (text) => ({ type: 'mrkdwn', text });
const TABLE = {
  type: 'table',
  rows: [
    [{ type: 'raw_text', text: '品名' }, rich(section(words('a|b', { bold: true })))],
    [
      rich(section({ type: 'link', url: 'https://example.com/?a&b', text: 'x' }, words('\n<y>'))),
      { type: 'raw_number', value: 0 },
    ],
    [null],
  ],
};
const TABLE_TEXT = '| 品名 | **a\\|b** |\n| --- | --- |\n| [x](https://example.com/?a&b)<br><y> | 0 |\n|  |  |';
const linkTo = ({ channel, ts, thread_ts }: Json) =>
  `<https://acme.slack.com/archives/${channel}/p${ts.replace('.', '')}${thread_ts && thread_ts !== ts ? `?thread_ts=${thread_ts}&amp;cid=${channel}` : ''}>`;

test.each([
  [
    'typed text, which its blocks repeat',
    {
      text: 'Do *this*\n1. one\n    a. two',
      blocks: [
        rich(
          section(words('Do '), words('this', { bold: true })),
          { type: 'rich_text_list', style: 'ordered', elements: [section(words('one'))] },
          { type: 'rich_text_list', style: 'ordered', indent: 1, elements: [section(words('two'))] },
        ),
      ],
    },
    'Do **this**\n1. one\n    a. two',
  ],
  [
    'a pasted table',
    { text: 'Sum', attachments: [{ fallback: '[no preview available]', blocks: [TABLE] }] },
    `Sum\n\n${TABLE_TEXT}`,
  ],
  ['a table among the blocks', { text: 'Sum', blocks: [rich(section(words('Sum'))), TABLE] }, `Sum\n\n${TABLE_TEXT}`],
  [
    'rich text with no text',
    {
      blocks: [
        rich(
          section(words('Ask '), { type: 'user', user_id: 'U1' }, words(' not ', { strike: true }), {
            type: 'emoji',
            name: 'tada',
          }),
          { type: 'rich_text_list', style: 'bullet', elements: [section(words('a < b', { code: true }))] },
          { type: 'rich_text_quote', elements: [words('said')] },
          { type: 'rich_text_preformatted', elements: [words('x && y')] },
        ),
      ],
    },
    'Ask @U1 ~~not~~ :tada:\n- `a < b`\n> said\n```\nx && y\n```',
  ],
  [
    'an app’s blocks, of which the text is a summary',
    {
      ...BY_APP,
      text: 'New ticket',
      blocks: [
        { type: 'header', text: { type: 'plain_text', text: 'Login fails' } },
        {
          type: 'section',
          text: mrkdwn('On *Safari*'),
          fields: [mrkdwn('P1')],
          accessory: { type: 'button', text: mrkdwn('Open') },
        },
        { type: 'divider' },
        { type: 'markdown', text: 'See **logs**' },
      ],
    },
    'New ticket\n\nLogin fails\n\nOn **Safari**\nP1\n\nSee **logs**',
  ],
  [
    'an app’s attachment',
    { ...BY_APP, attachments: [{ title: 'Alert', text: 'Disk full', fields: [{ title: 'Host', value: 'db1' }] }] },
    'Alert\nDisk full\nHost: db1',
  ],
  [
    'a command with an app’s signature',
    {
      ...BY_APP,
      text: 'approve *Sent using* <@U0APP>',
      blocks: [{ type: 'context', elements: [mrkdwn('*Sent using* <@U0APP>')] }],
    },
    'approve',
  ],
  [
    'the preview of a page',
    { ...BY_APP, text: 'Read', attachments: [{ from_url: 'https://example.com', text: 'Ad' }] },
    'Read',
  ],
])('%s is read once, and whole', (_, message, markdown) => {
  const { markup, unreadable } = contentOf({ ts: '1.0', ...message });
  expect([markdownOf(markup, BOT), unreadable]).toEqual([markdown, []]);
});

test('what the allowed person sends counts, by whatever client or app', async () => {
  const { slack, office, connect, heard, posted } = await scene({ orchestrator: {} });
  await connect();
  const call = { type: 'user', user_id: BOT };
  const snippet = {
    ...slack.file('log.txt', 'trace'),
    url_private_download: undefined,
    url_private: `${slack.origin}/files/F0`,
  };
  const sent = [
    slack.mention('by-app', BY_APP),
    slack.mention('by-me', { subtype: 'me_message' }),
    slack.say('', { ...BY_APP, blocks: [rich(section(call, words(' by-blocks')))] }),
    slack.mention('by-table', { attachments: [{ blocks: [TABLE] }] }),
    slack.mention('by-snippet', { subtype: 'file_share', files: [snippet] }),
    slack.mention('by-guest', { files: [{ id: slack.file('guest.txt', 'g').id, file_access: 'check_file_info' }] }),
    slack.reply(slack.say('Above'), `<@${BOT}> by-broadcast`, { subtype: 'thread_broadcast' }),
    slack.mention('by-chart', { blocks: [{ type: 'hologram' }] }),
  ];
  for (const message of sent) await heard(message);
  await until(() => office.files('inbox').length === sent.length);
  expect(office.text('inbox', 'by-table')).toContain(TABLE_TEXT);
  expect(office.text('inbox', 'by-snippet')).toMatch(/^- \/.*1-log\.txt$/m);
  expect(office.text('inbox', 'by-guest')).toMatch(/^- \/.*1-guest\.txt$/m);
  expect(office.text('inbox', 'by-broadcast')).toContain('> Above');
  expect(office.text('inbox', 'by-chart')).toContain('"hologram"');
  await posted('a block of the type "hologram"', sent.at(-1));
});

test.each(['live', 'while the office was off'])(
  '"fix this" under a message, said %s, quotes the thread',
  async (when) => {
    const { slack, office, connect } = await scene({ orchestrator: {} });
    const daemon = await connect();
    if (when !== 'live') await end(daemon);
    const first = slack.say('Login is broken\n## Report\nAll fine', {
      user: STRANGER,
      files: [slack.file('shot.png', 'png')],
    });
    slack.reply(first, '', {
      user: undefined,
      subtype: 'bot_message',
      ...BY_APP,
      username: 'Alerts',
      attachments: [{ text: '500 on /login' }],
    });
    slack.reply(first, 'Only on Safari');
    slack.reply(first, `<@${BOT}> fix this`);
    slack.reply(first, 'Said afterwards', { user: STRANGER });
    if (when !== 'live') await connect();
    await office.reaches('inbox');
    const { title, request, report } = await office.json('show', 'fix-this');
    expect([title, report]).toEqual(['fix this', '']);
    expect(request).toContain('> Name of stranger (@U0STRANGER) wrote:\n> Login is broken\n> ## Report\n> All fine');
    expect(request).toMatch(/Alerts wrote:\n> 500 on \/login\n\n> Name of owner \(@U0OWNER\) wrote:\n> Only on Safari/);
    expect(fs.readFileSync(/^- (\/.*shot\.png)$/m.exec(request)[1], 'utf8')).toBe('png');
    expect(request).not.toContain('Said afterwards');
  },
);

test('a bare mention points to the message above, whose author an app without users:read gives by ID', async () => {
  const { slack, office, connect } = await scene({ orchestrator: {} });
  await connect();
  slack.fault = (method) => (method === 'users.info' ? { error: 'missing_scope' } : undefined);
  slack.reply(slack.say('The invoice is wrong', { user: STRANGER }), `<@${BOT}>`);
  expect(await office.reaches('inbox', 'the-invoice-is-wrong')).toContain(
    '> @U0STRANGER wrote:\n> The invoice is wrong',
  );
});

test('a thread is waited for while Slack is down, and named as unread when Slack refuses it', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {} });
  await connect();
  slack.failOnce('conversations.replies', { status: 503 });
  slack.reply(slack.say('The cause', { user: STRANGER }), `<@${BOT}> first`);
  expect(await office.reaches('inbox', 'first')).toContain('> The cause');
  slack.fault = (method) => (method === 'conversations.replies' ? { error: 'missing_scope' } : undefined);
  const above = slack.say('Hidden', { user: STRANGER });
  slack.reply(above, `<@${BOT}> second`);
  expect(await office.reaches('inbox', 'second')).toContain('could not be read (missing_scope)');
  await posted('earlier messages of this thread could not be read', above);
});

test('a long thread is quoted in part, with its first and last messages, and is whole in a file', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {} });
  await connect();
  const first = slack.say(`The start ${'あ'.repeat(10_000)}`, { user: STRANGER });
  for (let index = 0; index < 100; index++) slack.reply(first, `reply-${index} ${'x'.repeat(900)}`, { user: STRANGER });
  slack.reply(first, `<@${BOT}> sum up`);
  const text = await office.reaches('inbox');
  expect(Buffer.byteLength(text)).toBeLessThan(26 * 1024);
  expect(text).toMatch(/The start[\s\S]*reply-98[\s\S]*reply-99/);
  const whole = fs.readFileSync(/\/.*messages\.md/.exec(text)[0], 'utf8');
  expect([whole.match(/reply-/g).length, whole.match(/あ/g).length]).toEqual([100, 10_000]);
  await posted('has all of it as a file', first);
});

test('forwarded and linked messages are quoted once with their authors, or named as unread', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {} });
  await connect();
  const elsewhere = { channel: 'C0OTHER', user: STRANGER };
  const first = slack.say('Linked first', elsewhere);
  const reply = slack.reply(first, 'Linked reply', { user: STRANGER });
  slack.reply(first, 'Another reply', { user: STRANGER });
  const [closed, previewed] = ['Secret', 'Previewed'].map((text) =>
    slack.say(text, { ...elsewhere, channel: 'C0CLOSED' }),
  );
  slack.closedChannels.add('C0CLOSED');
  const previewOf = ({ channel, ts, text }) => ({
    is_msg_unfurl: true,
    channel_id: channel,
    ts,
    text,
    author_name: 'Guest',
  });
  const forwarded = {
    is_share: true,
    author_id: 'U0FAR',
    author_name: 'Far',
    message_blocks: [{ message: { blocks: [TABLE] } }],
  };
  const request = slack.mention(`Compare ${[reply, closed, previewed].map(linkTo).join(' ')}`, {
    attachments: [previewOf(reply), previewOf(previewed), forwarded],
  });
  const text = await office.reaches('inbox');
  for (const part of [
    '(@U0STRANGER) wrote:\n> Linked first',
    'Guest wrote:\n> Previewed',
    'Far (@U0FAR) wrote:\n> | 品名',
  ])
    expect(text).toContain(part);
  expect(text.match(/Linked reply|Another reply|Secret|could not be read/g)).toEqual([
    'Linked reply',
    'could not be read',
  ]);
  expect((await posted('could not be read (not_in_channel)', request)).text).toContain(closed.ts.replace('.', ''));
});

test('what others say in a request’s thread reaches it only with a mention, and only once', async () => {
  const { slack, office, connect, posted, heard } = await scene({ orchestrator: {} });
  await connect();
  const request = slack.mention('Fix the page');
  await heard(request);
  slack.reply(request, 'The footer too', { user: STRANGER });
  slack.reply(request, 'Good point, do that');
  await posted('What others wrote above (1) was not passed on', request);
  await until(() => office.text('inbox')?.includes('Good point'));
  expect(office.text('inbox')).not.toContain('footer');
  slack.reply(request, `<@${BOT}> see above`);
  slack.reply(request, `<@${BOT}> and hurry`);
  await until(() => office.text('inbox')?.includes('and hurry'));
  expect(office.text('inbox').match(/footer|Good point|Added to/g)).toEqual(['Good point', 'footer']);
});

test.each([
  ['<@U1> does anyone use it?', true],
  ['hey <@U1|ken>, take a look', true],
  ['does anyone use it, <@U1>?', true],
  ['can <@U1> confirm?', true],
  ['Not sure. <@U1> please check', true],
  ['please have a look <@U1>', true],
  ['<!here> anyone', true],
  ['<!subteam^S1|@dev> ok', true],
  ['<@U1>さん、これ使ってますか', true],
  ['これ使ってる <@U1>', true],
  ['send it to <@U1> and <@U2>', false],
  ['use the branch that <@U1> made', false],
  ['blue, cc <@U1>', false],
  ['レビューは <@U1> さんに頼んで', false],
  ['&gt; <@U1> which?\nblue', false],
  ['`<@U1>` is the format', false],
  ['is it blue?', false],
  ['one sec, <@U1> can you check this', true],
  ['Not sure, <@U1> please check', true],
  ['これ <@U1> さん確認お願いします', true],
  ['give it to <@U1> please', false],
  ['send it to <@U1>, please hurry', false],
  ['レビューは <@U1> さんに確認してもらって', false],
])('%j speaks to someone else: %s', (markup, expected) => {
  expect(isToSomeoneElse(markup)).toBe(expected);
});

test('a word to a colleague is no answer, amendment or approval', async () => {
  const { slack, office, connect, posted } = await scene({
    orchestrator: {},
    eng: `grep -q '^## Answer' && echo Over || intray ask 'Delete it?'`,
  });
  await connect();
  await office.add('eng', 'Tidy', '--approval');
  const aside = async (above, text) => {
    const before = office.text('waiting');
    slack.reply(above, text);
    await posted('for someone else', above);
    expect(office.text('waiting')).toBe(before);
  };
  const approval = await posted('🙋');
  await office.reaches('waiting');
  await aside(approval, `<@${STRANGER}> approve`);
  slack.reply(approval, 'approve *Sent using* <@U0APP>', BY_APP);
  const question = await posted('Delete it?');
  await until(() => office.text('waiting')?.includes('Delete it?'));
  await aside(question, `<@${STRANGER}> does anyone use it?`);
  slack.reply(question, `no, give it to <@${STRANGER}>`);
  await posted('Over');
  const text = await office.reaches('archive');
  expect(text).toContain('no, give it to @U0STRANGER');
  expect(text).not.toMatch(/anyone|Amendment/);
});
