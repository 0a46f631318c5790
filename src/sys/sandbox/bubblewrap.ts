// Starts a program inside bubblewrap. It has a process table of its own, so nothing that it starts outlives it.

import { MachineFault } from '../errors.js';
import { findProgram } from '../processes/find-program.js';
import { stat } from '../read.js';
import type { Environment } from '../secrets/variables.js';
import { follow, resolveMounts } from './resolve.js';
import type { Mount, Sandbox } from './sandbox.js';

const ISOLATION = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', '--die-with-parent', '--new-session'],
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '--ro-bind', '/proc/sys', '/proc/sys'],
];

/** The daemon's own PATH finds it. A run's may lead through folders that a run can write. */
export function findBubblewrap(): string | undefined {
  return findProgram('bwrap', process.env.PATH);
}

export type Confinable = { argv: readonly string[]; cwd: string; env: Environment };

/** The same program in `sandbox`, or as it is without one. */
export function confine<Given extends Confinable>(program: Given, sandbox: Sandbox | undefined): Given {
  if (!sandbox) return program;
  const bubblewrap = findBubblewrap();
  if (!bubblewrap) throw new MachineFault('There is no sandbox, since bubblewrap is not installed. See: intray doctor');
  const { mounts, links } = resolveMounts(sandbox);
  const isFolder = ({ path: file }: Mount): boolean => stat(file)?.isDirectory() ?? false;
  const optionsOf = (mount: Mount): string[] => {
    const { path: place, access, source = place } = mount;
    if (access === 'read' || access === 'write') return [access === 'read' ? '--ro-bind' : '--bind', source, place];
    return access === 'fresh' || isFolder(mount) ? ['--tmpfs', place] : ['--ro-bind', '/dev/null', place];
  };
  const options = [
    ...mounts.flatMap(optionsOf),
    ...[...links, ...(sandbox.links ?? [])].flatMap((link) => ['--symlink', link.target, link.path]),
    // Last, since the places of what lies in them had to be made first. A write there must fail, not seem to work.
    ...mounts.flatMap((mount) => (mount.access === 'hidden' && isFolder(mount) ? ['--remount-ro', mount.path] : [])),
    ...['--chdir', follow(program.cwd).real],
  ];
  // SIGTERM would kill bubblewrap, and with it the program, which could then not clean up. So only the program heeds it.
  // `env` would take a path with "=" in it for a variable, so a shell starts the program.
  const inside = ['/usr/bin/env', '--default-signal=TERM', '/bin/sh', '-c', 'exec "$@"', 'sh', ...program.argv];
  const argv = ['/usr/bin/env', '--ignore-signal=TERM', bubblewrap, ...ISOLATION, ...options, '--', ...inside];
  return { ...program, argv, env: { ...program.env, ...sandbox.env } };
}
