import { expect, test } from 'vitest';
import { startBoard } from '../board/support.js';
import { commit, Scene } from '../changes/scene.js';
import { makeRepo } from '../runners/scene.js';
import { temporaryDirectory } from '../support/office.js';
import { useBrowser } from './support.js';

const visit = useBrowser();

test("an archived request's change is read, follows its branch, is blocked, and is merged", async () => {
  const scene = new Scene();
  const id = await scene.work('挨拶を足す', commit('hello', '<b>こんにちは</b>'));
  await scene.office.run('report');
  const { page, press } = await visit((await startBoard(scene.office)).link);
  const card = page.locator('.need');
  const tip = () => scene.sh(`git rev-parse intray/${id}`).slice(0, 10);
  await expect.poll(() => card.innerText()).toMatch(/Ready to merge[\s\S]*挨拶を足す[\s\S]*1 file, \+1 -0/i);
  expect(await card.innerText()).toContain(`test ! -e broken passed on ${tip()}`);
  await card.getByText('Diff').click();
  expect(await card.locator('pre').innerText()).toContain('+<b>こんにちは</b>');

  scene.sh(`git switch -q intray/${id}; ${commit('more')}; git switch -q main; echo mine > hello`);
  await scene.office.drain();
  await expect.poll(() => card.allInnerTexts()).toEqual([expect.stringContaining(`passed on ${tip()}`)]);
  await press('Merge');
  await expect
    .poll(() => card.allInnerTexts())
    .toEqual([expect.stringMatching(/Merge blocked[\s\S]*2 files[\s\S]*hello/i)]);
  scene.sh('rm hello');
  await press('Try the merge again');
  await page.getByText('Nothing needs you').waitFor();
  await expect.poll(() => scene.sh('ls')).toContain('more');
});

test('each repository of a request has its own card', async () => {
  const script = ['app', 'site']
    .map((repo) => `intray delegate dev ${repo} --repo ${repo} --body '$ seq 99999 > ${repo}'`)
    .join('; ');
  const scene = new Scene({}, { pm: { script: `[ $INTRAY_ROUND != 1 ] || { ${script}; }`, delegates_to: ['dev'] } });
  scene.configure({}, { site: { path: makeRepo(temporaryDirectory()) } });
  await scene.office.add('pm', 'Both');
  await scene.office.drain();
  const { page } = await visit((await startBoard(scene.office)).link);
  const site = page.locator('.need', { hasText: 'site:' });
  await site.getByText('Diff').click();
  await site.getByText('KiB more are not shown').waitFor();
  await site.getByRole('button', { name: 'Discard' }).click();
  await site.waitFor({ state: 'detached' });
  expect(await scene.office.json('changes')).toMatchObject([{ repo: 'app', state: 'ready' }]);
});
