// Facts about the filesystem under a directory.
import fs from 'node:fs';
import { readText } from './read.js';

type Space = { free: number; total: number; freeFiles: number };

/** What an ordinary user may still write. */
export function spaceAt(directory: string): Space {
  const { bavail, blocks, bsize, ffree, files } = fs.statfsSync(directory);
  // A filesystem with no fixed limit, on bytes or on files, reports a total of none.
  return {
    free: blocks > 0 ? bavail * bsize : Infinity,
    total: blocks > 0 ? blocks * bsize : Infinity,
    freeFiles: files > 0 ? ffree : Infinity,
  };
}

export type Mount = { point: string; type: string };

const NETWORK =
  /^(nfs4?|cifs|smb3|smbfs|afpfs|afs|webdav|9p|virtiofs|vboxsf|ceph|lustre|gpfs|gfs2|ocfs2|fuse\.(sshfs|glusterfs|ceph(-fuse)?|juicefs|rclone|s3fs|gcsfuse))$/;

/** Others can change such a filesystem without this kernel sending an event. */
export const isNetworkMount = (mount: Mount | undefined): boolean => NETWORK.test(mount?.type ?? '');

/** What is on it is gone after a restart. */
export const isMemoryMount = (mount: Mount | undefined): boolean => /^(tmpfs|ramfs)$/.test(mount?.type ?? '');

/** The mount that holds a real path. */
export function mountOf(directory: string, mounts: Mount[] = parseMounts(mountTable())): Mount | undefined {
  const holding = mounts.filter(({ point }) => `${directory}/`.startsWith(point === '/' ? point : `${point}/`));
  // The sort is stable, so of two mounts on one point the later wins, as it does in the kernel.
  return holding.sort((a, b) => a.point.length - b.point.length).at(-1);
}

/** Reads Linux's /proc/self/mounts, or what macOS's `mount` prints. */
export function parseMounts(table: string): Mount[] {
  return table.split('\n').flatMap((line) => {
    const [, point, type] = /^.+? on (\/.*) \((\w+)[^(]*\)$/.exec(line) ?? /^\S+ (\S+) (\S+) /.exec(line) ?? [];
    const unescaped = point?.replaceAll(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
    return unescaped && type ? { point: unescaped, type } : [];
  });
}

function mountTable(): string {
  if (process.platform === 'darwin')
    return process.getBuiltinModule('node:child_process').execFileSync('/sbin/mount', { encoding: 'utf8' });
  return readText('/proc/self/mounts') ?? '';
}
