// A template is a task file with a `schedule:` key. Its tasks are copies of it, byte for byte but for a few keys.

import { Cron } from 'croner';
import { SECOND } from '../../sys/clock.js';
import { BadFile, messageOf } from '../../sys/errors.js';
import { oneLine } from '../../sys/text.js';
import { formatTime } from '../../sys/zone.js';
import { plain } from '../../task/format/values.js';
import { patchFrontmatter } from '../../task/format/yaml-edit.js';
import { headerSchema, KEYS_FOR_PEOPLE } from '../../task/header.js';
import { formatName, newId, slugify } from '../../task/name.js';
import { checkConditions, checkLimits, type Task, taskFrom, textOf } from '../../task/task.js';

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
  const template = { name: model.name, timetable: parseTimetable(model.data.schedule, model.zone), model, changedAt };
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

/** When a cron pattern falls due. Each such time is a slot. */
export type Timetable = {
  pattern: string;
  /** The first slot later than `time`, if there is one. */
  after(time: number): number | undefined;
  /** The last slot that is not later than `time`. */
  latest(time: number): number | undefined;
};

const FORM = 'It must be a cron pattern of minute, hour, day, month and weekday, such as "0 9 * * mon-fri".';

export function parseTimetable(typed: unknown, zone: string | undefined): Timetable {
  const refuse = (reason: string): BadFile =>
    new BadFile(`schedule is ${typed === undefined ? 'missing' : oneLine(JSON.stringify(typed), 80)}. ${reason}`);
  // croner would take anything with a colon for a single date.
  if (typeof typed !== 'string' || plain(typed).includes(':')) throw refuse(FORM);
  const pattern = plain(typed).replaceAll(/\s+/g, ' ');
  let cron: Cron;
  try {
    cron = new Cron(pattern, zone === 'UTC' ? { utcOffset: 0 } : { timezone: zone });
  } catch (error) {
    throw refuse(`${FORM} (${oneLine(messageOf(error).replace('CronPattern: ', ''))})`);
  }
  if (!cron.nextRun(new Date(0))) throw refuse('There is no such date, so it would never run. Correct the day.');
  let last: { time: number; next: number | undefined } | undefined;
  return {
    pattern,
    after(time) {
      // Every tick asks the same question, and it is what an idle daemon would spend its time on.
      if (last?.time !== time) last = { time, next: cron.nextRun(new Date(time))?.getTime() };
      return last.next;
    },
    latest: (time) => cron.previousRuns(1, new Date(time - (time % SECOND) + SECOND))[0]?.getTime(),
  };
}
