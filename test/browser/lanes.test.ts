import { expect, test } from 'vitest';
import { startBoard } from '../board/support.js';
import { Lab } from '../handoff/lab.js';
import { TestOffice } from '../support/office.js';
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

test('the cost view plots runs by day, role and request, and shows an unknown as unknown', async () => {
  const office = new TestOffice({ writer: 'true', editor: 'true' });
  const { page, region } = await visit(`${(await startBoard(office)).link}#/cost`);
  await page.getByText('Nothing has run in the last 30 days').waitFor();
  for (const [role, title] of ['writer 一', 'writer 二', 'editor 三'].map((pair) => pair.split(' ')))
    await office.add(role, title);
  await office.drain();
  await page.getByRole('link', { name: 'Runs 3' }).click();
  await page.getByRole('link', { name: '7 days' }).click();
  await expect.poll(() => region('Runs by day').getByRole('img').count()).toBe(7);
  await region('Runs by day').getByRole('img', { name: 'writer: 2 editor: 1' }).waitFor();
  expect(await page.locator('.totals').innerText()).toMatch(/Spend\s+–/);
  await region('The costliest requests').getByText('三').click();
  await page.getByRole('heading', { name: '三' }).waitFor();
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
