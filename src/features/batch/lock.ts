// A lock is a directory that holds one directory, its holder's, under a name never used twice. Renaming onto it
// succeeds only while it is empty, and breaking it deletes that one name, so two who break it cannot both win.
import path from 'node:path';
import { SECOND } from '../../sys/clock.js';
import { NO_ROOM, tolerating } from '../../sys/errors.js';
import { formatIdentity, identityOf, livenessOf, parseIdentity } from '../../sys/processes/identity.js';
import { randomToken } from '../../sys/random.js';
import { GONE, list, readText, stat } from '../../sys/read.js';
import { makeDirectory, move, removeIfEmpty, removeTree, writeVolatile } from '../../sys/write.js';

/** A holder on another host, or from before a reboot, is dead once its heartbeat is this old. */
export const STALE_MS: number = 30 * SECOND;
const HEARTBEAT_MS = 5 * SECOND;

export type Lock = {
  /** Goes when the lock is broken, so a file that is drafted here cannot land afterwards. */
  directory: string;
  release(): void;
};

export type Holder = { name: string; pid: number | undefined; isLocal: boolean };

/** Undefined while another lives and holds it. */
export function tryLock(lock: string, onLost: () => void = () => {}): Lock | undefined {
  for (const name of list(lock)) {
    if (livingHolder(lock, name)) return undefined;
    removeTree(path.join(lock, name));
  }
  const name = `${process.pid}-${randomToken()}`;
  const prepared = `${lock}.${name}`;
  const identity = formatIdentity(identityOf(process.pid));
  makeDirectory(path.join(prepared, name));
  writeVolatile(path.join(prepared, name, 'identity'), identity);
  if (!tolerating(['ENOTEMPTY', 'EEXIST'], () => move(prepared, lock))) {
    removeTree(prepared);
    return undefined;
  }
  const directory = path.join(lock, name);
  const heartbeat = setInterval(() => {
    if (!stat(directory)) onLost();
    tolerating([...GONE, ...NO_ROOM], () => writeVolatile(path.join(directory, 'heartbeat'), ''));
  }, HEARTBEAT_MS).unref();
  return {
    directory,
    release() {
      clearInterval(heartbeat);
      removeTree(directory);
      removeIfEmpty(lock);
    },
  };
}

export function holderOf(lock: string): Holder | undefined {
  return list(lock)
    .map((name) => livingHolder(lock, name))
    .find(Boolean);
}

function livingHolder(lock: string, name: string): Holder | undefined {
  const file = (part: string): string => path.join(lock, name, part);
  const identity = parseIdentity(readText(file('identity')));
  const liveness = livenessOf(identity);
  const lastBeat = (stat(file('heartbeat')) ?? stat(file('identity')))?.mtimeMs ?? 0;
  const lives = liveness === 'alive' || (liveness === 'unknown' && Date.now() - lastBeat < STALE_MS);
  return lives ? { name, pid: identity?.pid, isLocal: liveness === 'alive' } : undefined;
}
