import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const [name, email, date] = ['Test', 'test@example.com', '2024-01-01T00:00:00Z'];

/** Makes the two repositories of the office's repos.yaml. Their commits are the same every time, so none is stored. */
export function makeRepositories(office: string) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  for (const repository of ['library', 'analysis']) {
    const cwd = path.join(office, 'repos', repository);
    const git = (...args: string[]) => execFileSync('git', args, { cwd, env });
    fs.mkdirSync(cwd, { recursive: true });
    git('init', '--quiet', '--initial-branch=main');
    git('config', 'user.name', name);
    git('config', 'user.email', email);
    git('commit', '--quiet', '--allow-empty', '-m', 'Start');
  }
}
