// Checks the tests themselves: a safeguard is cut out of a scratch copy, and the tests that rest on it must fail.
// They must first pass on the same copy, so that one which fails anyway is no catch.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { figures } from '../reliability/inspect.js';
import { projectRoot, start, temporaryDirectory } from '../support/office.js';

type Catcher = { file: string; test: string; saying: RegExp };

const MUTANTS: [name: string, from: RegExp, to: string, catchers: Catcher[]][] = [
  [
    'the fence',
    /this\.tmp, `draft-/,
    "this.directory, '../..', this.name + `-draft-",
    [{ file: 'test/reliability/matrix.test.ts', test: '^take and finish$', saying: /false death at rename/ }],
  ],
  [
    'the fsync',
    /fs\.fsync\(fd, /,
    'fs.fstat(fd, ',
    [
      { file: 'test/reliability/matrix.test.ts', test: '^add syncs', saying: /rename \S+draft/ },
      { file: 'test/torture/power-cut.test.ts', test: 'power cut', saying: /Acknowledged, and lost|not whole/ },
    ],
  ],
  [
    'the no-replace rule',
    /if \(exists\(target\)\) return 'occupied';/,
    '',
    [
      { file: 'test/reliability/namesakes.test.ts', test: 'same name', saying: /was replaced/ },
      { file: 'test/queue/protocol.test.ts', test: 'never replaces', saying: /Another/ },
    ],
  ],
  [
    "the end of a shell's watcher",
    /read _ <&3; kill -s KILL 0;/,
    'read _ <&3; exec sleep 120;',
    [{ file: 'test/reliability/soak.test.ts', test: 'left over', saying: /hoard processes|outlive their daemon/ }],
  ],
  [
    'the check before landing',
    /const failure = await checkCommit\(taken, commands\);/,
    'const failure = await checkCommit(taken, commands.slice(0, 0));',
    [
      {
        file: 'test/reliability/merge-soak.test.ts',
        test: 'lands once',
        saying: /A commit on main (does not pass|was never checked)/,
      },
    ],
  ],
  [
    "the end of a dead daemon's git",
    /read _ <&3; kill -s TERM 0;/,
    'read _ <&3; exit;',
    [{ file: 'test/reliability/merge-soak.test.ts', test: 'lands once', saying: /outlive their daemon/ }],
  ],
  [
    'the return of files that a check had hidden',
    /bringBackHidden\(taken\);\s+return taken;/,
    'void bringBackHidden; return taken;',
    [{ file: 'test/changes/checkouts.test.ts', test: 'had hidden', saying: /Work is lost/ }],
  ],
];

test.each(MUTANTS)('the tests pass with %s, and fail without', async (name, from, to, catchers) => {
  const copy = scratchCopy();
  build(copy);
  const sound: Catcher[] = [];
  for (const catcher of catchers) {
    const { code, stdout, stderr } = await run(copy, catcher);
    expect(code, `The control: ${catcher.file} fails with nothing cut out.\n${stderr}`).toBe(0);
    if (/Tests +\d+ passed/.test(stdout)) sound.push(catcher);
    else figures(`without ${name}: ${catcher.file} was SKIPPED, since it cannot run here`);
  }
  // Only the torture tests need root.
  expect(sound).toEqual(expect.arrayContaining(catchers.filter((catcher) => !isTortureTest(catcher))));

  const file = fileThatHas(copy, from);
  const mutated = fs.readFileSync(file, 'utf8').replace(from, () => to);
  fs.writeFileSync(file, mutated);
  build(copy);
  for (const catcher of sound) {
    const { code, stderr } = await run(copy, catcher);
    // The report also quotes the test's source, where the words stand whatever went wrong.
    const complaints = stderr.replaceAll(/^ +\d*\|.*$/gm, '');
    expect([code, complaints]).toEqual([1, expect.stringMatching(catcher.saying)]);
    figures(`without ${name}: ${catcher.file} fails, and passes with it`);
  }
});

function fileThatHas(copy: string, pattern: RegExp) {
  const files = fs.readdirSync(`${copy}/src`, { recursive: true }).map((file) => `${copy}/src/${file}`);
  const found = files.filter((file) => file.endsWith('.ts') && pattern.test(fs.readFileSync(file, 'utf8')));
  expect(found).toHaveLength(1);
  return found[0];
}

function scratchCopy() {
  const copy = temporaryDirectory();
  for (const part of fs.readdirSync(projectRoot).filter((part) => !/^(\.git|node_modules|dist|bench)$/.test(part)))
    fs.cpSync(`${projectRoot}/${part}`, `${copy}/${part}`, {
      recursive: true,
      filter: (one) => !one.endsWith('/node_modules'),
    });
  fs.symlinkSync(`${projectRoot}/node_modules`, `${copy}/node_modules`);
  return copy;
}

function build(copy: string) {
  execFileSync('node_modules/.bin/tsx', ['scripts/build.ts'], { cwd: copy });
}

function run(copy: string, catcher: Catcher) {
  const config = isTortureTest(catcher) ? 'test/torture/vitest.config.ts' : 'vitest.config.ts';
  const args = ['run', '-c', config, catcher.file, '-t', catcher.test, '--reporter=verbose'];
  const env = { NO_COLOR: '1', PATH: process.env.PATH };
  return start([`${copy}/node_modules/.bin/vitest`, ...args], { cwd: copy, env }).ended;
}

function isTortureTest({ file }: Catcher) {
  return file.startsWith('test/torture/');
}
