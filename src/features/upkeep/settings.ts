// The `keep:` section of COMPANY.md. A mistake in it stops the pruning, and nothing else.

import * as v from 'valibot';
import type { Office } from '../../office/office.js';
import { refuseMisspeltKeys } from '../../office/settings-file.js';
import { aboutFile, badSetting } from '../../org/patrol/files.js';
import { messageOf } from '../../sys/errors.js';
import { parseDuration, parseSize } from '../../sys/units.js';
import { plain, type Schema, section, typed, validate, wholeNumber } from '../../task/format/values.js';
import type { Problem } from '../../task/problem.js';

const age: Schema<number> = typed('a length of time such as 30d, or forever', (text) =>
  plain(text) === 'forever' ? Infinity : parseDuration(text) || undefined,
);
const size: Schema<number> = typed('a size with its unit, such as 500MB or 2GB', parseSize);

const keepSettings = section({
  logs: v.optional(age, '30d'),
  logs_size: v.optional(size, '1GB'),
  events: v.optional(age, '90d'),
  events_size: v.optional(size, '256MB'),
  keys: v.optional(age, '90d'),
  keys_count: v.optional(wholeNumber(1), '100000'),
  attachments: v.optional(age, '90d'),
  attachments_size: v.optional(size, '2GB'),
  checkouts: v.optional(age, '14d'),
  /** How long a checkout is held for the unfinished work of a task that has ended. */
  unfinished: v.optional(age, '7d'),
  set_aside: v.optional(age, '30d'),
  merged: v.optional(age, '7d'),
  /** Branches that never got in, and commits that a branch or a base has left behind. */
  discarded: v.optional(age, '30d'),
  /** With less room than this on the disk, the office pauses. */
  free: v.optional(size),
});

export type Keep = v.InferOutput<typeof keepSettings>;

export function keepOf(office: Office): { keep?: Keep; problem?: string } {
  try {
    refuseMisspeltKeys(office.company.data, ['keep']);
    return validate(v.object({ keep: v.optional(keepSettings, {}) }), office.company.data);
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

export function badKeepSettings(office: Office): Problem[] {
  const { problem } = keepOf(office);
  const remedy = 'fix the file; until then nothing is pruned';
  return problem ? [aboutFile(badSetting, office.root, office.companyFile.path, problem, remedy)] : [];
}
