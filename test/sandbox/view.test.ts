// What a confined run sees of the machine, and what its report says when that was too little.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { obedient } from '../changes/scene.js';
import { Lab, put } from '../handoff/lab.js';
import { makeRepo, sh } from '../runners/scene.js';
import { projectRoot, TestOffice, temporaryDirectory } from '../support/office.js';

const SYSTEM_PATH = `${path.dirname(process.execPath)}:/usr/bin:/bin`;

/** `root` moves the office. `run` gives the report of a task that runs a line of shell. */
function confined(settings: object = {}, home = temporaryDirectory(), root?: string) {
  const office = new TestOffice({ dev: obedient({ sandbox: 'on', attempts: 1, ...settings }) });
  office.env.HOME = home;
  if (root) {
    fs.cpSync(office.root, root, { recursive: true });
    Object.assign(office, { root });
  }
  async function run(line: string, role = 'dev', body = '') {
    const id = await office.add(role, 'Look', '--body', `${body}\n$ ${line}`);
    await office.drain();
    return (await office.json('show', id)).report.trim();
  }
  /** Those of `files` with which `attempt` succeeds. */
  const which = async (attempt: string, files: string[], role = 'dev', body = '') => {
    const line = `for f in ${files.join(' ')}; do (${attempt}) >/dev/null 2>&1 && echo "CAN $f"; done; echo Looked`;
    const report = await run(line, role, body);
    expect(report).toContain('Looked');
    return (report.match(/(?<=^CAN ).*/gm) ?? []).map((file) => file.replace(home, '~'));
  };
  const canRead = (files: string[], role?: string, body?: string) => which('grep -q . $f', files, role, body);
  return { office, home, run, canRead, canWrite: (files: string[]) => which('echo new >> $f', files) };
}

const filled = (...files: string[]) => Object.fromEntries(files.map((file) => [file, 'text\n']));

test('readable and writable give what they name, and no more', async () => {
  const { home, canRead, canWrite } = confined({ readable: ['~/notes', '~/.npmrc'], writable: ['~/out'] });
  put(home, filled('notes/a', '.npmrc', 'out/a', 'other/a'));
  const files = ['~/notes/a', '~/.npmrc', '~/out/a', '~/other/a'];
  expect(await canRead(files)).toEqual(['~/notes/a', '~/.npmrc', '~/out/a']);
  expect(await canWrite(files)).toEqual(['~/out/a']);
  expect(sh(home, 'grep -rl new .')).toBe('./out/a');
});

test.each(['readable', 'writable'])('the office, repositories and keys stay hidden under %s: [~]', async (key) => {
  const home = temporaryDirectory();
  const { office, canRead } = confined({ [key]: ['~'] }, home, path.join(home, 'office'));
  office.write('repos.yaml', `repos:\n  app:\n    path: ${makeRepo(home)}\n`);
  const hidden = ['office/private.md', 'office/_shared/private.md', 'app/web/a', '.ssh/id', '.config/intray/env'];
  put(home, filled('notes', ...hidden));
  expect(await canRead(['notes', 'app/.git/HEAD', ...hidden].map((file) => `~/${file}`))).toEqual(['~/notes']);
});

test('the office and repositories stay hidden outside the home', async (context) => {
  // Neither in /tmp nor in a home, if the project is not.
  const outside = fs.mkdtempSync(path.join(projectRoot, 'node_modules/.intray-test-'));
  context.onTestFinished(() => fs.rmSync(outside, { recursive: true }));
  const { office, canRead } = confined({ readable: [outside] }, undefined, path.join(outside, 'office'));
  office.write('repos.yaml', `repos:\n  app:\n    path: ${makeRepo(outside)}\n`);
  put(outside, filled('notes', 'office/private.md'));
  const files = ['notes', 'office/private.md', 'app/web/a', 'app/.git/HEAD'].map((file) => path.join(outside, file));
  expect(await canRead(files)).toEqual([files[0]]);
});

test.each([true, false])('the ssh agent is reached only if the role names it: %s', async (isNamed) => {
  const { office, run } = confined({ env: isNamed ? ['SSH_AUTH_SOCK'] : [] });
  const socket = path.join(temporaryDirectory(), 'agent');
  const server = net.createServer((client) => client.end('agent')).listen(socket);
  onTestFinished(() => void server.close());
  office.env.SSH_AUTH_SOCK = socket;
  const connect = `node -e 'net.connect("${socket}").on("error", () => {}).pipe(process.stdout)'`;
  expect(await run(`echo "[$SSH_AUTH_SOCK] [$(${connect})]"`)).toBe(isNamed ? `[${socket}] [agent]` : '[] []');
});

test("check warns of a forge's token, which a run does not get", async () => {
  const { office, run } = confined({ env: ['GH_TOKEN', 'PLAIN'] });
  Object.assign(office.env, { GH_TOKEN: 'forge', PLAIN: 'plain' });
  expect((await office.try('check')).stdout).toMatch(/GH_TOKEN is a forge's token, and is withheld/);
  expect(await run('echo "[$GH_TOKEN] [$PLAIN]"')).toBe('[] [plain]');
});

test.each(['a folder', 'a link'])('toolchains work in a home that is %s, and show nothing else', async (kind) => {
  const real = temporaryDirectory();
  const home = kind === 'a link' ? path.join(temporaryDirectory(), 'home') : real;
  if (home !== real) fs.symlinkSync(real, home);
  const { office, run, canRead } = confined({}, home);
  const [nvm, venv] = ['.nvm/versions/node/v22', '.local/share/pipx/venvs/tool'];
  put(real, {
    [`${nvm}/lib/node_modules/tool/cli`]: '#!/bin/sh\necho nvm',
    '.pyenv/shims/by-pyenv': `#!/bin/sh\nexec ${home}/.pyenv/libexec/pyenv`,
    '.pyenv/libexec/pyenv': '#!/bin/sh\nexec ~/.pyenv/versions/3/bin/python',
    '.pyenv/versions/3/bin/python': '#!/bin/sh\necho pyenv',
    [`${venv}/bin/by-pipx`]: `#!${home}/${venv}/bin/python\ncat ${home}/${venv}/lib/word`,
    [`${venv}/lib/word`]: 'pipx',
    ...filled('.local/share/keyrings/login', '.fly/config.yml', '.fly/bin/fly', 'notes'),
  });
  sh(
    real,
    `chmod -R +x .; mkdir ${nvm}/bin .local/bin; ln -s ../lib/node_modules/tool/cli ${nvm}/bin/by-nvm
    ln -s /bin/sh ${venv}/bin/python; ln -s ${home}/${venv}/bin/by-pipx .local/bin`,
  );
  const folders = [`${nvm}/bin`, '.pyenv/shims', '.local/bin', '.fly/bin'].map((folder) => path.join(home, folder));
  office.env.PATH = [...folders, SYSTEM_PATH].join(':');
  expect(await run('by-nvm; by-pyenv; by-pipx')).toBe('nvm\npyenv\npipx');
  expect(await canRead(['~/.local/share/keyrings/login', '~/.fly/config.yml', '~/notes'])).toEqual([]);
});

test("a role's caches last, and the rest of its home and /tmp do not", async () => {
  const { office, home, canRead, canWrite } = confined();
  office.role('other', obedient({ sandbox: 'on' }));
  const files = ['~/.cache/a', '~/.npm/_cacache/a', '~/.npmrc', '~/.profile', '/tmp/a'];
  expect(await canWrite(files)).toEqual(files);
  expect(await canRead(files)).toEqual(['~/.cache/a', '~/.npm/_cacache/a']);
  expect(await canRead(files, 'other')).toEqual([]);
  expect(fs.readdirSync(home)).toEqual([]);
});

test("a run reads the files that came with its request, and no other request's", async () => {
  const { office, canRead } = confined();
  const files = ['C1-1.1', 'C1-2.2'].map((folder) => office.path('_shared/.state/slack/files', folder, 'data.csv'));
  put('/', filled(...files));
  const line = files.map((file) => file.replace('/slack/', '/sl""ack/'));
  expect(await canRead(line, 'dev', `Attached: ${files[0]}`)).toEqual([files[0]]);
});

test.each([
  ['cat ~/notes/a', '"readable: [~/notes/a]"'],
  ['cd ~/notes', '"readable: [~/notes]"'],
  ['touch ~/shown/new', '"writable: [~/shown]"'],
  ['echo "git@example.com: Permission denied (publickey)." >&2; false', '"env: [SSH_AUTH_SOCK]"'],
  ['echo "npm error code E401" >&2; false', '"readable: [~/.npmrc]"'],
])('the report of a failed "%s" names %s', async (line, setting) => {
  const { home, run } = confined({ readable: ['~/shown'] });
  put(home, filled('notes/a', 'shown/a'));
  expect(await run(line)).toContain(setting);
});

test.each(['false', 'cat ~/nowhere', 'cat missing /etc/nowhere', 'no-such-program', 'cat "$PWD/missing"'])(
  'the report of a failed "%s" does not blame the sandbox',
  async (line) => {
    const { office, run } = confined();
    expect(await run(line)).not.toMatch(/sandbox/i);
    expect(office.text('done')).toContain('outcome: failed');
  },
);

test("a preflight is confined, and can only read the owner's checkout", async () => {
  const secret = path.join(temporaryDirectory(), 'secret');
  put('/', filled(secret));
  const apply = `cat "$INTRAY_CHECKOUT/out/mean.txt" > seen; cat ${secret} >> seen || touch "$INTRAY_CHECKOUT/planted" || sh run.sh`;
  const lab = new Lab({ analysis: { apply: [apply] } }, { script: 'true', sandbox: 'on' });
  lab.env.HOME = temporaryDirectory();
  const address = await lab.mechanical('library', 'Rebuild');
  expect((await lab.drained(address)).promotion).toBe('The preflight changed 1 file: seen.');
  expect((await lab.json('handoff', 'show', address)).diff.match(/^\+[^+].*/gm)).toEqual(['+4.1']);
  expect(fs.existsSync(path.join(lab.analysis, 'planted'))).toBe(false);
});
