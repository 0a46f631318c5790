// A copy of the package is really replaced under a live process.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  frontmatterOf,
  isAlive,
  projectRoot,
  start,
  TestOffice,
  temporaryDirectory,
  until,
} from '../support/office.js';

/** Installs a version whose chunks all have other names, as those of a real upgrade do. */
function install(root: string, version: string) {
  const renamed = (text) => text.replaceAll(/(?<=-[\w-]{8})\.(c?js)\b/g, `.${version}.$1`);
  for (const folder of ['dist/cli', 'dist/lib', 'dist/bin']) {
    fs.mkdirSync(path.join(root, folder), { recursive: true });
    for (const name of fs.readdirSync(path.join(projectRoot, folder))) {
      const text = fs.readFileSync(path.join(projectRoot, folder, name), 'utf8');
      fs.writeFileSync(path.join(root, folder, renamed(name)), renamed(text), { mode: 0o755 });
    }
  }
  fs.writeFileSync(path.join(root, 'package.json'), JSON.stringify({ name: 'intray', type: 'module', version }));
  fs.symlinkSync(path.join(projectRoot, 'node_modules'), path.join(root, 'node_modules'));
}

function scene(roles) {
  const [office, root] = [new TestOffice(roles), path.join(temporaryDirectory(), 'intray')];
  install(root, 'one');
  const entry = path.join(root, 'dist/bin/intray');
  const uninstall = () => fs.rmSync(root, { recursive: true });
  const upgrade = (version = 'two') => {
    uninstall();
    install(root, version);
  };
  const up = async (command = entry, ...args) => {
    const daemon = start([process.execPath, command, 'up', ...args], { cwd: office.root });
    await until(() => daemon.output().includes('Up in'));
    return daemon;
  };
  return { office, root, entry, uninstall, upgrade, up };
}

const starts = (daemon, count) => until(() => daemon.output().split('Up in').length > count);
const daemonPid = async (office) => (await office.json('status')).roles[0].pids[0];
const ONCE = { outcome: 'succeeded', attempts: 1 };

test('a run ends on the old code, the next starts on the new, and schedules go on meanwhile', async () => {
  const { office, upgrade, up } = scene({ engineer: 'echo $DAEMON >> daemons; gate go', other: {} });
  const daemon = await up();
  await office.add('engineer', 'first');
  await until(() => office.read('daemons'));
  upgrade();
  office.write('_shared/schedules/often.md', '---\nschedule: "* * * * * *"\nassignee: other\n---\nOften\n');
  await office.add('engineer', 'second');
  await office.reaches('inbox', 'often');
  await until(async () => (await office.run('status')).includes('waits to restart'));
  office.open('go');
  for (const title of ['first', 'second'])
    expect(frontmatterOf(await office.reaches('done', title))).toMatchObject(ONCE);
  expect(office.lines('daemons').map((pid) => Number(pid) === daemon.pid)).toEqual([true, false]);
  expect(daemon.output()).not.toContain('Cannot find');
  expect(daemon.child.exitCode).toBeNull();
});

test('while the files are absent, a run that calls intray loses no attempt, and none starts', async () => {
  const script = 'echo >> runs; gate go; intray --version';
  const { office, root, uninstall, up } = scene({ engineer: { script, attempts: 1 } });
  const daemon = await up();
  await office.add('engineer', 'first');
  await until(() => office.read('runs'));
  uninstall();
  await office.add('engineer', 'second');
  office.open('go');
  await until(() => daemon.output().includes('cannot start'));
  expect([office.read('runs'), office.files('inbox').length, fs.existsSync(root)]).toEqual(['\n', 2, false]);
  install(root, 'two');
  for (const title of ['first', 'second']) expect(await office.reaches('done', title)).toMatch(/succeeded[\s\S]*two/);
});

test.each([
  ['fail', 'done'],
  ['ask', 'waiting'],
])('a run that calls "%s" and exits with 1 during an upgrade is not run again', async (command, state) => {
  const { office, upgrade, up } = scene({ engineer: `intray ${command} Why; echo run >> runs; gate go; exit 1` });
  await up();
  await office.add('engineer', 'x');
  await until(() => office.read('runs'));
  upgrade();
  office.open('go');
  expect(await office.reaches(state)).toContain('Why');
  expect(office.lines('runs')).toHaveLength(1);
});

const chunk = (root, start) => {
  const folder = path.join(root, 'dist/cli');
  return path.join(
    folder,
    fs.readdirSync(folder).find((name) => name.startsWith(start)),
  );
};
const BREAKAGES = {
  'throws as it starts': (root) => fs.writeFileSync(chunk(root, 'run-'), 'throw new Error("Broken")'),
  'lacks the code for agents': (root) => fs.rmSync(chunk(root, 'agent-')),
};

test.each(Object.keys(BREAKAGES))('a version that %s is waited out, and the owner is told', async (how) => {
  const { office, root, upgrade, up } = scene({ engineer: 'intray --version' });
  await up();
  upgrade();
  BREAKAGES[how](root);
  await office.add('engineer', 'x');
  await until(() => fs.existsSync(office.path('_shared/.state/notices')));
  await expect.poll(async () => (await office.json('report', '--keep')).notices).toMatchObject([{ kind: 'upgrade' }]);
  upgrade('three');
  expect(await office.reaches('done')).toMatch(/attempts: 1[\s\S]*three/);
});

test('upgrades pile up no processes; Ctrl-C passes through once, and so does the exit code', async () => {
  const { office, upgrade, up } = scene({ engineer: 'touch began; gate go' });
  const daemon = await up();
  upgrade();
  await starts(daemon, 2);
  const second = await daemonPid(office);
  upgrade('three');
  await starts(daemon, 3);
  expect(isAlive(second)).toBe(false);
  await office.add('engineer', 'x');
  await until(() => fs.existsSync(office.path('began')));
  daemon.child.kill('SIGINT');
  await until(() => daemon.output().includes('Letting 1 run finish'));
  office.open('go');
  expect((await daemon.ended).code).toBe(0);
  expect(frontmatterOf(office.text('done'))).toMatchObject(ONCE);
});

test.each([
  ['SIGTERM', 'first', 0],
  ['SIGKILL', 'first', null],
  ['SIGKILL', 'new', 137],
])('after a restart, %s to the %s process ends both', async (signal, which, code) => {
  const { office, upgrade, up } = scene({ engineer: 'true' });
  const daemon = await up();
  upgrade();
  await starts(daemon, 2);
  const pid = await daemonPid(office);
  process.kill(which === 'first' ? daemon.pid : pid, signal);
  expect((await daemon.ended).code).toBe(code);
  await until(() => !isAlive(pid));
});

test('a daemon that is stopped while it waits does not restart', async () => {
  const { uninstall, up } = scene({ engineer: 'true' });
  const daemon = await up();
  uninstall();
  await until(() => daemon.output().includes('have changed'));
  daemon.child.kill('SIGTERM');
  expect(await daemon.ended).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Restarting') });
});

test('a link that is pointed at another version counts as an upgrade', async () => {
  const { office, root, entry, up } = scene({ engineer: 'intray --version' });
  const link = `${root}-command`;
  fs.symlinkSync(entry, link);
  await up(link);
  install(`${root}-two`, 'two');
  fs.rmSync(link);
  fs.symlinkSync(`${root}-two/dist/bin/intray`, link);
  await office.add('engineer', 'x');
  expect(await office.reaches('done')).toMatch(/Report\s+two/);
});

test('a daemon that a kick started drains the rest on the new code, and ends', async () => {
  const { office, entry, upgrade } = scene({ engineer: 'echo $DAEMON >> daemons; gate go' });
  for (const title of ['first', 'second']) await office.add('engineer', title);
  await start([process.execPath, entry, 'kick', 'engineer'], { cwd: office.root }).ended;
  await until(() => office.read('daemons'));
  upgrade();
  office.open('go');
  expect(frontmatterOf(await office.reaches('done', 'second'))).toMatchObject(ONCE);
  expect(new Set(office.lines('daemons')).size).toBe(2);
  await until(() => !office.lines('daemons').map(Number).some(isAlive));
});

test('an MCP server that is already running still has all its tools', async () => {
  const { office, entry, upgrade } = scene({ engineer: 'true' });
  const id = await office.add('engineer', 'x');
  const server = spawn(process.execPath, [entry, 'mcp', '--office', office.root], { env: {} });
  onTestFinished(() => void server.kill('SIGKILL'));
  let output = '';
  server.stdout.on('data', (text) => {
    output += text;
  });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  send({ id: 1, method: 'initialize', params: hello });
  await until(() => output.includes('"id":1'));
  send({ method: 'notifications/initialized' });
  upgrade();
  send({ id: 2, method: 'tools/call', params: { name: 'show', arguments: { id, prompt: true } } });
  await until(() => output.includes('"id":2'));
  expect(output).not.toMatch(/"isError":true|"error":/);
});

test('a library worker goes on with the version that it started on', async () => {
  const { office, root, upgrade } = scene({ legal: {} });
  const program = `import { work } from '${root}/dist/lib/library.js';
    await work('legal', async (task, { office }) => (await office.show({ id: task.id })).title);
    console.log('working');`;
  const worker = start([process.execPath, '--input-type=module', '-e', program], { cwd: office.root });
  await until(() => worker.output().includes('working'));
  upgrade();
  office.write('_shared/schedules/often.md', '---\nschedule: "* * * * * *"\nassignee: legal\n---\nOften\n');
  expect(frontmatterOf(await office.reaches('done'))).toMatchObject(ONCE);
});

test('a run whose first tool call comes after its package has gone is answered', async () => {
  const { office, uninstall, up } = scene({ dev: { runner: 'claude', program: './cli' } });
  const cli = `[ "$1" = -p ] || exit 1; echo "$INTRAY_DAEMON $INTRAY_PASS" > "$INTRAY_OFFICE/told"; exec sleep 600`;
  fs.writeFileSync(office.path('cli'), `#!/bin/sh\n${cli}\n`, { mode: 0o755 });
  await up();
  const id = await office.add('dev', 'Work');
  const [url, token] = (await until(() => office.read('told'))).trim().split(' ');
  uninstall();
  const response = await fetch(`${url}/mcp`, {
    method: 'POST',
    headers: {
      Authorization: `Bearer ${token}`,
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'ls', arguments: {} } }),
  });
  expect(await response.text()).toContain(id);
});
