import { expect, test } from 'vitest';
import { intrayBin, start, TestOffice, until } from '../support/office.js';

const TITLE = 'Set \u001b]0;the title\u0007 and \u001b[2J clear';

test('into a pipe, status --watch prints again when something changes', async () => {
  const office = new TestOffice({ worker: 'true' });
  const watch = office.start(['status', '--watch']);
  await until(() => watch.output().includes('Nothing needs you'));
  office.drop('a.md', `---\nassignee: worker\ntitle: ${JSON.stringify(TITLE)}\n---\n`, 'waiting');
  await until(() => watch.output().includes('waits for approval'));
  watch.child.kill('SIGINT');
  const { code, stdout } = await watch.ended;
  expect([code, stdout.match(/Nothing needs you/g)?.length]).toEqual([0, 1]);
  expect(stdout).not.toContain('\u001b');
});

// util-linux's `script` supplies the terminal.
test.runIf(process.platform === 'linux')('on a terminal it redraws in place, and gives the screen back', async () => {
  const office = new TestOffice({ worker: 'true' });
  office.drop('a.md', `---\nassignee: worker\ntitle: ${JSON.stringify(TITLE)}\n---\n`, 'waiting');
  const command = `echo $$ > pid; exec node '${intrayBin}' status --watch`;
  const watch = start(['script', '-qec', command, '/dev/null'], { cwd: office.root });
  await until(() => watch.output().split('\u001b[H').length > 2);
  process.kill(Number(office.read('pid')), 'SIGINT');
  const { stdout } = await watch.ended;
  expect(stdout).toContain('␛]0;the title');
  expect(stdout).not.toContain('\u001b[2J');
  expect(stdout.endsWith('\u001b[?1049l')).toBe(true);
});
