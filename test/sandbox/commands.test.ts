// The `intray` command in a sandbox, where it has to go through the daemon.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { env, makeRepo, sh } from '../runners/scene.js';
import {
  frontmatterOf,
  intrayBin,
  projectRoot,
  start,
  TestOffice,
  temporaryDirectory,
  until,
} from '../support/office.js';

const role = (command: string, more: object = {}) => ({
  runner: 'command',
  command,
  sandbox: 'on',
  attempts: 1,
  ...more,
});

/** Gives what the role's run printed. */
async function work(office: TestOffice, name: string, intray = intrayBin) {
  const id = await office.add(name, 'Work');
  await start([process.execPath, intray, 'up', '--drain', name], { cwd: office.root, env: office.env }).ended;
  return { id, log: await office.run('logs', id) };
}

/** A copy of the package as npm lays it out, with its dependencies beside it, where no sandbox shows them. */
function installed() {
  const modules = `${temporaryDirectory()}/node_modules`;
  for (const part of ['dist', 'package.json'])
    fs.cpSync(`${projectRoot}/${part}`, `${modules}/intray/${part}`, { recursive: true });
  for (const name of ['pino', 'proper-lockfile'])
    fs.symlinkSync(`${projectRoot}/node_modules/${name}`, `${modules}/${name}`);
  return `${modules}/intray/dist/bin/intray`;
}

test('it prints and exits as it does outside', async () => {
  const office = new TestOffice({ old: 'seq 1 200000; echo 終' }, 'timezone: Asia/Tokyo');
  const old = await office.add('old', '古い');
  await office.drain();
  const commands = [
    ...[`show ${old} | cksum`, `show ${old} --json | cksum`, `logs ${old} | cksum`, `logs ${old} -f | tail -1`],
    ...[`events ${old}`, `events ${old} --limit 1`, 'ls --role old', 'status | tail -1', 'check', 'handoff ls'],
    ...['--help', '--version', 'delegate --help', 'handoff send --help', 'ls --office "$INTRAY_OFFICE" --state done'],
    ...['show nothing', 'ls --role nobody', 'ls --state odd', 'lss', 'ask', 'ask ""', 'fail', 'approve x', 'init'],
    ...['delegate old x --body-file missing.md', 'handoff send x', 'kick nobody'],
  ];
  const script = `exec 2>&1\n${commands.map((typed) => `intray ${typed}; echo "exit $?"`).join('\n')}`;
  const logs: string[] = [];
  for (const sandbox of ['off', 'on']) {
    office.role('dev', role(script, { sandbox, delegates_to: ['old'] }));
    const { id, log } = await work(office, 'dev', installed());
    logs.push(log);
    fs.rmSync(`${office.dir('done')}/${office.files('done').find((name) => name.includes(id))}`);
  }
  expect(logs[0]).toMatch(/終\nexit 0[\s\S]*These are the latest 1[\s\S]*exit 1[\s\S]*exit 2/);
  expect(logs[1]).toBe(logs[0]);
});

test('it delegates, asks, remembers, fails and kicks, with files and input from inside the sandbox', async () => {
  const delegating = `echo inside > /tmp/body.md
    first=$(intray delegate clerk One --body-file /tmp/body.md)
    echo piped | intray delegate clerk Two --body-file - --after "$first"
    intray delegate clerk Three --body-file "$INTRAY_OFFICE/private.md"
    intray remember "Mondays are slow"; kick clerk`;
  const office = new TestOffice({
    boss: role(delegating, { delegates_to: ['clerk'] }),
    asker: role('intray ask "Which?"'),
    quitter: role('intray fail --rejected "Not good"'),
    clerk: { runner: 'none', on_kick: 'echo "$INTRAY_PASS" > kicked' },
  });
  office.write('private.md', 'private');
  // A proxy must not come between the command and its daemon.
  office.env = { HTTP_PROXY: 'http://proxy.invalid', NODE_USE_ENV_PROXY: '1' };
  expect((await work(office, 'boss')).log).toMatch(/private.md: ENOENT[\s\S]*Ran the on_kick of clerk/);
  expect([office.text('inbox', 'one'), office.text('waiting', 'two')]).toEqual([
    expect.stringContaining('inside'),
    expect.stringContaining('piped'),
  ]);
  expect(office.read('roles/boss/DOCS.md')).toContain('Mondays are slow');
  expect(office.read('kicked')).toBe('\n');
  expect(frontmatterOf(office.text('waiting', (await work(office, 'asker')).id)).asked).toBe('Which?');
  expect(frontmatterOf(office.text('done', (await work(office, 'quitter')).id))).toMatchObject({
    outcome: 'rejected',
    outcome_reason: 'Not good',
  });
});

test("what makes no sense there is refused, a check has no token, and an office of the run's own is its to use", async () => {
  const script = `for typed in up board mcp "batch run" "slack manifest"; do intray $typed; done
    intray init /tmp/own >/dev/null 2>&1; mkdir -p /tmp/own/_shared /tmp/own/roles/a; touch /tmp/own/roles/a/AGENTS.md
    intray add a "In my own" --office /tmp/own && intray ls --office /tmp/own`;
  const office = new TestOffice({ dev: role(script, { verify: ['intray ls'] }) });
  const { log } = await work(office, 'dev');
  expect(log.match(/does not work in a run's sandbox/g)).toHaveLength(5);
  expect(log).toContain('In my own');
  expect(log).toContain('Its verify and setup cannot');
});

test("a handoff names the run's own commit, and the daemon's folder means nothing", async () => {
  const [library, paper] = [makeRepo(temporaryDirectory()), makeRepo(temporaryDirectory())];
  const clone = temporaryDirectory();
  sh(clone, `git clone -q ${library} . && git commit -q --allow-empty -m own`);
  const office = new TestOffice({
    dev: role('intray handoff brief; intray handoff send "It changed"', { workdir: library }),
    lost: role('intray handoff send "It changed"; intray handoff send Other --from library', { workdir: clone }),
  });
  office.write(
    'repos.yaml',
    JSON.stringify({ repos: { library: { path: library }, paper: { path: paper, depends_on: ['library'] } } }),
  );
  const head = sh(library, 'git rev-parse --short=7 HEAD').trim();
  const [dev, lost] = [await office.add('dev', 'Work'), await office.add('lost', 'Work')];
  await office.start(['up', '--drain', '--office', office.root], { cwd: library }).ended;
  expect(await office.run('logs', dev)).toMatch(
    new RegExp(`library is used by paper[^]*paper/library-${head}-it-changed`),
  );
  expect(await office.run('logs', lost)).toMatch(new RegExp(`from is needed[^]*paper/library-${head}-other`));
});

test("a manager needs a person's yes to put work on a branch that the owner already has", async () => {
  const repo = makeRepo(temporaryDirectory());
  sh(repo, 'git branch release');
  const script = 'for branch in release fresh; do intray delegate dev "On $branch" --branch $branch; done';
  const office = new TestOffice({
    boss: role(script, { delegates_to: ['dev'] }),
    dev: { runner: 'none', repo: 'app' },
  });
  const { PATH: _, ...identity } = env;
  office.env = identity;
  office.write('repos.yaml', JSON.stringify({ repos: { app: { path: repo } } }));
  await work(office, 'boss');
  expect(await office.json('ls', '--role', 'dev')).toMatchObject([
    { title: 'On fresh', state: 'inbox' },
    { title: 'On release', state: 'waiting', waiting_for: 'approval' },
  ]);
});

test("a run can reach the board, but has no way to the board's token", async () => {
  const office = new TestOffice({ held: 'true' });
  office.env = { HOME: temporaryDirectory() };
  const held = await office.add('held', 'Private', '--approval');
  const board = office.start(['board', '--port', '0']);
  const link = new URL(await until(() => /http:\S+(?=\n)/.exec(board.output())?.[0]));
  const visit = `for (const [path, method] of [['/', 'GET'], ['/api/overview', 'GET'], ['/api/approve', 'POST']]) {
    const body = method === 'POST' ? JSON.stringify({ id: '${held}' }) : undefined;
    const headers = { Authorization: 'Bearer ' + process.env.INTRAY_PASS };
    console.log(path, (await fetch('${link.origin}' + path, { method, body, headers })).status);
  }`;
  const script = `cat ~/.config/intray/board-token; node --input-type=module <<'END'\n${visit}\nEND`;
  office.role('dev', role(script, { readable: ['~'] }));
  expect(fs.readFileSync(`${office.env.HOME}/.config/intray/board-token`, 'utf8')).toContain(
    link.searchParams.get('token'),
  );
  const { log } = await work(office, 'dev');
  expect(log).toContain('board-token: No such file');
  expect(log).toContain('/ 401\n/api/overview 401\n/api/approve 401\n');
});

test("a handoff from a checkout names the commit there, and the checkout's settings run nothing outside", async () => {
  const [library, paper] = [makeRepo(temporaryDirectory()), makeRepo(temporaryDirectory())];
  const outside = temporaryDirectory();
  const script = `git config core.fsmonitor 'touch ${outside}/ran; false'
    echo new > new; intray handoff send Early
    git add new; git commit -qm new; git rev-parse --short=7 HEAD; intray handoff send Late`;
  const office = new TestOffice({ dev: role(script, { repo: 'library' }) });
  const repos = { library: { path: library }, paper: { path: paper, depends_on: ['library'] } };
  office.write('repos.yaml', JSON.stringify({ repos }));
  const { PATH: _, ...identity } = env;
  office.env = identity;
  const { log } = await work(office, 'dev');
  expect(log).toContain('in none yet');
  expect(log).toMatch(/^(\w{7})\n[\s\S]*^paper\/library-\1-late$/m);
  expect(fs.readdirSync(outside)).toEqual([]);
});
