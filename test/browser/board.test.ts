import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startBoard } from '../board/support.js';
import { TestOffice } from '../support/office.js';
import { useBrowser } from './support.js';

const visit = useBrowser();
const UP = ['up', '--board', '--board-port', '0'];
const ASKER = 'if grep -q "## Answer"; then echo thanks; else intray ask "どちらの色にしますか？"; fi';

test('a dropped file appears and moves, with its output, and no reload', async () => {
  const office = new TestOffice({ worker: 'echo 下書き中; gate finish; echo 完成' });
  const { page, region } = await visit(`${(await startBoard(office)).link}#/tasks`);
  await region('Inbox').getByText('New tasks wait here').waitFor();
  await page.evaluate('window.sameDocument = true');
  office.drop('note.md', '---\nassignee: worker\n---\n# 告知文を書く\n');
  await region('Inbox').getByText('告知文を書く').waitFor();
  await region('Inbox').getByText('No daemon is running').waitFor();
  await office.up();
  await region('Doing').getByText('下書き中').waitFor();
  office.open('finish');
  await region('Done').getByText('告知文を書く').waitFor();
  expect(await page.getByText('告知文を書く').count()).toBe(1);
  expect(await page.evaluate('window.sameDocument')).toBe(true);
});

test('a question answered on the page resumes the task, and the draft outlives a reload', async () => {
  const office = new TestOffice({ worker: ASKER });
  await office.add('worker', 'ロゴを作る');
  const { page, region } = await visit((await startBoard(office, UP)).link);
  await region('Needs you').getByText('どちらの色にしますか？').waitFor();
  await expect.poll(() => page.title()).toMatch(/^\(1\)/);
  await page.getByLabel('Your answer').fill('藍色で');
  await page.reload();
  await page.getByLabel('Your answer').press('Control+Enter');
  expect(await office.reaches('done')).toMatch(/藍色で.*thanks/s);
  await region('Needs you').getByText('Nothing needs you').waitFor();
});

test('a report holding a script and a remote image is inert', async () => {
  const fetched: unknown[] = [];
  const elsewhere = http.createServer((request, response) => response.end(String(fetched.push(request.url))));
  await once(elsewhere.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void elsewhere.close());
  const image = `http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}/pixel.png`;
  const office = new TestOffice({ worker: 'cat report.txt' });
  const markup = `<script>window.ran = true</script><img src="${image}" onerror="window.ran = true">`;
  const table = '| a |\n|--:|\n| 1 |';
  office.write(
    'report.txt',
    `${markup}\n\n![chart](${image})\n\n[go](javascript:window.ran=true) README.md は**「太字」**です\n\n${table}`,
  );
  const id = await office.add('worker', markup);
  await office.drain();
  const { page, region } = await visit(`${(await startBoard(office)).link}#/task/${id}`);
  await region('Report').locator('strong').waitFor();
  await region('Output').waitFor();
  expect(await region('Report').innerText()).toContain('<script>window.ran = true</script>');
  expect(await page.locator('h1').innerText()).toBe(markup);
  expect(await page.locator('main :is(script, img, a[href^=javascript], a[href*=README])').count()).toBe(0);
  expect(await region('Report').getByRole('link', { name: 'chart' }).getAttribute('href')).toBe(image);
  expect([await page.evaluate('window.ran'), fetched]).toEqual([undefined, []]);
});

test('without the token the page is locked; with it, the token leaves the address', async () => {
  const office = new TestOffice({ worker: 'true' });
  await office.add('worker', 'A private matter');
  const board = await startBoard(office);
  const { page } = await visit(`${board.origin}/#/tasks`);
  await page.getByText('This board is locked').waitFor();
  expect(await page.evaluate("fetch('/api/overview').then((response) => response.status)")).toBe(401);
  expect(await page.content()).not.toContain('private');
  await page.goto(`${board.link}#/tasks`);
  await page.getByText('A private matter').waitFor();
  expect(page.url()).toBe(`${board.origin}/#/tasks`);
});

test('a task is added by keyboard, and what is approved is the text as it stands', async () => {
  const office = new TestOffice({ worker: 'cat' });
  const { page, region, press } = await visit((await startBoard(office, UP)).link);
  await page.getByText('Nothing needs you').waitFor();
  await page.keyboard.press('n');
  await page.keyboard.type('Write 1 note');
  await page.getByLabel('Details').fill('社外秘の内容');
  await page.getByLabel('Hold it until I approve').check();
  await page.keyboard.press('Control+Enter');
  await region('Needs you').getByText('社外秘の内容').waitFor();
  // The page is kept from seeing the edit, as if it came just before the click.
  await page.route('**/api/show', (route) => route.abort());
  const [file] = office.files('waiting');
  office.drop(file, String(office.text('waiting')).replace('社外秘の内容', '書き直した内容'), 'waiting');
  await press('Approve');
  await page.getByRole('alert').getByText('has changed').waitFor();
  await page.unroute('**/api/show');
  await page.reload();
  await region('Needs you').getByText('書き直した内容').waitFor();
  await press('Approve');
  expect(await office.reaches('done')).toMatch(/title: Write 1 note.*outcome: succeeded/s);
});

test('a running task is amended, cancelled, retried, filed and found again', async () => {
  const office = new TestOffice({ worker: 'if grep -q 丁寧に; then echo 丁寧版; else echo 初版; fi; gate finish' });
  await office.add('worker', 'Write 1 note', '--body', '社外秘の内容');
  const { page, region, press } = await visit((await startBoard(office, UP)).link);
  await region('Running').getByText('初版').waitFor();
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await region('Live output').getByText('初版').waitFor();
  await press('Amend…');
  await page.getByLabel('What should change?').fill('丁寧に');
  await press('Amend');
  await region('Live output').getByText('丁寧版').waitFor();
  await press('Cancel…');
  await press('Cancel it and its subtasks');
  expect(await office.reaches('done')).toContain('outcome: cancelled');
  office.open('finish');
  await press('Retry');
  await region('Report').getByText('丁寧版').waitFor();
  await expect.poll(() => region('Timeline').locator('.run').count()).toBe(3);
  await press('File away');
  await office.reaches('archive');
  await page.keyboard.press('/');
  await page.keyboard.type('社外秘');
  await region('Found').getByText('Write 1 note').waitFor();
});

test('each need goes once it is dealt with, at phone width too', async () => {
  const office = new TestOffice({ worker: 'true', breaker: { script: 'echo 在庫切れ >&2; exit 3', attempts: 1 } });
  await office.add('breaker', 'Fails');
  await office.add('worker', `Risky ${'x'.repeat(150)}`, '--approval');
  await office.drain();
  await office.run('pause');
  office.drop('bad.md', '---\nassignee: nobody\n---\n');
  const board = await startBoard(office);
  const { page, region, press } = await visit(board.link, { viewport: { width: 360, height: 740 } });
  await region('Needs you').getByText('在庫切れ').waitFor();
  await region('Needs you').getByText('bad.md').waitFor();
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
  await press('File away');
  await press('Reject…');
  await press('Reject');
  expect(await office.reaches('done', 'risky')).toContain('outcome: rejected');
  await press('Resume everything');
  office.drop('bad.md', '---\nassignee: worker\n---\n# Mended\n');
  await region('Needs you').getByRole('button', { name: 'Kick' }).click();
  await region('Finished').getByText('Mended').waitFor();
  await press('File all 2 away');
  await expect.poll(() => office.files('archive').length).toBe(3);
  await page.getByText('Nothing needs you').waitFor();
  await page.getByText('No daemon is running', { exact: true }).waitFor();
});

test('an open page says when the board has gone, and carries on when it is back', async () => {
  const office = new TestOffice({ worker: 'true' });
  const board = await startBoard(office);
  const { page } = await visit(`${board.link}#/tasks`);
  await page.getByText('New tasks wait here').waitFor();
  board.child.kill('SIGINT');
  await page.getByText('may be out of date').waitFor();
  await office.add('worker', 'Meanwhile');
  await startBoard(office, ['board', '--port', board.port]);
  await page.getByText('Meanwhile').waitFor();
  expect(await page.getByText('may be out of date').count()).toBe(0);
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
