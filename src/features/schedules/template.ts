// A template is a task file with a `schedule:` key. Its tasks are copies of it, byte for byte but for a few keys.

import { BadFile } from '../../sys/errors.js';
import { formatTime } from '../../sys/zone.js';
import { patchFrontmatter } from '../../task/format/yaml-edit.js';
import { headerSchema, KEYS_FOR_PEOPLE } from '../../task/header.js';
import { formatName, newId, slugify } from '../../task/name.js';
import { checkConditions, checkLimits, type Task, taskFrom, textOf } from '../../task/task.js';
import { parseTimetable, type Timetable } from './cron.js';

export type Template = {
  /** The file's name without `.md`. */
  name: string;
  timetable: Timetable;
  model: Task;
  /** When the file was last written or moved here. */
  changedAt: number;
};

/** A template that was copied from a finished task must not pass on that task's history. */
const HISTORY = Object.keys(headerSchema.entries).filter(
  (key) => !KEYS_FOR_PEOPLE.includes(key) && key !== 'report_heading',
);

export function templateFrom(model: Task, changedAt: number): Template {
  const template = { name: model.name, timetable: parseTimetable(model.data.schedule), model, changedAt };
  if (model.header.parent) throw new BadFile('A recurring task cannot have a parent. Take the "parent" line out.');
  const sample = taskFor(template, changedAt, changedAt);
  checkLimits(sample, Buffer.byteLength(textOf(sample)));
  checkConditions(sample);
  return template;
}

export function taskFor({ name, model }: Template, slot: number, now: number): Task {
  const { assignee, zone, header, title } = model;
  const id = newId(now, zone);
  const document = patchFrontmatter(model.document, {
    ...Object.fromEntries(HISTORY.map((key) => [key, undefined])),
    schedule: undefined,
    id,
    ...(!header.assignee && { assignee }),
    ...(!header.from && { from: 'schedule' }),
    ...(!header.title && { title }),
    status: 'inbox',
    scheduled_by: name,
    scheduled_for: formatTime(slot, zone),
    created_at: formatTime(now, zone),
  });
  return taskFrom(document, { name: formatName({ id, assignee, slug: slugify(title) }), state: 'inbox', zone });
}
