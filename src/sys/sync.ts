import fs from 'node:fs';

export function sync(fd: number): Promise<void> {
  return new Promise((resolve, reject) => fs.fsync(fd, (error) => (error ? reject(error) : resolve())));
}

/** Makes earlier renames in a directory durable. */
export async function syncDirectory(directory: string): Promise<void> {
  const fd = fs.openSync(directory, 'r');
  await sync(fd).finally(() => fs.closeSync(fd));
}
