// Tasks with every form of name.
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { TestOffice, until } from './office.js';

export const ID = '2027-01-02-103000';

/** With no `file`, intray names it. */
export const FORMS = [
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
export const TITLES = FORMS.map(({ title }) => title).sort();

const asking = `text=$(cat); case "$text" in *'## Answer'*) echo "Chose $(echo "$text" | grep -A2 '^## Answer' | tail -1).";; *) intray ask 'Red or blue?';; esac`;
export const ROLES = { orchestrator: {}, eng: asking, ops: asking };

/** Each needs approval, then asks a question. */
export async function addAll(office) {
  for (const { title, file, keys = '', state } of FORMS) {
    if (file) office.drop(file, `---\n${keys}title: ${title}\napproval: required\n---\nDo ${title}.\n`, state);
    else await office.add('eng', title, '--approval', '--body', `Do ${title}.`);
  }
}

export function expectEachAnswered(office, state) {
  const texts = office.files(state).map((file) => fs.readFileSync(path.join(office.dir(state), file), 'utf8'));
  const pairs = texts.map((text) => [/^Do (.*)\.$/m.exec(text)?.[1], /^Chose (.*)\.$/m.exec(text)?.[1]]);
  expect(pairs.sort()).toEqual(TITLES.map((title) => [title, title]).sort());
}

/** `open` gives a way to call an operation, and to list what needs a person. */
export async function expectEachReachable(open) {
  const office = new TestOffice(ROLES);
  await addAll(office);
  const { call, needs } = await open(office);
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
}
