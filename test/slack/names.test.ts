import { expect, test } from 'vitest';
import { until } from '../support/office.js';
import { addAll, expectEachAnswered, FORMS, ID, ROLES, TITLES } from '../support/task-names.js';
import { BOT } from './fake-slack.js';
import { end, scene } from './scene.js';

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
