import { execFileSync } from 'node:child_process';

export function git(cwd: string, ...args: string[]) {
  const settings = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'safe.directory=*'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...settings, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

export function commitAll(cwd: string) {
  git(cwd, 'init', '-q');
  git(cwd, 'add', '-A');
  git(cwd, 'commit', '-qm', 'Save', '--allow-empty');
}
