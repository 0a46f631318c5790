import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { projectRoot, TestOffice, temporaryDirectory } from '../support/office.js';

const OWNER = 54321;
const TEAM = {
  lead: { script: '[ "$INTRAY_ROUND" = 2 ] || intray delegate clerk Part', delegates_to: ['clerk'] },
  clerk: { script: 'echo ran; intray remember "A note"', budget: { runs: 2 } },
};

/** A package's folder, and those of its dependencies. */
function foldersOf(name) {
  const { dependencies = {} } = JSON.parse(fs.readFileSync(`${projectRoot}/node_modules/${name}/package.json`, 'utf8'));
  return [`node_modules/${name}`, ...Object.keys(dependencies).flatMap(foldersOf)];
}

/** Gives the office to an ordinary user, and a way to run commands as them. */
function handedOver(office) {
  const copy = temporaryDirectory();
  for (const name of ['dist', 'package.json', ...new Set(['pino', 'proper-lockfile'].flatMap(foldersOf))])
    fs.cpSync(`${projectRoot}/${name}`, `${copy}/${name}`, { recursive: true });
  // Root's own Node may lie where no one else can reach it.
  fs.copyFileSync(process.execPath, `${copy}/node`);
  execFileSync('chown', ['-R', `${OWNER}:${OWNER}`, office.root, copy]);
  const options = {
    cwd: office.root,
    uid: OWNER,
    gid: OWNER,
    env: { PATH: `${copy}:/usr/bin:/bin` },
    timeout: 100_000,
  };
  return (...args) => {
    const { status, stdout, stderr } = spawnSync(`${copy}/node`, [`${copy}/dist/bin/intray`, ...args], options);
    return { status, output: `${stdout}${stderr}` };
  };
}

const notTheOwners = (office) => execFileSync('find', [office.root, '!', '-uid', String(OWNER)], { encoding: 'utf8' });

describe.skipIf(process.getuid() !== 0)("in another user's office", () => {
  test("all that root makes is the owner's, who carries on", async () => {
    const office = new TestOffice(TEAM);
    const owner = handedOver(office);
    await office.add('lead', 'Whole');
    await office.add('clerk', 'Held', '--approval');
    await office.drain();
    for (const command of ['report', 'pause', 'role add aide']) await office.run(...command.split(' '));
    expect(notTheOwners(office)).toBe('');
    for (const command of ['resume', 'add lead Again', 'up --drain', 'report'])
      expect(owner(...command.split(' '))).toMatchObject({ status: 0 });
    expect(office.files('archive')).toHaveLength(4);
  });

  test.each(['', new Date().toISOString().slice(0, 10)])(
    "root's journals (%s) stop no work, and the budget still counts",
    (day) => {
      const office = new TestOffice(TEAM);
      for (const journal of ['events', 'spend', 'effort']) office.write(`_shared/.state/${journal}/.keep`, '');
      office.write('_shared/.run/logs/.keep', '');
      const owner = handedOver(office);
      for (const folder of [
        ...['events', 'spend', 'effort'].map((name) => `.state/${name}/${day}`),
        '.run/logs/daemon',
      ]) {
        fs.mkdirSync(office.path('_shared', folder), { recursive: true });
        fs.chownSync(office.path('_shared', folder), 0, 0);
      }
      office.write('_shared/.run/launcher', '');
      for (const command of ['add lead Whole', 'up --drain', 'add clerk Second', 'add clerk Third', 'up --drain'])
        expect(owner(...command.split(' '))).toMatchObject({ status: 0 });
      expect(office.text('done', 'whole')).toContain('outcome: succeeded');
      expect(office.files('done')).toHaveLength(3);
      expect(owner('show', 'third').output).toContain('(2 runs) is used up');
      expect(owner('events').output).toMatch(/added.*Whole/);
    },
  );

  test('where root has locked the owner out, the message says how to get back in', () => {
    const office = new TestOffice(TEAM);
    const owner = handedOver(office);
    office.write('_shared/.run/desks/.keep', '');
    expect(owner('add', 'clerk', 'x')).toMatchObject({ status: 1, output: expect.stringContaining('sudo chown -R') });
    expect(office.files('inbox')).toEqual([]);
  });
});
