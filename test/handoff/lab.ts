// Three real git repositories side by side, library → analysis → paper, and an office that lists them.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import { frontmatterOf, type RoleSpec, TestOffice, temporaryDirectory, until } from '../support/office.js';

export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export function git(directory: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, ...GIT_ENV };
  return execFileSync('git', ['-C', directory, ...args], { env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function put(directory: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), content);
  }
}

/** Every file's bytes and time, those of .git included. */
export function everythingIn(directory: string) {
  const files = fs.readdirSync(directory, { recursive: true, encoding: 'utf8' }).sort();
  return files.map((file) => {
    const stats = fs.lstatSync(path.join(directory, file));
    // Git refreshes the time of an object that a borrower would otherwise write again.
    const time = file.includes('.git/objects') ? 0 : stats.mtimeMs;
    return [file, time, stats.isFile() && fs.readFileSync(path.join(directory, file), 'hex')];
  });
}

const RERUN = 'sh run.sh; cd "$INTRAY_OFFICE"; cat > task.txt; echo Reran it';

export class Lab extends TestOffice {
  readonly home = temporaryDirectory();
  readonly library = path.join(this.home, 'library');
  readonly analysis = path.join(this.home, 'analysis');
  readonly paper = path.join(this.home, 'paper');

  constructor(changes: Record<string, object> = {}, analyst: RoleSpec = RERUN) {
    // Its tasks run in a checkout of the office's.
    super({
      analyst: {
        command: '. "$INTRAY_OFFICE/roles/analyst/run.sh"',
        ...(typeof analyst === 'string' ? { script: analyst } : analyst),
      },
    });
    this.env = { ...GIT_ENV };
    this.commit(this.library, { 'mean.sh': 'echo 4.1\n' });
    this.commit(this.analysis, {
      '.gitignore': 'out/\n',
      'run.sh': 'mkdir -p out; [ -e out/mean.txt ] || sh ../library/mean.sh > out/mean.txt\n',
    });
    put(this.analysis, { 'out/mean.txt': '4.1\n' });
    this.commit(this.paper, { 'table.txt': '4.1\n' });
    this.configure(changes);
  }

  configure(changes: Record<string, object>, office: TestOffice = this) {
    const repos = {
      library: { path: this.library },
      analysis: {
        path: this.analysis,
        depends_on: ['library'],
        role: 'analyst',
        plan_dir: 'plans',
        apply: ['sh run.sh'],
        verify: ['test -s run.sh'],
        results: ['out/'],
      },
      paper: { path: this.paper, depends_on: ['analysis'], apply: ['cp ../analysis/out/mean.txt table.txt'] },
    };
    for (const [name, change] of Object.entries(changes)) repos[name] = { ...repos[name], ...change };
    office.write('repos.yaml', dump({ repos }, { skipInvalid: true, lineWidth: -1 }));
  }

  commit(repo: string, files: Record<string, string>) {
    put(repo, files);
    if (!fs.existsSync(path.join(repo, '.git'))) git(repo, 'init', '-q', '-b', 'main');
    git(repo, 'add', '-A');
    git(repo, 'commit', '-q', '--allow-empty', '-m', 'Change');
    return git(repo, 'rev-parse', 'HEAD');
  }

  /** Gives the address. */
  async send(from: string, title: string, ...options: string[]) {
    return (await this.run('handoff', 'send', title, '--from', from, ...options)).trim();
  }

  mechanical(from: string, title: string, ...options: string[]) {
    return this.send(from, title, '--class', 'mechanical', ...options);
  }

  /** Writes a request by hand, as a finished copy would leave it. */
  handwrite(address: string, keys: string, body = 'Please look.') {
    const file = this.fileOf(address, 'queue');
    this.write(file, `---\n${keys}\n---\n${body}\n`);
    fs.utimesSync(this.path(file), new Date(), new Date(Date.now() - 5000));
    return address;
  }

  fileOf(address: string, folder: 'queue' | 'receipts') {
    return `state/cross-repo-handoffs/${address.replace('/', `/${folder}/`)}.md`;
  }

  receipt(address: string) {
    return frontmatterOf(this.read(this.fileOf(address, 'receipts')));
  }

  becomes(address: string, disposition: string) {
    return until(() => this.receipt(address).disposition === disposition);
  }

  async drained(address: string) {
    await this.run('handoff', 'drain', address.split('/')[0]);
    return this.receipt(address);
  }

  async attention() {
    return (await this.json('status')).attention;
  }
}
