// What a confined program sees: the system read-only, and what the mounts say. The deepest mount of a path counts.

import path from 'node:path';
import { exists } from '../read.js';
import type { Environment } from '../secrets/variables.js';
import { makeDirectory } from '../write.js';

/**
 * `hidden` is an empty folder that takes no writes, or an empty file. `fresh` is an empty folder that does, and is thrown
 * away. With `source`, that file or folder of the machine appears at `path`.
 */
export type Mount = { path: string; access: 'read' | 'write' | 'hidden' | 'fresh'; source?: string };

export type Sandbox = {
  /** Of two for one path, the later counts. */
  mounts: Mount[];
  /** Symbolic links to make in its fresh folders. */
  links?: { path: string; target: string }[];
  /** The path of its fresh home. */
  home: string;
  /** A folder of the machine for what outlasts a run, such as conversations. Only parts of it are mounted. */
  store: string;
  /** Set inside it or, if undefined, withheld. */
  env: Environment;
};

export const readable = (...paths: (string | undefined)[]): Mount[] =>
  paths.flatMap((file) => (file ? { path: file, access: 'read' } : []));
export const writable = (...paths: (string | undefined)[]): Mount[] =>
  paths.flatMap((file) => (file ? { path: file, access: 'write' } : []));

/** Undefined stays undefined: an unconfined program sees everything already. */
export function withMounts(sandbox: Sandbox | undefined, mounts: Mount[], env: Environment = {}): Sandbox | undefined {
  return sandbox && { ...sandbox, mounts: [...sandbox.mounts, ...mounts], env: { ...sandbox.env, ...env } };
}

/** A folder of the fresh home that is the same in every run with this store. */
export function lasting({ home, store }: Pick<Sandbox, 'home' | 'store'>, inHome: string): Mount {
  const source = path.join(store, inHome);
  if (!exists(source)) makeDirectory(source);
  return { path: path.join(home, inHome), access: 'write', source };
}

export function isWithin(folder: string, file: string): boolean {
  return folder === '/' || file === folder || file.startsWith(`${folder}/`);
}
