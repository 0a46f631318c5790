import { expect, test } from 'vitest';
import { startBoard } from '../board/support.js';
import { Lab } from '../handoff/lab.js';
import { useBrowser } from './support.js';

const visit = useBrowser();

test('a handoff is shown with its diff, and approving it makes the task', async () => {
  const lab = new Lab();
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  const address = await lab.mechanical('library', '平均を直した', '--body', '再実行してください');
  await lab.drained(address);
  const { page, region, press } = await visit((await startBoard(lab)).link);
  await region('Needs you').getByText('再実行してください').waitFor();
  expect(await page.locator('.diff :is(.removed, .added)').allTextContents()).toEqual(['-4.1\n', '+4.3\n']);
  await press('Approve');
  expect(await lab.reaches('inbox')).toContain(address);
  await page.locator('.diff').waitFor({ state: 'detached' });
});

test('a blocked handoff can be rejected where it is shown', async () => {
  const lab = new Lab();
  const address = lab.handwrite('paper/direct', 'from: library\nclass: mechanical');
  await lab.drained(address);
  const { region, press } = await visit((await startBoard(lab)).link);
  await region('Needs you').getByText('Handoff blocked').waitFor();
  await press('Reject…');
  await press('Reject');
  await expect.poll(() => lab.receipt(address).disposition).toBe('rejected');
});

test('a handoff whose closing check failed shows what still moves, and is waived with a reason', async () => {
  const lab = new Lab({}, 'echo done');
  lab.commit(lab.library, { 'mean.sh': 'echo 4.3\n' });
  const address = await lab.send('library', 'New method');
  await lab.run('approve', address);
  await lab.drain();
  const { page, press } = await visit((await startBoard(lab)).link);
  await page.getByRole('button', { name: 'Try afresh' }).waitFor();
  expect(await page.locator('.diff :is(.removed, .added)').allTextContents()).toEqual(['-4.1\n', '+4.3\n']);
  await press('Waive…');
  await page.getByLabel('Why is it done all the same?').fill('丸めの差だけ');
  await press('Waive');
  await lab.becomes(address, 'done');
  expect(lab.receipt(address)).toMatchObject({ check: 'waived', waived_by: 'person (board)', reason: '丸めの差だけ' });
});
