import fs from 'node:fs';
import { expect, test } from 'vitest';
import { frontmatterOf, until } from '../support/office.js';
import { APP_TOKEN, BOT, BOT_TOKEN, CHANNEL, STRANGER } from './fake-slack.js';
import { scene } from './scene.js';

const manager = {
  delegates_to: ['writer'],
  script: `if [ "$INTRAY_ROUND" = 1 ]; then intray delegate writer "Draft it"; else echo "All done: $(grep -c 'the draft')"; fi`,
};

test('a mention is delegated, shown as one progress message, reported in its thread and archived', async () => {
  const { slack, office, connect, posted, archived } = await scene({
    orchestrator: { delegates_to: ['pm'] },
    pm: manager,
    writer: 'gate writer; echo the draft',
  });
  await connect();
  const request = slack.mention('Write *the* teaser for <https://example.com/a?b=1&amp;c=2|our page>');
  const progress = await posted('Draft it · writer · working', request);
  expect(request.reactions).toEqual(['eyes']);
  office.open('writer');
  await posted('All done: 1', request);
  await archived(2);
  await until(() => progress.text.includes('Draft it · writer · done') && progress.text.startsWith('✅'));
  expect(slack.posts()).toHaveLength(2);
  const text = office.text('archive', '__pm__') as string;
  expect(text).toContain('Write **the** teaser for [our page](https://example.com/a?b=1&c=2)');
  expect(frontmatterOf(text)).toMatchObject({ slack_thread: `${CHANNEL}/${request.ts}` });
});

test('the task and its attachments are on disk when the event is acknowledged', async () => {
  const { slack, office, connect, heard } = await scene({ orchestrator: {} });
  await connect();
  const atAck: (string | undefined)[] = [];
  slack.onAck = () => atAck.push(office.text('inbox'));
  const bytes = Buffer.from([0, 255, 1, 254]);
  const files = [slack.file('../../見積 書.PDF', bytes)];
  await heard(
    slack.say('---\nassignee: nobody\n---\n見積もりを確認', { channel: 'D0OWNER', subtype: 'file_share', files }),
  );
  const [, saved] = /^- (\/.*)$/m.exec(atAck[0] ?? '') ?? [];
  expect(saved).toMatch(/_shared\/\.state\/slack\/files\/D0OWNER-[\d.]+\/1-見積-書\.PDF$/);
  expect(fs.readFileSync(saved)).toEqual(bytes);
  expect(frontmatterOf(atAck[0] as string)).toMatchObject({ assignee: 'orchestrator' });
});

test('an attachment that cannot be had is named in the task and in the thread', async () => {
  const { slack, office, connect, posted } = await scene({ orchestrator: {} });
  await connect();
  slack.failOnce('download', { error: 'sign in' });
  const files = [slack.file('a.txt', 'a'), { ...slack.file('b.mov', 'b'), size: 2 ** 30 }, { id: 'F9', name: 'doc' }];
  const request = slack.mention('Read these', { files });
  const text = await office.reaches('inbox');
  for (const cause of ['lacks the scope files:read', 'over the limit of 100 MiB', 'not kept in Slack']) {
    expect(text).toContain(cause);
    await posted(cause, request);
  }
});

test('retries, pairs, edits, bots, strangers and talk make no extra task', async () => {
  const { slack, office, connect, heard, tasks, posted } = await scene({ orchestrator: {} });
  slack.copies = 3;
  await connect();
  const request = slack.mention('One request');
  await heard(request);
  slack.edit(request, `<@${BOT}> One request, corrected`);
  await posted('Added to the request', request);
  const ignored = [
    slack.mention('From a bot', { user: 'U0OTHERBOT', bot_id: 'B0OTHER' }),
    slack.mention('From a stranger', { user: STRANGER }),
    slack.say('From a stranger, directly', { user: STRANGER, channel: 'D0STRANGER' }),
    slack.reply(request, 'cancel', { user: STRANGER }),
    slack.say('Just talking'),
    slack.mention('has joined', { subtype: 'channel_join' }),
  ];
  for (const message of ignored) await heard(message);
  await heard(slack.reply(request, 'thanks'));
  expect(await tasks()).toBe(1);
  expect(office.text('inbox')?.match(/## Amendment/g)).toHaveLength(1);
  expect(office.text('inbox')).toContain('One request, corrected');
  expect(ignored.flatMap((message) => [...(message.reactions ?? []), ...slack.posts('', message)])).toEqual([]);
});

test('tokens from the file work, and reach no run, log or task', async () => {
  const { slack, office, connect, archived } = await scene({ orchestrator: 'env' });
  const { HOME } = office.env;
  fs.mkdirSync(`${HOME}/.config/intray`, { recursive: true });
  const saved = `\uFEFFSLACK_BOT_TOKEN="${BOT_TOKEN}"\r\n# the socket\r\nexport SLACK_APP_TOKEN = ${APP_TOKEN}\r\n`;
  fs.writeFileSync(`${HOME}/.config/intray/env`, saved);
  office.env = { HOME, SLACK_API_URL: slack.env.SLACK_API_URL };
  const daemon = await connect();
  slack.mention(`Is ${BOT_TOKEN} right?`);
  await archived(1);
  expect(office.text('archive')).toContain('INTRAY_ROLE=orchestrator');
  const files = fs.readdirSync(office.root, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
  const written = files.map((file) => office.read(`${file.parentPath}/${file.name}`.slice(office.root.length)));
  expect([daemon.output(), ...written].join()).not.toMatch(/x(oxb|app)-/);
});

test('a request that the office cannot take is refused in its thread', async () => {
  const { slack, connect, posted } = await scene({ writer: 'true' });
  await connect();
  await posted('There is no role "orchestrator"', slack.mention('Anyone there'));
});

test('a forwarded message is quoted with its files, and the preview of a link is left out', async () => {
  const { slack, office, connect } = await scene({ orchestrator: {} });
  await connect();
  const forwarded = { is_share: true, text: 'The *invoice* is late', files: [slack.file('invoice.txt', '100')] };
  slack.say('', { channel: 'D0OWNER', attachments: [forwarded, { text: 'A preview' }] });
  const text = await office.reaches('inbox');
  expect(text).toMatch(/> The \*\*invoice\*\* is late[\s\S]*1-invoice\.txt/);
  expect(text).not.toContain('A preview');
});
