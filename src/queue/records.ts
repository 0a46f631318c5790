// Small durable files under .state/, written through the desk so that the fence covers them too.
import path from 'node:path';
import * as v from 'valibot';
import { NOT_ALLOWED, tolerating } from '../sys/errors.js';
import { list, readJson, stat } from '../sys/read.js';
import { makeDurableDirectory, move, syncDirectory } from '../sys/write.js';
import { DeskLost } from './desk.js';
import type { Queue } from './queue.js';

/** Creates or replaces `file`, whole and durably. */
export async function writeRecord(queue: Queue, file: string, content: string, mode?: number): Promise<void> {
  const draft = await (await queue.desk()).draft(content, mode);
  await makeDurableDirectory(path.dirname(file));
  if (!move(draft, file)) throw new DeskLost();
  await syncDirectory(path.dirname(file));
}

export type Stored<T> = T & { file: string };

const anyRecord = v.custom<object>((value) => typeof value === 'object' && value !== null && !Array.isArray(value));

/** Undefined if it is missing, damaged, or not of this shape: such a file hurts only itself. */
export function readRecord<T>(file: string, shape: v.GenericSchema<T>): T | undefined {
  // Reading a named pipe would never end.
  const record = tolerating(NOT_ALLOWED, () => (stat(file)?.isFile() ? readJson(file) : undefined));
  return v.is(shape, record) ? record : undefined;
}

/** The JSON records of a directory, in the order of their names. `shape` need only have the keys that must be there. */
export function readRecords<T>(
  directory: string,
  prefix: string = '',
  shape: v.GenericSchema<object> = anyRecord,
): Stored<T>[] {
  // Most of these directories seldom exist, and a failed listing costs ten times a stat.
  return (stat(directory) ? list(directory) : [])
    .filter((name) => name.startsWith(prefix) && name.endsWith('.json') && !name.startsWith('.'))
    .sort()
    .flatMap((name) => {
      const file = path.join(directory, name);
      const record = readRecord(file, shape);
      return record ? [{ ...(record as T), file }] : [];
    });
}
