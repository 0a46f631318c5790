// Each conversation has a folder of its own in the role's store, so that no run can read or rewrite another's.
// Its id is known only once it has begun, and then becomes a link to the folder.

import fs from 'node:fs';
import path from 'node:path';
import { DAY } from '../../sys/clock.js';
import { randomToken } from '../../sys/random.js';
import { list, stat } from '../../sys/read.js';
import { copyTree, link, removeScratch, setTimes } from '../../sys/scratch.js';
import { makeDirectory } from '../../sys/write.js';
import type { Needs } from './needs.js';

const KEPT_UNUSED_MS = 90 * DAY;
const sweptAt = new Map<string, number>();

export type Conversation = {
  folder: string;
  name(session: string): void;
  /** Deletes one that never began. */
  close(): void;
};

/** A new one, or that of `session`. Undefined if that is gone. */
export function openConversation(store: string, session: string | undefined, needs: Needs): Conversation | undefined {
  const all = path.join(store, 'conversations');
  const kept = session && stat(path.join(all, session)) && fs.realpathSync(path.join(all, session));
  const earlier = session && !kept ? needs.conversations.earlier?.(session) : undefined;
  if (session && !kept && !earlier?.file) return undefined;

  const folder = kept || path.join(all, `_${randomToken()}`);
  makeDirectory(folder);
  // No secret is masked in them.
  fs.chmodSync(all, 0o700);
  setTimes(folder, new Date());
  sweep(all);
  let isNamed = Boolean(kept);
  const name = (id: string): void => {
    isNamed = true;
    // The id is the run's own word, so it replaces no other conversation's.
    if (/^[a-z\d][\w-]{0,200}$/i.test(id) && !stat(path.join(all, id))) link(path.basename(folder), path.join(all, id));
  };
  if (session && earlier?.file) {
    copyTree(fs.realpathSync(earlier.file), path.join(folder, path.relative(earlier.folder, earlier.file)));
    name(session);
  }
  return { folder, name, close: () => void (isNamed || removeScratch(folder)) };
}

function sweep(all: string): void {
  const now = Date.now();
  if (now - (sweptAt.get(all) ?? 0) < DAY) return;
  sweptAt.set(all, now);
  const isOld = (file: string): boolean => now - (stat(file)?.mtimeMs ?? 0) > KEPT_UNUSED_MS;
  for (const file of list(all).map((name) => path.join(all, name))) if (isOld(file)) removeScratch(file);
}
