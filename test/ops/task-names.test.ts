import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { openOffice } from '../../src/main/library.js';
import { intrayBin, start, TestOffice } from '../support/office.js';
import { addAll, expectEachReachable, FORMS, ID, ROLES } from '../support/task-names.js';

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
};

test.each(Object.keys(DOORS))(
  '%s approves, answers and reports each task, and no other',
  (door) => expectEachReachable(DOORS[door]),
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
