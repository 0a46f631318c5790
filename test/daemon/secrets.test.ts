import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { work } from '../../src/main/library.js';
import { TestOffice, temporaryDirectory } from '../support/office.js';

const VALUE = 'Zq8Xw7Vu6Ts5Rq4Po3Nm';
const SHAPED = `ghp_${'Zq8X'.repeat(9)}`;

/** Even the start of a secret counts. */
function leaks(office: TestOffice) {
  const files = fs.readdirSync(office.root, { recursive: true, encoding: 'utf8' });
  // The disk's reserve is random letters.
  return files.filter(
    (file) =>
      !file.includes('/reserve/') && fs.statSync(office.path(file)).isFile() && office.read(file).includes('Zq8X'),
  );
}

test('nothing that a command prints or says to the office keeps a secret, and its own files are left alone', async () => {
  const office = new TestOffice({
    tracer: { script: 'set -x; echo "$MY_API_KEY" > mine; printf "%385s" "" >&2; false "$MY_API_KEY"', attempts: 2 },
    printer:
      'printf %.15s "$MY_API_KEY"; sleep 0.1; echo Po3Nm; . "$HOME/.config/intray/env"; echo "$SAVED_TOKEN $PLAIN"',
    checked: { script: 'true', verify: 'echo "$MY_API_KEY"; false', attempts: 1 },
    asker: 'intray remember "Use $MY_API_KEY"; intray ask "Is $PLAIN right?"',
    quitter: 'intray fail "$MY_API_KEY was refused"',
    pm: { script: '[ "$INTRAY_ROUND" = 2 ] || intray delegate quitter "Try $MY_API_KEY"', delegates_to: ['quitter'] },
  });
  const home = temporaryDirectory();
  fs.mkdirSync(path.join(home, '.config/intray'), { recursive: true });
  fs.writeFileSync(path.join(home, '.config/intray/env'), 'SAVED_TOKEN=Zq8X-from-the-file\n');
  office.env = { HOME: home, MY_API_KEY: VALUE, PLAIN: SHAPED };
  for (const role of ['tracer', 'printer', 'checked', 'asker', 'pm']) await office.add(role, 'x');
  const { stdout, stderr } = await office.try('up', '--drain');
  expect(leaks(office)).toEqual(['mine']);
  expect(stdout + stderr + (await office.run('status'))).not.toContain('Zq8X');
  expect(office.text('done', 'printer')).toContain(
    '[MY_API_KEY removed]\n[SAVED_TOKEN removed] [GitHub token removed]',
  );
  expect(office.text('done', 'tracer')).toContain('false [MY_API_KEY removed]');
  expect(office.text('waiting')).toContain('Is [GitHub token removed] right?');

  const id = await office.add('checked', 'by hand');
  expect((await office.try('done', id)).stderr).toContain('[MY_API_KEY removed]');
});

test("a library handler's report, log and errors are masked", async () => {
  vi.stubEnv('MY_API_KEY', VALUE);
  onTestFinished(() => void vi.unstubAllEnvs());
  const office = new TestOffice({ engineer: { backoff: '10ms' } });
  await office.add('engineer', 'x');
  const handler = ({ attempt }, { log }) => {
    log(`Using ${VALUE}`);
    if (attempt === 1) throw new Error(`${VALUE} was refused`);
    return `Used ${VALUE}`;
  };
  await (await work('engineer', handler, { office: office.root, drain: true })).done;
  expect(office.text('done')).toContain('Used [MY_API_KEY removed]');
  expect(leaks(office)).toEqual([]);
});
