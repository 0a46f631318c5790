// `npm start`: real daemons take a request to main, in a scratch repository and an office whose roles are shell scripts.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'intray-demo-'));
const [office, repository] = [path.join(scratch, 'office'), path.join(scratch, 'shop')];
const commandLine = (args: string[]): string[] => ['dist/bin/intray', '--office', office, ...args];
// Your own git settings stay out of it: they may sign commits, or run hooks.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(GIT|INTRAY)_/.test(name))),
  HOME: scratch,
  XDG_CONFIG_HOME: scratch,
  GIT_CONFIG_NOSYSTEM: '1',
};
const daemons: ChildProcess[] = [];
const stopping = new AbortController();

/** Gives what it printed, unless that goes straight to the terminal. */
async function run(program: string, args: string[], output: 'pipe' | 'inherit'): Promise<string> {
  const child = spawn(program, args, { env, stdio: ['ignore', output, 2], signal: stopping.signal });
  const [printed, [code]] = await Promise.all([child.stdout ? text(child.stdout) : '', once(child, 'close')]);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} did not succeed. ${printed}`);
  return printed.trimEnd();
}

const intray = (...args: string[]): Promise<string> => run(process.execPath, commandLine(args), 'pipe');
const git = (...args: string[]): Promise<string> => run('git', ['-C', repository, ...args], 'pipe');

async function show(...args: string[]): Promise<void> {
  console.log(`\n$ intray ${args.join(' ')}`);
  await run(process.execPath, commandLine(args), 'inherit');
}

function up(...roles: string[]): void {
  daemons.push(spawn(process.execPath, commandLine(['up', ...roles]), { env, stdio: ['ignore', 'inherit', 1] }));
}

async function stopDaemons(): Promise<void> {
  await Promise.all(daemons.splice(0).map((daemon) => daemon.kill('SIGINT') && once(daemon, 'exit')));
}

async function demonstrate(): Promise<void> {
  fs.cpSync('scripts/demo/office', office, { recursive: true });
  fs.cpSync('scripts/demo/repository', repository, { recursive: true });
  await git('init', '--quiet', '--initial-branch=main');
  await git('add', '.');
  await git(
    '-c',
    'user.name=intray',
    '-c',
    'user.email=intray@localhost',
    'commit',
    '--quiet',
    '--message=Open the shop',
  );
  await intray('init');
  console.log('Two daemons start in a scratch office, and one request goes in. Each line below is a file moving.\n');
  const id = await intray('add', 'orchestrator', 'Add discounts');
  up('orchestrator', 'pm');
  up('coder', 'writer');
  await intray('wait', id);
  await stopDaemons();

  const [, tree] = (await intray('show', id)).split('\n\n');
  console.log(`\n${tree}`);
  await show('changes');
  await show('diff', id);
  await show('merge', id);
  console.log(`\n$ git log --graph --oneline main\n${await git('log', '--graph', '--oneline', 'main')}

The scratch office and repository are now deleted. Next:

  npm install -g .                         # puts intray and kick on your PATH
  intray init ~/my-office --agent claude   # or opencode or codex; leave --agent out to use shell commands
  cd ~/my-office && intray up`);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
try {
  await demonstrate();
} catch (error) {
  if (!stopping.signal.aborted) console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  await stopDaemons();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
