// A real office in a temporary folder, driven through the built command as a user would.
import { type ChildProcess, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { load } from 'js-yaml';
import { expect, onTestFinished } from 'vitest';

export const projectRoot = path.resolve(import.meta.dirname, '../..');
export const intrayBin = path.join(projectRoot, 'dist/bin/intray');

export type Ended = { code: number | null; signal: string | null; stdout: string; stderr: string };
export type Started = { child: ChildProcess; pid: number; ended: Promise<Ended>; output: () => string };
export type StartOptions = { env?: Record<string, string>; cwd?: string; input?: string };

/** Deleted when the test ends. */
export function temporaryDirectory() {
  const directory = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'intray-test-')));
  onTestFinished(() => fs.rmSync(directory, { recursive: true, force: true, maxRetries: 20 }));
  return directory;
}

/** Starts a program with a bare environment. It is killed when the test ends. */
export function start(argv: string[], { env, cwd, input = '' }: StartOptions = {}): Started {
  const PATH = `${path.dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
  const child = spawn(argv[0], argv.slice(1), { cwd, env: { PATH, TZ: 'UTC', ...env } });
  let [stdout, stderr] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text) => {
    stdout += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr += text;
  });
  child.stdin.on('error', () => {}).end(input);
  const ended = new Promise<Ended>((resolve, reject) => {
    child.once('error', reject).once('close', (code, signal) => resolve({ code, signal, stdout, stderr }));
  });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    if (child.exitCode === null && child.signalCode === null)
      await new Promise((resolve) => child.once('exit', resolve));
  });
  return { child, pid: child.pid as number, ended, output: () => stdout + stderr };
}

/** Waits until `probe` gives something truthy, and returns it. */
export async function until<T>(probe: () => T | Promise<T>, timeout = 60_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeout;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for: ${probe}`);
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
}

export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Read by an ordinary YAML parser, as another program would. */
export function frontmatterOf(text: string) {
  return load(/^---\r?\n([\s\S]*?)^---/m.exec(text)?.[1] ?? '') ?? {};
}

/** A shell script for a command role, or settings with an optional `script`. */
export type RoleSpec = string | Record<string, unknown>;

export class TestOffice {
  readonly root = temporaryDirectory();
  /** Given to every process that the test starts. */
  env: Record<string, string> = {};

  /** Unless `confinesAgents`, an agent's role says `sandbox: off`, so that the test needs no bubblewrap. */
  constructor(
    roles: Record<string, RoleSpec>,
    company = '',
    private readonly confinesAgents = false,
  ) {
    for (const state of ['inbox', 'doing', 'waiting', 'done', 'archive'])
      fs.mkdirSync(this.dir(state), { recursive: true });
    if (company) this.write('_shared/COMPANY.md', `---\n${company}\n---\n`);
    for (const [name, spec] of Object.entries(roles)) this.role(name, spec);
  }

  /** Scripts run in the office's root, and may call `gate NAME` to wait until the test calls `open(NAME)`. $DAEMON is their daemon's pid. */
  role(name: string, spec: RoleSpec) {
    const { script, ...settings } = typeof spec === 'string' ? { script: spec } : spec;
    if (script !== undefined) {
      const daemon = `DAEMON=\${INTRAY_MARK%%-*}`;
      const gate = 'gate() { until [ -e "$INTRAY_OFFICE/gate-$1" ]; do sleep 0.02; done; }';
      this.write(`roles/${name}/run.sh`, `${gate}\n${daemon}\n${script}\n`);
    }
    const isAgent = ['claude', 'codex', 'opencode'].includes(settings.runner as string);
    const all = {
      ...(script !== undefined && {
        runner: 'command',
        command: `. roles/${name}/run.sh`,
        workdir: '.',
        backoff: '20ms',
      }),
      ...(isAgent && !this.confinesAgents && { sandbox: 'off' }),
      ...settings,
    };
    const lines = Object.entries(all).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
    this.write(`roles/${name}/AGENTS.md`, `---\n${lines.join('')}---\n`);
  }

  open(gate: string) {
    this.write(`gate-${gate}`, '');
  }

  path(...parts: string[]) {
    return path.join(this.root, ...parts);
  }

  dir(state: string) {
    return this.path('_shared/tasks', state);
  }

  write(file: string, content: string | Uint8Array) {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), content);
  }

  /** Empty if there is no such file. */
  read(file: string) {
    return fs.existsSync(this.path(file)) ? fs.readFileSync(this.path(file), 'utf8') : '';
  }

  lines(file: string) {
    return this.read(file).split('\n').filter(Boolean);
  }

  /** Writes a file in place, as an editor or `cp` does. */
  drop(name: string, content: string | Uint8Array, state = 'inbox') {
    fs.writeFileSync(path.join(this.dir(state), name), content);
  }

  /** Task files in a state, relative to its folder. */
  files(state: string) {
    const names = fs.readdirSync(this.dir(state), { recursive: state === 'archive', encoding: 'utf8' });
    return names.filter((name) => name.endsWith('.md')).sort();
  }

  /** The text of the file in `state` whose name contains `part`. Undefined if there is none just now. */
  text(state: string, part = '') {
    const file = this.files(state).find((name) => name.includes(part));
    try {
      return file && fs.readFileSync(path.join(this.dir(state), file), 'utf8');
    } catch {
      return undefined;
    }
  }

  /** Waits for the task to be in `state`, and gives its text. */
  reaches(state: string, part = '') {
    return until(() => this.text(state, part));
  }

  start(args: string[], options: StartOptions = {}) {
    return start([process.execPath, intrayBin, ...args], {
      cwd: this.root,
      ...options,
      env: { ...this.env, ...options.env },
    });
  }

  /** Runs a command to its end, however it ends. */
  try(...args: string[]) {
    return this.start(args).ended;
  }

  /** Runs a command that must succeed, and gives its stdout. */
  async run(...args: string[]) {
    const { code, stdout, stderr } = await this.try(...args);
    expect(code, `intray ${args.join(' ')}\n${stderr}`).toBe(0);
    return stdout;
  }

  async json(...args: string[]) {
    return JSON.parse(await this.run(...args, '--json'));
  }

  /** Gives the id. */
  async add(role: string, title: string, ...options: string[]) {
    return (await this.run('add', role, title, ...options)).trim();
  }

  /** Starts a daemon, and waits until it is up. */
  async up(...args: string[]) {
    const daemon = this.start(['up', ...args]);
    await until(() => /Up in|No role has a runner/.test(daemon.output()) || daemon.child.exitCode !== null);
    expect(daemon.child.exitCode, daemon.output()).toBeNull();
    return daemon;
  }

  drain(...roles: string[]) {
    return this.run('up', '--drain', ...roles);
  }
}
