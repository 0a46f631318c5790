import { expect, test } from 'vitest';
import { Lab } from '../handoff/lab.js';
import { sceneIn } from '../slack/scene.js';

test('a handoff is shown with its evidence, and decided by a button or a reply', async () => {
  const lab = new Lab();
  const { slack, connect, posted } = await sceneIn(lab);
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  const wanted = await lab.mechanical('library', 'Corrected the mean', '--body', 'Please rerun');
  await connect();
  const notice = await posted('Please rerun');
  expect(notice.text).toMatch(/-4\.1\n\+4\.3/);
  slack.click(notice, 'approve');
  await posted('Reran it');
  expect(lab.receipt(wanted).approved_by).toContain('slack');
  const unwanted = await lab.send('analysis', 'New numbers');
  slack.reply(await posted('New numbers'), '却下');
  await lab.becomes(unwanted, 'rejected');
});
