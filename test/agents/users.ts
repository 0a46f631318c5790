// Has an office's commands and daemons run as root or as an ordinary user, whichever of them runs the tests.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { TestContext } from 'vitest';
import { intrayBin, projectRoot, start } from '../support/office.js';
import { type AgentOffice, programs } from './harness.js';

export const USERS = ['root', 'an ordinary user'] as const;
export type User = (typeof USERS)[number];

const AS_NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
const nodePrefix = path.resolve(process.execPath, '../..');

const complaintOf = (prefix: string[]): string | undefined => {
  const { status, stderr, error } = spawnSync(prefix[0], [...prefix.slice(1), 'true'], { encoding: 'utf8' });
  return status === 0 ? undefined : `${prefix[0]} does not work here: ${error?.message ?? stderr.trim()}`;
};

/** What goes before a command. The root of a user namespace, which run.sh may make, has no `nobody` to become. */
function prefixFor(user: User): string[] {
  const isRoot = process.getuid() === 0;
  if (isRoot === (user === 'root')) return [];
  if (!isRoot) return ['unshare', '--map-root-user'];
  return complaintOf(AS_NOBODY) ? ['unshare', '--map-user=1000', '--map-group=1000'] : AS_NOBODY;
}

/** Call it once the scene's files are written. It gives a shell of that user's, or skips the test and says why. */
export function become(user: User, { office, root }: AgentOffice, { skip }: Pick<TestContext, 'skip'>) {
  let prefix = prefixFor(user);
  const complaint = prefix.length > 0 && complaintOf(prefix);
  if (complaint) {
    console.warn(`Not tested as ${user}, since ${complaint}`);
    skip(complaint);
  }
  const isNobody = prefix === AS_NOBODY;
  // Node and this project may lie in root's home, so nobody is given a view of them that only its own processes have.
  const views = { [projectRoot]: path.join(root, 'project'), [nodePrefix]: path.join(root, 'node') };
  const needed = Object.entries(views).filter(([folder]) => isNobody && complaintOf([...prefix, 'env', '-C', folder]));
  const seen = (file: string): string => {
    const [folder, view] = needed.find(([top]) => file.startsWith(`${top}/`)) ?? ['', ''];
    return view + file.slice(folder.length);
  };
  for (const [folder, view] of needed) {
    fs.mkdirSync(view);
    prefix = [
      'unshare',
      '-m',
      'sh',
      '-ec',
      'mount --bind -r "$1" "$2"; shift 2; exec "$@"',
      'sh',
      folder,
      view,
      ...prefix,
    ];
  }
  const npm = fs.realpathSync(path.join(nodePrefix, 'bin/npm'));
  for (const [name, file] of Object.entries({ ...programs, node: process.execPath, npm })) {
    fs.rmSync(path.join(root, 'bin', name), { force: true });
    fs.symlinkSync(seen(file), path.join(root, 'bin', name));
  }
  if (isNobody) execFileSync('chown', ['-hR', '65534:65534', root, office.root]);
  office.start = (args) =>
    start([...prefix, seen(process.execPath), seen(intrayBin), ...args], { cwd: office.root, env: office.env });
  return (cwd: string, script: string): string => {
    const [program, ...args] = [...prefix, 'sh', '-ec', script];
    return execFileSync(program, args, { cwd, env: office.env, encoding: 'utf8' }).trim();
  };
}
