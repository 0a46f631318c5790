import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { start, TestOffice, temporaryDirectory } from '../support/office.js';

const has = (program, ...args) => spawnSync(program, args).status === 0;
const AWKWARD = '会社 100% "a&b" <$HOME>';

/** An office in a folder whose name needs every kind of escaping, and a home of its own. */
function awkwardOffice(roles) {
  const office = new TestOffice(roles);
  const home = temporaryDirectory();
  fs.cpSync(office.root, path.join(home, AWKWARD), { recursive: true });
  Object.assign(office, { root: path.join(home, AWKWARD), env: { HOME: home } });
  return { office, home };
}

const roles = { orchestrator: {}, worker: 'true', 経理: 'true', rare: { script: 'true', resident: false }, human: {} };

test.runIf(has('systemd-analyze', '--version')).each([
  [[], 1],
  [['--per-role'], 3],
  [['--system'], 1],
  [['--system', '--per-role'], 3],
  [['--exit-when-idle', '15m'], 1],
])('systemd-analyze verify has nothing to say about %j', async (options, count) => {
  const { office, home } = awkwardOffice(roles);
  const { files } = await office.json('service', '--manager', 'systemd', '--dir', `${home}/units`, ...options);
  expect(new Set(files.map(({ name }) => name)).size).toBe(count);
  const scope = options.includes('--system') ? '--system' : '--user';
  const verify = (env) =>
    start(['systemd-analyze', scope, 'verify', ...files.map((file) => file.path)], {
      env: { HOME: home, XDG_RUNTIME_DIR: home, ...env },
    }).ended;
  const { code, stderr } = await verify({});
  expect([code, stderr.split('\n').filter((line) => line.includes('intray'))]).toEqual([0, []]);
  // In its debug output systemd shows how it has read the unit.
  const { stdout } = await verify({ SYSTEMD_LOG_LEVEL: 'debug' });
  expect(stdout).toMatch(/Command Line: .* up .*--office .*会社 100% \\"a&b\\" <\\\$\\\$HOME>/);
  expect(stdout).toContain('KillMode: mixed');
  expect(stdout).toContain(`EnvironmentFile: -${home}/.config/intray/env`);
});

test.runIf(has('python3', '-c', 'import plistlib'))(
  "the plist's command serves the office, and requeues on SIGTERM",
  async () => {
    const { office, home } = awkwardOffice({ worker: 'echo "$FROM_FILE" > seen; gate never' });
    fs.mkdirSync(`${home}/.config/intray`, { recursive: true });
    fs.writeFileSync(`${home}/.config/intray/env`, 'FROM_FILE=yes\n');
    const input = await office.run('service', '--manager', 'launchd');
    const toJson = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
    const job = JSON.parse(execFileSync('python3', ['-c', toJson], { input, encoding: 'utf8' }));
    expect(job).toMatchObject({ RunAtLoad: true, KeepAlive: true });
    await office.add('worker', 'Work');
    const daemon = start(job.ProgramArguments, { env: job.EnvironmentVariables, cwd: '/' });
    await expect.poll(() => office.read('seen')).toBe('yes\n');
    daemon.child.kill('SIGTERM');
    expect((await daemon.ended).code).toBe(0);
    expect(office.text('inbox')).not.toContain('attempts');
  },
);

test('--install keeps the PATH, writes no secret, and names the variables that would be lacking', async () => {
  const { office, home } = awkwardOffice({ dev: { runner: 'claude', env: ['GH_TOKEN', 'SAVED'] } });
  fs.mkdirSync(`${home}/.config/intray`, { recursive: true });
  fs.writeFileSync(`${home}/.config/intray/env`, 'SAVED=dummy\n');
  const env = { PATH: '/opt/agents:.:/bin', ANTHROPIC_API_KEY: 'dummy', GH_TOKEN: 'dummy', SAVED: 'dummy' };
  const { stdout, stderr } = await office.start(['service', '--manager', 'systemd', '--install'], { env }).ended;
  const [name] = fs.readdirSync(`${home}/.config/systemd/user`);
  const unit = fs.readFileSync(`${home}/.config/systemd/user/${name}`, 'utf8');
  expect(unit).toMatch(/^Environment="?PATH=\/opt\/agents:\/bin/m);
  expect(unit + stdout + stderr).not.toContain('dummy');
  expect(stdout).toContain(`systemctl --user enable --now ${name}`);
  expect(stderr).toContain('will not have ANTHROPIC_API_KEY, GH_TOKEN.');
});

test('an idle exit is passed on, and is not undone by a restart', async () => {
  const { office } = awkwardOffice(roles);
  const unit = await office.run('service', '--manager', 'systemd', '--exit-when-idle', '15m');
  expect(unit).toMatch(/--exit-when-idle 15m\n[\s\S]*Restart=on-failure/);
  for (const wrong of [
    ['--exit-when-idle', '15'],
    ['--exit-when-idle', '15m', '--per-role'],
    ['--system', '--install'],
  ])
    expect((await office.try('service', ...wrong)).code).toBe(2);
});

test.each(['systemd', 'launchd'])(
  '%s keeps proxies and certificates, and what it cannot keep is named',
  async (manager) => {
    const { office } = awkwardOffice(roles);
    const env = {
      HTTPS_PROXY: 'http://proxy.example.com:8080',
      no_proxy: 'localhost',
      http_proxy: 'http://me:dummy@proxy.example.com',
      NODE_EXTRA_CA_CERTS: 'company.pem',
      SSL_CERT_FILE: '/etc/company.pem',
      SSH_AUTH_SOCK: '/tmp/ssh-dummy/agent.1',
      GIT_SSH_COMMAND: 'ssh -i dummy',
    };
    const { stdout, stderr } = await office.start(['service', '--manager', manager], { env }).ended;
    expect(stdout).toMatch(/HTTPS_PROXY(=|<\/key>\s*<string>)http:\/\/proxy\.example\.com:8080/);
    expect(stdout).toMatch(/NODE_EXTRA_CA_CERTS(=|<\/key>\s*<string>)\/.*会社.*\/company\.pem/);
    expect(stdout + stderr).not.toContain('dummy');
    expect(stderr).toContain("keeps this shell's HTTPS_PROXY, NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, no_proxy.");
    expect(stderr).toContain('will not have GIT_SSH_COMMAND, http_proxy.');
    expect(stderr).toContain('will not have SSH_AUTH_SOCK');
  },
);
