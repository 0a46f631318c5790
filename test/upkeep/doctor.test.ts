import fs from 'node:fs';
import { expect, test } from 'vitest';
import { aboutMount } from '../../src/features/upkeep/doctor/machine.js';
import { Office } from '../../src/office/office.js';
import { mountOf, parseMounts } from '../../src/sys/filesystem.js';
import { TestOffice, temporaryDirectory } from '../support/office.js';
import { canMount, ontoSmallDisk } from './small-disk.js';

/** The PATH holds the given stand-in scripts and nothing else. */
async function examine(office, scripts = {}, env = {}) {
  const PATH = temporaryDirectory();
  for (const [name, text] of Object.entries(scripts))
    fs.writeFileSync(`${PATH}/${name}`, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const { code, stdout } = await office.start(['doctor', '--json'], { env: { PATH, HOME: PATH, ...env } }).ended;
  const { findings } = JSON.parse(stdout);
  for (const { level, remedy } of findings) expect(!!remedy).toBe(level !== 'ok');
  const about = (area) =>
    findings.filter((finding) => finding.area === area).map(({ level, text, remedy }) => `${level} ${text} ${remedy}`);
  return { code, about };
}

test('a sound office passes, and its agent is asked once, for its version alone', async () => {
  const office = new TestOffice({ a: { runner: 'claude' }, b: { runner: 'claude' }, c: 'echo ran > ran' });
  const { code, about } = await examine(office, { claude: `echo "$@" >> ${office.path('calls')}; echo 9.9.9` });
  expect([code, office.lines('calls'), office.read('ran')]).toEqual([0, ['--version'], '']);
  expect(about('agents')).toEqual([expect.stringMatching(/^ok .*claude 9\.9\.9, for a, b/)]);
  for (const area of ['settings', 'commands', 'filesystem', 'watching', 'disk']) expect(about(area)).toHaveLength(1);
});

test.each([
  [{ runner: 'codex' }, 'agents', /^problem .*npm install -g @openai\/codex/],
  [{ runner: 'claude' }, 'agents', /^problem .*missing library.*install it again/],
  [{ runner: 'command', command: 'mkae report' }, 'commands', /^problem .*mkae is not on the PATH/],
  [{ runner: 'command', command: './run.sh' }, 'commands', /^problem .*work\/dev\/run.sh does not exist/],
  [{ runner: 'command', command: 'echo "open' }, 'commands', /^problem .*cannot parse/],
  [{ runner: 'command', command: 'A=1 claude' }, 'commands', /^ok/],
  [{ runner: 'command', command: 'for a in b; do :; done' }, 'commands', /^ok/],
  [{ runner: 'command', command: 'cd', env: 'GH_TOKEN' }, 'variables', /^warning .*GH_TOKEN/],
  [{ runner: 'none' }, 'roles', /^warning No role has a runner/],
  [{ runner: 'cluade' }, 'settings', /^problem roles\/dev\/AGENTS.md: runner/],
])('for the role %j it reports on %s', async (role, area, finding) => {
  const { code, about } = await examine(new TestOffice({ dev: role }), {
    claude: 'echo missing library >&2; exit 127',
  });
  expect([code, about(area)]).toEqual([
    Number(finding.source.startsWith('^problem')),
    [expect.stringMatching(finding)],
  ]);
  expect(about('settings').join()).not.toContain('npm install');
});

test.each([
  ['claude', '2.1.310 (Claude Code)', /^problem .*needs 2\.1\.311 or later.*npm install/],
  ['claude', '2.1.311 (Claude Code)', /^ok/],
  ['claude', '2.10.0 (Claude Code)', /^ok/],
  ['codex', 'codex-cli 0.99.0', /^problem .*too old/],
  ['opencode', '1.2.27', /^problem .*too old/],
])('it judges the version of %s: %s', async (runner, version, finding) => {
  const { about } = await examine(new TestOffice({ dev: { runner } }), { [runner]: `echo '${version}'` });
  expect(about('agents')).toEqual([expect.stringMatching(finding)]);
});

test('it says who pays for each role', async () => {
  const office = new TestOffice({ a: { runner: 'claude' }, b: { runner: 'claude', api_key_env: 'WORK_KEY' } });
  const said = async (env) => (await examine(office, { claude: 'echo 9.9.9' }, env)).about('agents').join();
  const keys = { ANTHROPIC_API_KEY: 'x', WORK_KEY: 'y' };
  const both = { ...keys, CLAUDE_CODE_OAUTH_TOKEN: 'z' };
  expect(await said(both)).toMatch(/its login, not ANTHROPIC_API_KEY.* \(a\); paid by the key in WORK_KEY \(b\)/);
  expect(await said(keys)).toContain('paid by the key in ANTHROPIC_API_KEY (a)');
  expect(await said({ ...both, ANTHROPIC_BASE_URL: 'https://gateway.example' })).toContain('ANTHROPIC_API_KEY (a)');
  expect(await said({})).toContain('no login or key was found');
});

test("a new office passes without accounting's CLI, until that role has work", async () => {
  const office = new TestOffice({});
  await office.run('init');
  const fresh = await examine(office);
  expect([fresh.code, fresh.about('agents')]).toEqual([0, [expect.stringMatching(/^warning .*for accounting/)]]);
  office.drop('経費.md', '---\nassignee: accounting\n---\n経費を集計する\n');
  expect((await examine(office)).about('agents')).toEqual([expect.stringMatching(/^problem .*for accounting/)]);
});

test('a broken COMPANY.md does not hide the rest', async () => {
  const { about } = await examine(new TestOffice({ dev: { runner: 'codex' } }, 'timezone: Tokyo'));
  expect([about('settings'), about('agents')]).toEqual([[expect.stringContaining('Asia/Tokyo')], [expect.any(String)]]);
});

test.runIf(canMount)(
  'it notices an office in memory, a folder on another filesystem, and watches used up',
  async () => {
    const office = new TestOffice({ dev: 'true' });
    const { inside } = await ontoSmallDisk(office, 'size=32m');
    await inside('sh', '-c', 'mount -t tmpfs tmpfs "$INTRAY_OFFICE/_shared/tasks/done"').ended;
    // This limit belongs to the test's own user namespace.
    const limited = await inside('sh', '-c', 'echo 0 > /proc/sys/user/max_inotify_watches').ended;
    const { code, stdout } = await office.try('doctor');
    expect([code, stdout]).toEqual([1, expect.stringMatching(/a restart empties[\s\S]*done is on another filesystem/)]);
    expect(stdout.includes('sysctl fs.inotify.max_user_watches')).toBe(limited.code === 0);
  },
);

test.each([
  ['/dev/sda1 / ext4 rw 0 0\nnas:/x /mnt/my\\040nas nfs4 rw 0 0\n/dev/sdb /mnt/my ext4 rw 0 0\n', '/mnt/my nas'],
  ['/dev/disk3s1 on / (apfs, local)\n//me@nas/x on /Volumes/my nas (smbfs, nodev, mounted by me)\n', '/Volumes/my nas'],
])('a network mount needs `shared: true`: %j', (table, point) => {
  const level = (company, directory) =>
    aboutMount(new Office(new TestOffice({}, company).root), mountOf(directory, parseMounts(table))).level;
  expect([
    level('', `${point}/office`),
    level('shared: true', `${point}/office`),
    level('', `${point}2/office`),
  ]).toEqual(['warning', 'ok', 'ok']);
});

test.each([
  ['echo git version 2.39.5 \\(Apple Git-154\\)', /^ok git 2.39.5/],
  ['echo git version 3.0.0', /^ok/],
  ['echo git version 2.37.1', /^warning With git 2.37.1, a change that you squash/],
  ['echo git version 2.34.1', /^warning .*power cut.*squash/],
  ['echo git version 2.30.2', /^problem .*no task can work/],
  ['exit 127', /^problem There is no git/],
])('it knows what a git that does "%s" is good for', async (git, finding) => {
  const office = new TestOffice({ dev: 'true' });
  office.write('repos.yaml', 'repos: {app: {path: .}}');
  expect((await examine(office, { git })).about('git')).toEqual([expect.stringMatching(finding)]);
});

test('it names each setup that installs, and no other', async () => {
  const installs = [
    'npm ci && npm run build',
    'cd web; yarn',
    'yarn --frozen-lockfile',
    '.venv/bin/pip install -e .',
    'uv sync',
  ];
  const others = ['npm run install:hooks', 'yarn build', 'npm init -y', 'make'];
  const office = new TestOffice({ dev: 'true' });
  const repos = [...installs, ...others].map((setup, index) => [`r${index}`, { path: '.', setup, install: 'npm ci' }]);
  office.write('repos.yaml', JSON.stringify({ repos: Object.fromEntries(repos) }));
  expect((await examine(office)).about('repos')).toEqual(
    installs.map((_, index) => expect.stringMatching(`^warning r${index} .*"install:"`)),
  );
});
