// Locks, by proper-lockfile. It records no owner, and two processes that take over a stale lock can both succeed.
// So each process first makes a folder of its own under the lock's name, which says who it is, and whoever gets the
// lock deletes the others' folders. Only a process whose folder is still there may write.
import path from 'node:path';
import type { LockOptions } from 'proper-lockfile';
import { SECOND } from '../../sys/clock.js';
import { hasCode } from '../../sys/errors.js';
import { formatIdentity, identityOf, livenessOf, parseIdentity } from '../../sys/processes/table.js';
import { randomToken } from '../../sys/random.js';
import { exists, list, readText } from '../../sys/read.js';
import { makeDirectory, removeIfEmpty, removeTree, writeVolatile } from '../../sys/write.js';

/** A holder on another host, or from before a reboot, is dead once its lock has not been refreshed for this long. */
export const STALE_MS: number = 30 * SECOND;

export type Lock = {
  /** Goes when another process takes the lock over, so a file that is drafted here cannot land afterwards. */
  directory: string;
  release(): Promise<void>;
};

export type LockHolder = { directory: string; pid: number; liveness: ReturnType<typeof livenessOf> };

/** Undefined while another process holds it. One on this machine does so for as long as it lives, even if suspended. */
export async function tryLock(name: string, onLost: () => void = () => {}): Promise<Lock | undefined> {
  // Loaded late: it installs signal handlers, which a program that only reads queue files must not get.
  const { lock } = await import('proper-lockfile');
  if (contendersFor(name).some(({ liveness }) => liveness === 'alive')) return undefined;
  const own = `${process.pid}-${randomToken()}`;
  const directory = path.join(name, own);
  let unlock: (() => Promise<void>) | undefined;
  const release = async (): Promise<void> => {
    await unlock?.().catch((error) => {
      if (!hasCode(error, 'ERELEASED')) throw error;
    });
    removeTree(directory);
    removeIfEmpty(name);
  };
  let isOurs = false;
  try {
    makeDirectory(directory);
    writeVolatile(path.join(directory, 'identity'), formatIdentity(identityOf(process.pid)));
    // A lock whose holder was killed on this machine need not go stale first.
    const others = contendersFor(name).filter((other) => other.directory !== directory);
    if (others.length > 0 && others.every(({ liveness }) => liveness === 'dead')) removeIfEmpty(lockPathOf(name));
    unlock = await lock(directory, { ...optionsFor(name), onCompromised: onLost });
    for (const folder of exists(directory) ? list(name) : []) if (folder !== own) removeTree(path.join(name, folder));
    isOurs = exists(directory);
  } catch (error) {
    // ENOENT: another process, in taking the lock, deleted what this one had made.
    if (!hasCode(error, 'ELOCKED', 'ENOENT')) throw error;
  } finally {
    if (!isOurs) await release();
  }
  return isOurs ? { directory, release } : undefined;
}

export async function holderOf(name: string): Promise<LockHolder | undefined> {
  const contenders = contendersFor(name);
  const local = contenders.find(({ liveness }) => liveness === 'alive');
  const remote = contenders.find(({ liveness }) => liveness === 'unknown');
  if (local || !remote) return local;
  const { check } = await import('proper-lockfile');
  return (await check(name, optionsFor(name))) ? remote : undefined;
}

/** The processes that have the lock, are asking for it, or died doing so. */
function contendersFor(name: string): LockHolder[] {
  return list(name).flatMap((folder) => {
    const directory = path.join(name, folder);
    const identity = parseIdentity(readText(path.join(directory, 'identity')));
    return identity ? { directory, pid: identity.pid, liveness: livenessOf(identity) } : [];
  });
}

function optionsFor(name: string): LockOptions {
  return { lockfilePath: lockPathOf(name), realpath: false, stale: STALE_MS, update: 5 * SECOND };
}

const lockPathOf = (name: string): string => `${name}.held`;
