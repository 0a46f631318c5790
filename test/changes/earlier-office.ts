// An office as version 0.1.0 leaves it, made with plain git: its worktrees, its branches and its tasks' keys.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sh } from '../runners/scene.js';
import { command, Scene } from './scene.js';

type EarlierTask = {
  /** What its runs did in the worktree, and what its next run is to do. */
  did?: string;
  next?: string;
  state?: 'inbox' | 'waiting' | 'done' | 'archive';
  /** The worktree was kept, and not removed. */
  isKept?: boolean;
  role?: string;
  branch?: string;
  keys?: object;
};

const LOOK = 'git status -s; git log --format=%s';

export class EarlierOffice extends Scene {
  private count = 0;

  constructor(settings: object = {}) {
    const dev = command('eval "$(sed -n "s/^[$] //p" | head -1)"', { attempts: 1 });
    super(settings, { dev, pm: command('ls', { delegates_to: ['dev'] }) });
  }

  newId() {
    return `2024-06-03-1000${String(++this.count).padStart(2, '0')}-earlier0`;
  }

  worktreeOf(branch: string) {
    const digest = createHash('sha256').update(branch).digest('hex').slice(0, 4);
    return this.office.path('work/_worktrees/app', `${branch.replace('intray/', '').replaceAll('/', '-')}-${digest}`);
  }

  /** Gives the id. */
  earlier(title: string, task: EarlierTask, id = this.newId()) {
    const { did, next = LOOK, state = 'done', isKept, role = 'dev', branch = `intray/${id}` } = task;
    const worktree = this.worktreeOf(branch);
    if (did) {
      this.sh(`git rev-parse -q --verify ${branch} || git branch ${branch}; git worktree add -q ${worktree} ${branch}`);
      sh(worktree, did);
      if (!isKept) this.sh(`git worktree remove ${worktree}`);
    }
    const isOver = state === 'done' || state === 'archive';
    const keys = {
      ...{ id, assignee: role, status: isOver ? 'done' : state, title, repo: 'app', take: 'r72iji0io2' },
      ...(did && { worktree, branch }),
      ...(isOver && { outcome: 'succeeded', attempts: 1, finished_at: '2024-06-03T11:00:00Z' }),
      ...(state === 'waiting' && role === 'dev' && { asked: 'Which?', waiting_for: 'an answer to: Which?' }),
      ...task.keys,
    };
    const lines = Object.entries(keys).flatMap(([key, value]) => (value ? `${key}: ${JSON.stringify(value)}\n` : []));
    const folder = state === 'archive' ? 'archive/2024-06-03' : state;
    const file = `_shared/tasks/${folder}/${id}__${role}__${title.toLowerCase()}.md`;
    this.office.write(file, `---\n${lines.join('')}---\n\n## Request\n\n$ ${next}\n\n## Report\n`);
    fs.utimesSync(this.office.path(file), new Date(), new Date(Date.now() - 60_000));
    return id;
  }

  /** A manager's request, with the subtasks that `make` gives. */
  team(state: EarlierTask['state'], make: (keys: object) => string[]) {
    const id = this.newId();
    const subtasks = make({ parent: id, root: id, from: 'pm', above: ['pm'] });
    return this.earlier('Team', { role: 'pm', state, keys: { subtasks, rounds: 1, delegations: 1 } }, id);
  }

  worktrees() {
    return this.sh('git worktree list').split('\n').length - 1;
  }

  /** The text of each file that is set aside, by its name. */
  setAside() {
    const folder = this.office.path('work/_set-aside');
    const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile() && entry.name !== '.intray-worktree.json');
    return Object.fromEntries(
      files.map((one) => [one.name, fs.readFileSync(path.join(one.parentPath, one.name), 'utf8')]),
    );
  }
}
