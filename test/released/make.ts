// Makes office.json: an office whose daemon, of the released version, was killed in mid-work. On Linux:
//   git worktree add ../released ad9399e && (cd ../released && npm run build)
//   npx tsx test/released/make.ts ../released && npm run format
// The file is a record of what that version stores. Never edit it to make a test pass.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { makeRepositories } from './repositories.js';

const released = path.resolve(process.argv[2]);
const entry = path.join(released, 'dist/bin/intray');
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'intray-released-')));

// It all happens long ago, so that the tests find it in the past whenever they run.
const clock = path.join(import.meta.dirname, 'past-clock.cjs');
process.env.SET_BACK_MS = String(Date.now() - Date.parse('2024-06-03T10:00:00Z'));
createRequire(import.meta.url)(clock);

const { FakeSlack, CHANNEL, OWNER } = await import(path.join(released, 'test/slack/fake-slack.ts'));
const slack = await new FakeSlack().listen();
const options = {
  cwd: root,
  env: {
    PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
    NODE_OPTIONS: `--require ${clock}`,
    SET_BACK_MS: process.env.SET_BACK_MS,
    INTRAY_CLONE: 'office',
    ...slack.env,
  },
};

const ASKS = 'if grep -q Blue; then echo Painted blue; else intray ask "Which colour?"; fi';
const ROLES = {
  orchestrator: { command: ASKS },
  pm: {
    delegates_to: ['quick', 'slow'],
    command: `if [ $INTRAY_ROUND = 1 ]; then intray delegate quick 'Quick part'; intray delegate slow 'Slow part'; else grep '^Did '; fi`,
  },
  quick: { command: 'echo Did it quickly' },
  slow: {
    concurrency: 2,
    command: 'echo >> began; until [ -e go ]; do sleep 0.1; done; echo Did it slowly; grep -o "in French" || true',
  },
  asker: { command: ASKS },
  flaky: { backoff: '1h', command: '[ $INTRAY_ATTEMPT = 2 ] && echo Second time lucky' },
  clerk: { concurrency: 4, command: 'echo Filed' },
  spender: {
    attempts: 9,
    backoff: '1ms',
    command: 'echo run >> spent; case $(grep -c . spent) in 3) intray ask "Go on?";; 5) echo Paid;; *) exit 1;; esac',
  },
};

function write(file: string, text: string) {
  fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
  fs.writeFileSync(path.join(root, file), text);
}

const paths = () => fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).sort();
const read = (file: string) => fs.readFileSync(path.join(root, file), 'utf8');
const intray = async (...args: string[]) =>
  (await promisify(execFile)(process.execPath, [entry, ...args], options)).stdout.trim();
const start = (...args: string[]) => spawn(process.execPath, [entry, ...args], { ...options, stdio: 'ignore' });

async function until(probe: () => unknown) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(50)) {
    // Files come and go under it.
    if (await (async () => probe())().catch(() => false)) return;
  }
  throw new Error(`Timed out in ${root} waiting for: ${probe}`);
}
const exists = (pattern: RegExp) => until(() => paths().some((file) => pattern.test(file)));
const shows = (id: string, pattern: RegExp) => until(async () => pattern.test(await intray('show', id)));

for (const [name, own] of Object.entries(ROLES)) {
  const settings = Object.entries({ runner: 'command', workdir: '.', ...own });
  const lines = settings.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  write(`roles/${name}/AGENTS.md`, `---\n${lines.join('')}---\n`);
}
write('_shared/COMPANY.md', `---\ntimezone: Asia/Tokyo\nslack:\n  channel: ${CHANNEL}\n  allow: [${OWNER}]\n---\n`);
// Its slot is ten seconds from now.
write('_shared/schedules/yearly.md', '---\nschedule: 10 0 19 3 6 *\nassignee: quick\n---\nYearly accounts\n');
write(
  'repos.yaml',
  `repos:
  library: {path: repos/library}
  analysis: {path: repos/analysis, depends_on: [library], role: quick, apply: "true"}\n`,
);
makeRepositories(root);

const daemon = start('up');
const ids: Record<string, string> = {};
try {
  // While Slack works: one thread that is over, one with a question open, and work that is reported and archived.
  await until(() => slack.sockets.size > 0 && slack.calls.some(({ method }) => method === 'users.conversations'));
  slack.mention('Paint the door Blue');
  await exists(/archive\/.*door/);
  const thread = slack.mention('Paint the fence');
  await until(() => slack.posts('Which colour?', thread).length > 0);
  ids.archived = await intray('add', 'quick', '古い依頼');
  await exists(new RegExp(`archive/.*${ids.archived}`));
  await exists(/archive\/.*yearly/);
  await intray('handoff', 'send', 'Bump the pin', '--from', 'library', '--class', 'mechanical');
  await intray('handoff', 'send', 'Use the new mean', '--from', 'library');
  await until(async () => /done[\s\S]*awaiting|awaiting[\s\S]*done/.test(await intray('handoff', 'ls', '--all')));
  await until(() => slack.posts('Use the new mean').length > 0);

  // From here on nobody is told anything.
  slack.fault = (method) => (method.startsWith('chat.') ? { status: 503 } : undefined);
  ids.manager = await intray('add', 'pm', 'Ship it');
  ids.amended = await intray('add', 'slow', 'Write the letter');
  ids.question = await intray('add', 'asker', 'Paint the wall');
  ids.approval = await intray('add', 'quick', 'Send the invoice', '--approval');
  ids.retry = await intray('add', 'flaky', 'Try twice');
  ids.budget = await intray('add', 'spender', 'Spend', '--budget', 'runs=2');
  await exists(/done\/.*quick-part/);
  await exists(/waiting\/.*paint-the-wall/);
  await exists(/waiting\/.*try-twice/);
  await shows(ids.budget, /held_because|budget.*used up|used up.*budget/i);
  await intray('approve', ids.budget);
  await shows(ids.budget, /Go on\?/);

  await intray('pause', 'clerk');
  ids.approved = await intray('add', 'clerk', 'Sign the contract', '--approval');
  await intray('approve', ids.approved);
  // Outlines were saved only for a folder of 50 tasks or more.
  for (let n = 10; n < 60; n++) write(`_shared/tasks/inbox/2024-06-03-1800${n}__clerk__form.md`, `Form ${n}\n`);
  await until(async () => (await intray('ls')) && read('_shared/.run/outlines-inbox.json'));
  await until(() => read('began') === '\n\n');

  // A daemon that is frozen still owns its tasks, so a message for one stays in the mail.
  daemon.kill('SIGSTOP');
  const amend = start('amend', ids.amended, 'Write it in French');
  await exists(/\.state\/mail\/.*json/);
  await once(amend, 'exit');
} finally {
  daemon.kill('SIGKILL');
  await once(daemon, 'exit');
  await slack.close();
}

const machine = read(paths().find((file) => file.endsWith('/identity')))
  .split(' ')
  .slice(0, 2)
  .join(' ');
const general = (text: string) =>
  text
    .replaceAll(root, '<office>')
    .replaceAll(released, '<package>')
    .replaceAll(process.execPath, '<node>')
    .replaceAll(machine, '<machine>')
    // The pid file of a run that is over has a line break in place of its first character.
    .replaceAll(machine.slice(1), '<rest of machine>');
const files = paths()
  // The reserve is a megabyte of padding.
  .filter((file) => !/^repos(\/|$)|\.run\/reserve/.test(file))
  .map((file) => [file, fs.statSync(path.join(root, file)).isDirectory() ? null : general(read(file))]);
const fixture = { killedAt: new Date(), ids, slackMessages: slack.messages, files: Object.fromEntries(files) };
fs.writeFileSync(path.join(import.meta.dirname, 'office.json'), `${JSON.stringify(fixture, null, 2)}\n`);
fs.rmSync(root, { recursive: true });
