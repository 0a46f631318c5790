// Where no sandbox can be made, nothing that needs one runs, and the owner is told what to do.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { findBubblewrap } from '../../src/sys/sandbox/bubblewrap.js';
import { remedyFor } from '../../src/sys/sandbox/probe.js';
import { commit, obedient, Scene } from '../changes/scene.js';
import { AS_MACOS } from '../support/macos.js';
import { frontmatterOf, TestOffice, temporaryDirectory, until } from '../support/office.js';

const REFUSAL = 'bwrap: No permissions to create new namespace';
const FAULTS = {
  missing: /bubblewrap is not installed[\s\S]*Install.*bubblewrap[\s\S]*sandbox: off/,
  failing: new RegExp(`${REFUSAL}[\\s\\S]*(namespaces|AppArmor|container)[\\s\\S]*sandbox: off`),
};
type Fault = keyof typeof FAULTS;

/** Gives the office a PATH with the system's programs, and returns a function that sets what its bwrap does. */
function withOwnBubblewrap(office: TestOffice) {
  const bin = temporaryDirectory();
  const programs = new Map(
    ['/bin', '/usr/bin'].flatMap((folder) => fs.readdirSync(folder).map((name) => [name, folder])),
  );
  for (const [name, folder] of programs) fs.symlinkSync(path.join(folder, name), path.join(bin, name));
  office.env.PATH = bin;
  return (state: Fault | 'working') => {
    const file = path.join(bin, 'bwrap');
    fs.rmSync(file, { force: true });
    if (state === 'working') fs.symlinkSync(findBubblewrap(), file);
    if (state === 'failing') fs.writeFileSync(file, `#!/bin/sh\necho '${REFUSAL}' >&2; exit 1\n`, { mode: 0o755 });
  };
}

const dev = (sandbox: string) => ({ runner: 'command', command: 'touch ran', attempts: 1, tick: '100ms', sandbox });

describe.each(Object.keys(FAULTS) as Fault[])('with bubblewrap %s', (fault) => {
  function setUp() {
    const office = new TestOffice({ dev: dev('on'), free: 'echo Free' });
    const setBubblewrap = withOwnBubblewrap(office);
    setBubblewrap(fault);
    return { office, setBubblewrap };
  }

  test('tasks wait at no cost, the owner is told once, and they go on once it is mended', async () => {
    const { office, setBubblewrap } = setUp();
    const ids = [await office.add('dev', 'One'), await office.add('dev', 'Two')];
    await office.add('free', 'Other');
    for (const _ of ['once', 'again']) await office.drain();
    expect(office.files('done')).toEqual([expect.stringContaining('other')]);
    expect(fs.existsSync(office.path('work/dev/ran'))).toBe(false);
    expect(ids.map((id) => frontmatterOf(office.text('inbox', id)).attempts ?? 0)).toEqual([0, 0]);
    expect(await office.run('status')).toMatch(FAULTS[fault]);
    const { notices } = await office.json('report');
    expect(notices).toHaveLength(1);
    expect(JSON.stringify(notices)).toMatch(FAULTS[fault]);
    expect(await office.try('doctor')).toMatchObject({ code: 1, stdout: expect.stringMatching(FAULTS[fault]) });

    await office.up();
    setBubblewrap('working');
    for (const id of ids)
      expect(frontmatterOf(await office.reaches('done', id))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
    expect((await office.json('status')).attention).toEqual([]);
    expect((await office.json('report')).notices).toEqual([]);
  });

  test.each(['mended', 'turned off'])('a drain does the work once it is %s', async (how) => {
    const { office, setBubblewrap } = setUp();
    await office.add('dev', 'One');
    await office.drain();
    if (how === 'mended') setBubblewrap('working');
    else office.role('dev', dev('off'));
    await office.drain();
    expect(frontmatterOf(office.text('done') ?? '')).toMatchObject({ outcome: 'succeeded', attempts: 1 });
    expect((await office.json('status')).attention).toEqual([]);
  });

  test('a task waits too if it breaks under a daemon that has just used it', async () => {
    const { office, setBubblewrap } = setUp();
    setBubblewrap('working');
    await office.up();
    await office.run('wait', await office.add('dev', 'Before'));
    setBubblewrap(fault);
    const id = await office.add('dev', 'After');
    await until(async () => office.text('done', id) || FAULTS[fault].test(await office.run('status')));
    expect(office.text('done', id)).toBeUndefined();
    setBubblewrap('working');
    expect(frontmatterOf(await office.reaches('done', id))).toMatchObject({ outcome: 'succeeded', attempts: 1 });
  });

  test('init gives the remedy', async () => {
    const { office } = setUp();
    const { code, stdout, stderr } = await office.try('init', temporaryDirectory(), '--agent', 'claude');
    expect([code, stdout + stderr]).toEqual([0, expect.stringMatching(FAULTS[fault])]);
  });

  test("a confined role's change is neither checked nor merged", async () => {
    const ran = path.join(temporaryDirectory(), 'ran');
    const scene = new Scene({ verify: `touch ${ran} || true` }, { dev: obedient({ repo: 'app', sandbox: 'on' }) });
    const id = await scene.work('Work', commit('a'));
    const setBubblewrap = withOwnBubblewrap(scene.office);
    setBubblewrap(fault);
    const { code, stdout, stderr } = await scene.office.try('merge', id);
    expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(FAULTS[fault])]);
    expect(scene.sh('ls')).toBe('web');
    setBubblewrap('working');
    await scene.office.run('merge', id);
    expect([scene.sh('ls'), fs.existsSync(ran)]).toEqual(['a\nweb', false]);
  });
});

test.each([
  [{ '/.dockerenv': '' }, /--security-opt seccomp=unconfined/],
  [{ '/.dockerenv': '', '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' }, /^Start the container/],
  [{ '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' }, /apparmor_parser -r .*bwrap-userns-restrict/],
  [{ '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '0' }, /^Allow this user/],
  [{ '/proc/sys/user/max_user_namespaces': '0' }, /sysctl user.max_user_namespaces/],
])('the remedy fits a machine with %j', (files, remedy) => {
  expect(remedyFor(REFUSAL, (file) => files[file])).toMatch(remedy);
});

test('on macOS init turns the sandbox off and says so, and status shows the agents that have none', async () => {
  const office = new TestOffice({});
  office.write('macos.cjs', AS_MACOS);
  const [mac, linux] = [temporaryDirectory(), temporaryDirectory()];
  const env = { NODE_OPTIONS: `--require ${office.path('macos.cjs')}` };
  const { stdout, stderr } = await office.start(['init', mac, '--agent', 'claude'], { env }).ended;
  expect(stdout + stderr).toContain('macOS has no sandbox');
  expect(stdout + stderr).not.toContain('will wait');
  expect(fs.readFileSync(path.join(mac, '_shared/COMPANY.md'), 'utf8')).toMatch(/^sandbox: "?off/m);
  expect(await office.run('status', '--office', mac)).toMatch(/engineer .*no sandbox/);
  await office.run('init', linux, '--agent', 'claude');
  expect(await office.run('status', '--office', linux)).not.toContain('no sandbox');
});

test.runIf(process.getuid?.() === 0)(
  "root's daemon leaves the confined tasks of another user's office to that user",
  async () => {
    const office = new TestOffice({ worker: { runner: 'command', command: 'touch made', sandbox: 'on' } });
    fs.chownSync(office.root, 65534, 65534);
    await office.add('worker', 'Work');
    await office.drain();
    expect(office.files('inbox')).toHaveLength(1);
    expect(await office.run('status')).toContain('without sudo');
  },
);
