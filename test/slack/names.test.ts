// Every front door, with every form of task name.
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { openOffice } from '../../src/main/library.js';
import { startBoard } from '../board/support.js';
import { intrayBin, start, TestOffice, until } from '../support/office.js';
import { BOT } from './fake-slack.js';
import { end, scene } from './scene.js';

const ID = '2027-01-02-103000';

/** With no `file`, intray names it. */
const FORMS = [
  { title: 'made' },
  { title: 'plain', file: '2027-01-02-090000__eng__x.md' },
  { title: 'first-sharer', file: `${ID}__eng__x.md` },
  { title: 'second-sharer', file: `${ID}__eng__x-y.md` },
  { title: 'same-slug', file: `${ID}__ops__x.md` },
  { title: 'own-id', file: 'ticket.md', keys: 'id: PROJ-12\nassignee: eng\n' },
  { title: 'own-id-and-plain', file: '2027-01-02-110000__eng__ticket.md', keys: 'id: PROJ-13\n' },
  { title: 'plain-id-inside', file: 'inside.md', keys: 'id: 2027-01-02-113000\nassignee: eng\n' },
  { title: 'free', file: 'My Note (1).MD', keys: 'assignee: eng\n' },
  { title: 'free-and-waiting', file: 'on hold.md', keys: 'assignee: eng\n', state: 'waiting' },
  { title: 'date-only', file: '2027-01-02__eng__near miss.md' },
  { title: 'japanese-free', file: '請求書　を送る.md', keys: 'assignee: eng\n' },
  { title: 'japanese-spaces', file: '2027-01-02-120000__eng__請求書 Ｑ１ Draft.md' },
  { title: 'decomposed', file: '2027-01-02-130000__eng__バグ.md'.normalize('NFD') },
  { title: 'shell', file: "2027-01-02-140000__eng__it's $HOME; a&b.md" },
];
const TITLES = FORMS.map(({ title }) => title).sort();

const asking = `text=$(cat); case "$text" in *'## Answer'*) echo "Chose $(echo "$text" | grep -A2 '^## Answer' | tail -1).";; *) intray ask 'Red or blue?';; esac`;
const ROLES = { orchestrator: {}, eng: asking, ops: asking };

/** Each needs approval, then asks a question. */
async function addAll(office) {
  for (const { title, file, keys = '', state } of FORMS) {
    if (file) office.drop(file, `---\n${keys}title: ${title}\napproval: required\n---\nDo ${title}.\n`, state);
    else await office.add('eng', title, '--approval', '--body', `Do ${title}.`);
  }
}

function expectEachAnswered(office, state) {
  const texts = office.files(state).map((file) => fs.readFileSync(path.join(office.dir(state), file), 'utf8'));
  const pairs = texts.map((text) => [/^Do (.*)\.$/m.exec(text)?.[1], /^Chose (.*)\.$/m.exec(text)?.[1]]);
  expect(pairs.sort()).toEqual(TITLES.map((title) => [title, title]).sort());
}

/** Each gives a way to call an operation, and to list what needs a person. */
const DOORS = {
  async 'the command line'(office) {
    const call = (name, { id, text }) => office.json(name, id, ...(text ? [text] : []));
    return { call, needs: async () => (await office.json('status')).attention };
  },
  async MCP(office) {
    const client = new Client({ name: 'test', version: '1' });
    const server = { command: process.execPath, args: [intrayBin, 'mcp'], cwd: office.root, env: { TZ: 'UTC' } };
    await client.connect(new StdioClientTransport(server));
    onTestFinished(() => client.close());
    const call = async (name, input) => JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
    return { call, needs: async () => (await call('status', {})).attention };
  },
  async 'the library'(office) {
    const opened = openOffice(office.root);
    onTestFinished(() => opened.close());
    return { call: (name, input) => opened[name](input), needs: async () => (await opened.status()).attention };
  },
  async 'the board'(office) {
    const { call, get } = await startBoard(office);
    const needs = async () => (await get('overview')).overview.needs.map((it) => ({ ...it, task: it.about?.ref }));
    return { call, needs };
  },
};

test.each(Object.keys(DOORS))(
  '%s approves, answers and reports each task, and no other',
  async (door) => {
    const office = new TestOffice(ROLES);
    await addAll(office);
    const { call, needs } = await DOORS[door](office);
    const waitingFor = async (kind) => {
      await office.drain();
      return until(async () => {
        const items = (await needs()).filter((item) => item.kind === kind);
        return items.length === FORMS.length && items.map(({ task, text }) => [task, /"(.*?)"/.exec(text)[1]]);
      });
    };
    for (const [id, title] of await waitingFor('approval'))
      expect(await call('approve', { id })).toMatchObject({ title });
    const asked = await waitingFor('answer');
    for (const [id, title] of asked) expect(await call('answer', { id, text: title })).toMatchObject({ title });
    await office.drain();
    for (const [id, title] of asked) {
      expect((await call('report', { id })).requests).toMatchObject([{ title }]);
      await until(async () => (await call('show', { id })).state === 'archive');
    }
    expectEachAnswered(office, 'archive');
  },
  300_000,
);

test.each(['a button', 'a reply', 'its name'])(
  'Slack puts each task to a person, who approves by %s',
  async (way) => {
    const { slack, office, connect, posted, archived } = await scene(ROLES);
    await addAll(office);
    await connect();
    for (const title of TITLES) {
      const approval = await posted(`"${title}"`);
      const { task } = JSON.parse(approval.blocks.at(-1).elements[0].value);
      if (way === 'a button') slack.click(approval, 'approve');
      else if (way === 'a reply') slack.reply(approval, 'approve');
      else slack.mention(`approve \`${task.normalize('NFC').replaceAll('&', '&amp;')}\``);
    }
    for (const title of TITLES) slack.reply(await posted(`asks** (${title})`), title);
    await archived(FORMS.length);
    expectEachAnswered(office, 'archive');
    for (const title of TITLES) {
      const report = await posted(`Chose ${title}.`);
      slack.reply(report, 'status');
      await posted(`✅ ${title} ·`, report);
    }
    expect([slack.posts('🙋').length, slack.posts('❓').length]).toEqual([FORMS.length, FORMS.length]);
    expect(slack.posts('⚠️')).toEqual([]);
  },
  300_000,
);

test('the command that a remedy gives can be pasted into a shell', async () => {
  const office = new TestOffice(ROLES);
  await addAll(office);
  await office.drain();
  const commands = (await office.json('status')).attention.map(({ remedy }) => remedy.split(', or ')[0]);
  const script = `intray() { node "$BIN" "$@"; }\n${commands.join('\n')}`;
  const { code, stderr } = await start(['sh', '-ec', script], { cwd: office.root, env: { BIN: intrayBin } }).ended;
  expect([code, office.files('inbox').length], stderr).toEqual([0, FORMS.length]);
});

test('a task is found by what its owner calls it, and a shared id is not guessed at', async () => {
  const office = new TestOffice(ROLES);
  await addAll(office);
  await office.drain();
  for (const [typed, title] of [
    ['PROJ-12', 'own-id'],
    ['proj-13', 'own-id-and-plain'],
    ['My Note (1).MD', 'free'],
    ['請求書　を送る.md', 'japanese-free'],
    ['2027-01-02-120000__eng__請求書 q1 draft', 'japanese-spaces'],
    ['2027-01-02-130000__eng__バグ.md', 'decomposed'],
  ])
    expect(await office.json('show', typed)).toMatchObject({ title });
  expect(await office.try('approve', ID)).toMatchObject({ code: 2, stderr: expect.stringContaining('matches 3') });
});

test('requests that share an id keep their own subtasks, threads and follow-ups', async () => {
  const script = `if [ "$INTRAY_ROUND" = 1 ]; then intray delegate eng "part-$(grep -o 'Do [ab]' | head -1 | cut -c4)"; else echo Over; fi`;
  const { slack, office, connect, posted, archived } = await scene({
    ...ROLES,
    pm: { delegates_to: ['eng'], script },
  });
  for (const name of ['a', 'b']) office.drop(`${ID}__pm__${name}.md`, `---\ntitle: whole-${name}\n---\nDo ${name}.\n`);
  const daemon = await connect();
  const [, second] = [await posted('asks** (part-a)'), await posted('asks** (part-b)')];
  expect((await office.json('show', 'part-b')).tree.title).toBe('whole-b');
  slack.reply(second, 'blue');
  await archived(2);
  expect(office.files('archive').join()).not.toMatch(/-a\.md|__a\.md/);
  expect(await office.json('wait', `${ID}__pm__b`)).toMatchObject({ title: 'whole-b' });
  office.role('pm', { delegates_to: ['eng'] });
  slack.reply(await posted('whole-b · pm · done'), `<@${BOT}> Once more`);
  await until(() => slack.posts('Once more').length > 0);
  await end(daemon);
  const { text } = await office.json('show', 'once-more');
  expect(text).toMatch(/> Do b\.[\s\S]*> Over/);
  expect(text).not.toContain('continues:');
});

test('a finished request does not take the subtasks of another with its id to the archive', async () => {
  const office = new TestOffice({ pm: {}, eng: {} });
  const part = '2027-01-02-103001-abcdefgh';
  office.drop(`${ID}__pm__a.md`, `---\nsubtasks: [${part}]\n---\nDo a.\n`);
  office.drop(`${part}__eng__part.md`, `---\nparent: ${ID}\n---\nPart of a.\n`, 'done');
  office.drop(`${ID}__pm__b.md`, 'Do b.\n', 'done');
  await office.run('report');
  expect(office.files('archive')).toEqual([`2027-01-02/${ID}__pm__b.md`]);
});

test('a cycle through one of the tasks that share an id is seen', async () => {
  const office = new TestOffice(ROLES);
  office.drop(`${ID}__eng__a.md`, '---\nafter: 2027-01-02-110000\n---\nA\n');
  office.drop(`${ID}__eng__b.md`, '---\nnot_before: 2999-01-01\n---\nB\n');
  office.drop('2027-01-02-110000__eng__c.md', `---\nafter: ${ID}\n---\nC\n`);
  await office.drain();
  expect((await office.json('status')).attention).toMatchObject([{ kind: 'cycle', task: `${ID}__eng__a` }]);
});

test('a question is posted although its file is broken just then, and one that was answered is logged', async () => {
  const { slack, office, connect, posted } = await scene(ROLES);
  for (const name of ['broken', 'answered']) office.drop(`${ID}__eng__${name}.md`, `# ${name}\n`);
  await office.start(['up', '--drain'], { env: { SLACK_BOT_TOKEN: '' } }).ended;
  const text = office.text('waiting', 'broken');
  office.drop(`${ID}__eng__broken.md`, text.replace('---\n', '---\npriority: soonish\n'), 'waiting');
  await office.run('answer', 'answered', 'red');
  const daemon = await connect();
  const question = await posted('"broken" (eng) waits for an answer to: Red or blue?');
  await until(() => daemon.output().includes('since it waits no longer: "answered"'));
  office.drop(`${ID}__eng__broken.md`, text, 'waiting');
  slack.reply(question, 'blue');
  await posted('Chose blue');
});
