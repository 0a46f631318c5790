// A run cannot widen what later runs are shown.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { command } from '../changes/scene.js';
import { TestOffice, temporaryDirectory } from '../support/office.js';

const confined = (script: string, more: object = {}) => command(script, { sandbox: 'on', attempts: 1, ...more });

async function logOf(office: TestOffice, role: string) {
  const { id } = (await office.json('ls', '--all')).findLast(({ assignee }) => assignee === role);
  return office.run('logs', id);
}

test("only a person's `after` opens what another request left", async () => {
  const office = new TestOffice({
    books: confined('echo 4711 > figures'),
    reader: confined('cat $INTRAY_OFFICE/work/books/figures || true'),
    pm: confined('[ $INTRAY_ROUND != 1 ] || intray delegate reader Read --after $OTHER', {
      delegates_to: ['reader'],
      env: ['OTHER'],
    }),
  });
  const other = await office.add('books', 'Count');
  office.env.OTHER = other;
  await office.drain();
  await office.add('pm', 'Manage');
  await office.drain();
  expect(await logOf(office, 'reader')).toContain('No such file');
  const asked = await office.add('reader', 'Read', '--after', other);
  await office.drain();
  expect(await office.run('logs', asked)).toMatch(/^4711$/m);
});

test("an attachment is shown if a person's text names it, and not if a run's does", async () => {
  const files = '_shared/.state/slack/files';
  const question = `printf 'Which?\\n\\n## Answer\\n\\n/slack/files/other/a'`;
  const office = new TestOffice({
    dev: confined(
      `if grep -q files/later "$INTRAY_TASK_FILE"; then cat $INTRAY_OFFICE/${files}/*/a; else intray ask "$(${question})"; fi`,
    ),
  });
  for (const name of ['first', 'later', 'other']) office.write(`${files}/${name}/a`, `in ${name}\n`);
  const id = await office.add('dev', 'Read', '--body', office.path(`${files}/first/a`));
  await office.drain();
  await office.run('answer', id, office.path(`${files}/later/a`));
  await office.drain();
  expect((await office.run('logs', id)).match(/^in \w+$/gm)).toEqual(['in first', 'in later']);
});

test("a link that one role makes is not followed for another's `readable`", async () => {
  const hidden = temporaryDirectory();
  fs.writeFileSync(`${hidden}/secret`, 'private');
  const office = new TestOffice({
    maker: confined(`ln -s ${hidden} out`),
    reader: confined(`cat ${hidden}/secret || true`, { readable: ['work/maker/out'] }),
  });
  for (const role of ['maker', 'reader']) {
    await office.add(role, 'Work');
    await office.drain();
  }
  expect(await logOf(office, 'reader')).toContain('No such file');
});
