// Works out the mounts on the machine's real paths. A link may lie in a folder that is hidden, and must then be made again.

import fs from 'node:fs';
import path from 'node:path';
import { GONE, NOT_ALLOWED, tolerating } from '../errors.js';
import { exists, stat } from '../read.js';
import type { Mount, Sandbox } from './sandbox.js';
import { isWithin } from './sandbox.js';

export type Link = { path: string; target: string };

/** `mounts` has parents before what is in them. */
export type Resolved = { mounts: Mount[]; links: Link[] };

const MOST_LINKS = 40;

/** The real path, as far as it exists, and the links on the way there. */
export function follow(file: string): { real: string; links: Link[] } {
  const [steps, links]: [string[], Link[]] = [file.split('/'), []];
  let real = '/';
  for (let step = steps.shift(); step !== undefined; step = steps.shift()) {
    const next = path.join(real, step);
    const stats = tolerating([...GONE, ...NOT_ALLOWED], () => fs.lstatSync(next, { throwIfNoEntry: false }));
    if (!stats?.isSymbolicLink() || links.length >= MOST_LINKS) real = next;
    else {
      const target = fs.readlinkSync(next);
      links.push({ path: next, target });
      steps.unshift(...target.split('/'));
      if (path.isAbsolute(target)) real = '/';
    }
  }
  return { real, links };
}

/** The mount that decides what is seen at a real path. Undefined for the system's own files. */
export function mountOver(mounts: Mount[], file: string): Mount | undefined {
  return mounts.findLast((mount) => isWithin(mount.path, file));
}

export const isEmptied = (mount: Mount | undefined): boolean => mount?.access === 'hidden' || mount?.access === 'fresh';

export function resolveMounts({ mounts: given }: Pick<Sandbox, 'mounts'>): Resolved {
  // One with a source is for a place inside the sandbox, whatever the machine has there.
  const followed = given.map((mount) => ({
    mount,
    ...(mount.source ? { real: mount.path, links: [] } : follow(mount.path)),
  }));
  const writablePaths = followed.flatMap(({ mount, real }) => (mount.access === 'write' && !mount.source ? real : []));
  const byPath = new Map<string, Mount>();
  const links = new Map<string, Link>();
  for (const { mount, real, links: onTheWay } of followed) {
    // A run may have made that link, to have the next one given what it leads to.
    const isPlanted =
      !isEmptied(mount) && onTheWay.some((link) => writablePaths.some((folder) => isWithin(folder, link.path)));
    const isThere = mount.access === 'fresh' || tolerating(NOT_ALLOWED, () => stat(mount.source ?? real));
    if (isPlanted || !isThere || real === '/') continue;
    byPath.set(real, { ...mount, path: real });
    if (mount.access !== 'hidden') for (const link of onTheWay) links.set(link.path, link);
  }

  const mounts: Mount[] = [];
  for (const mount of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const over = mountOver(mounts, mount.path);
    const isCovered = isEmptied(over) || over?.source !== undefined;
    // Nothing can be mounted on what a read-only folder lacks.
    const hasPlace =
      isEmptied(over) ||
      over?.access === 'write' ||
      exists(over?.source ? path.join(over.source, path.relative(over.path, mount.path)) : mount.path);
    const isNeedless = mount.access === 'read' && !mount.source && !isCovered && over?.access !== 'write';
    if (hasPlace && !isNeedless) mounts.push(mount);
  }
  const isLost = (link: Link): boolean =>
    isEmptied(mountOver(mounts, link.path)) && !mounts.some((mount) => isWithin(link.path, mount.path));
  return { mounts, links: [...links.values()].filter(isLost) };
}
