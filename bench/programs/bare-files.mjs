// The durable file steps of the protocol, with nothing around them.
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

const fsync = promisify(fs.fsync);
const syncsByFolder = new Map();

export async function writeSynced(file, text) {
  const descriptor = fs.openSync(file, 'w');
  fs.writeSync(descriptor, text);
  await fsync(descriptor);
  fs.closeSync(descriptor);
}

/** Callers who arrive during one sync of the folder share the next. */
export function moveSynced(source, target) {
  fs.renameSync(source, target);
  const folder = path.dirname(target);
  const syncs = syncsByFolder.get(folder) ?? { descriptor: fs.openSync(folder), running: Promise.resolve() };
  syncsByFolder.set(folder, syncs);
  syncs.next ??= syncs.running.then(() => {
    [syncs.running, syncs.next] = [fsync(syncs.descriptor), undefined];
    return syncs.running;
  });
  return syncs.next;
}
