import fs from 'node:fs';
import { messageOf, UsageError } from '../../sys/errors.js';
import { decodeText, MAX_TASK_BYTES } from '../../task/format/document.js';
import { taskTooLarge } from '../../task/task.js';
import type { Values } from './feature.js';

/** Fills `field` from the file that the option `option` names; `-` is standard input. */
export function withTextFromFile(values: Values, field: string, option: string): Values {
  const file = values[option] as string | undefined;
  if (file === undefined) return values;
  if (values[field] !== undefined) throw new UsageError(`Give the ${field} either as text or as a file, not both.`);
  try {
    return { ...values, [field]: decodeText(readBounded(file)).replace(/^\uFEFF/, '') };
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}

/** A pipe has no size to ask for, so reading stops at the limit. */
function readBounded(file: string): Buffer {
  const fd = file === '-' ? 0 : fs.openSync(file, 'r');
  const bytes = Buffer.allocUnsafe(MAX_TASK_BYTES + 1);
  let length = 0;
  for (let read = -1; read !== 0; length += read) {
    if (length > MAX_TASK_BYTES) throw taskTooLarge();
    read = fs.readSync(fd, bytes, length, bytes.length - length, null);
  }
  return bytes.subarray(0, length);
}

export const BODY_FILE: Record<string, string> = {
  '--body-file <file>': 'read the request from a file; - is standard input',
};
