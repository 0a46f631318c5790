// Turns slots into tasks. The once-only key is the first slot not yet dealt with, so daemons that wake at
// different moments still contend for one key, and the winner deals with every slot up to its own time.
import path from 'node:path';
import * as v from 'valibot';
import { record } from '../../engine/events.js';
import { tasksWithId } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { releaseOnce } from '../../org/submit.js';
import { claimOnce } from '../../queue/once.js';
import { readRecord, writeRecord } from '../../queue/records.js';
import { DAY, isFromWrongClock } from '../../sys/clock.js';
import { formatTime } from '../../sys/zone.js';
import { fine, type Problem, warning } from '../../task/problem.js';
import { textOf } from '../../task/task.js';
import { cursorsOf, ScheduleFolder } from './folder.js';
import { type Template, taskFor } from './template.js';

const time = v.pipe(v.number(), v.minValue(0), v.maxValue(Date.UTC(9999, 0)));

/** How far a schedule's slots have been dealt with: all of them up to the time `through`. */
const cursorSchema = v.object({
  /** The first slot that the latest step dealt with. */
  from: v.optional(time),
  through: time,
  pattern: v.string(),
  /** The id of the schedule's latest task. */
  task: v.optional(v.string()),
  skipped: v.optional(v.boolean()),
  /** The last slot that was dealt with before the clock went back. */
  early: v.optional(time),
});

type Cursor = v.InferOutput<typeof cursorSchema>;

/** Deals with every slot up to `now`, and gives the time of the next. */
export async function fireDueSlots(workplace: Workplace, template: Template, now: number): Promise<number | undefined> {
  const file = cursorFileOf(workplace, template);
  let last = readRecord(file, cursorSchema);
  const corrected = correctedForClock(template, last, now);
  if (corrected) await writeRecord(workplace.queue, file, JSON.stringify(corrected));
  for (last = corrected ?? last; ; ) {
    const due = slotAfter(template, last);
    if (due === undefined || due > now) return due;
    last = await claimSlots(workplace, template, last, due, now);
  }
}

/** In the past, if a catch-up is owed. */
export function nextSlot(workplace: Workplace, template: Template): number | undefined {
  const last = readRecord(cursorFileOf(workplace, template), cursorSchema);
  return slotAfter(template, correctedForClock(template, last, Date.now()) ?? last);
}

/** A new schedule, or a new pattern, owes nothing for the time before it was written. */
function dealtWithUntil({ timetable, changedAt }: Template, last: Cursor | undefined): number {
  return last?.pattern === timetable.pattern ? last.through : Math.max(last?.through ?? 0, changedAt);
}

function slotAfter(template: Template, last: Cursor | undefined): number | undefined {
  return template.timetable.after(dealtWithUntil(template, last));
}

/** The cursor to go on from, if a wrong clock has left it, or the file's own time, in the future. */
function correctedForClock(template: Template, last: Cursor | undefined, now: number): Cursor | undefined {
  if (!isFromWrongClock(dealtWithUntil(template, last), now)) return undefined;
  const { timetable } = template;
  const { pattern } = timetable;
  if (last?.pattern !== pattern) return { through: now, pattern, task: last?.task };
  // A task that was made for another day does not stand for the slots that have passed meanwhile.
  const through = last.from !== undefined && last.through - now > DAY ? Math.min(now, last.from - 1) : now;
  return { through, pattern, task: last.task, early: timetable.latest(last.through) };
}

async function claimSlots(
  workplace: Workplace,
  template: Template,
  last: Cursor | undefined,
  due: number,
  now: number,
): Promise<Cursor> {
  const { name, timetable, model } = template;
  const slot = timetable.latest(now) ?? due;
  const earlier = last?.task ? await tasksWithId(workplace, last.task) : [];
  const skipped = earlier.some(({ task }) => !task.outcome);
  const task = skipped || slot === last?.early ? undefined : taskFor(template, slot, now);
  const ours: Cursor = { from: due, through: now, pattern: timetable.pattern, task: task?.id ?? last?.task, skipped };
  const claim = async (key: string): Promise<Cursor> => {
    const directory = await claimOnce(workplace.queue, key, () => ({
      turn: JSON.stringify(ours),
      ...(task && { id: task.id, [`${task.name}.md`]: textOf(task) }),
    }));
    await releaseOnce(workplace, directory, 'schedule');
    // A copy stays in the key, so a cursor that a slow daemon sets back only leads along the same keys again.
    const stored = readRecord(path.join(directory, 'turn'), cursorSchema);
    return stored && stored.through >= due ? stored : ours;
  };
  let cursor = await claim(`schedule.${name}.${due}`);
  if (last?.early !== undefined && isFromWrongClock(cursor.through, now)) {
    // The clock that was ahead may have used this key for a later slot. There is only one spare key, so that two
    // machines whose clocks disagree cannot take turns to make tasks for ever.
    if (timetable.latest(cursor.through) !== slot) cursor = await claim(`schedule.${name}.${due}.again`);
    cursor = { ...cursor, through: Math.min(cursor.through, now) };
  }
  await writeRecord(workplace.queue, cursorFileOf(workplace, template), JSON.stringify(cursor));
  // One line for each task that holds its schedule up, however many slots go by.
  if (skipped && cursor.through === now && cursor.skipped && !last?.skipped) {
    const detail = `${name} makes no new task until this one has ended`;
    record(workplace, { type: 'skipped', by: 'schedule', task: last?.task, title: model.title, detail });
  }
  return cursor;
}

function cursorFileOf({ layout }: Workplace, { name }: Template): string {
  return path.join(cursorsOf(layout), `${name}.json`);
}

/** Tells `doctor` when each schedule is next due. */
export async function examineSchedules(workplace: Workplace): Promise<Problem[]> {
  const { templates } = await new ScheduleFolder(workplace).read();
  return templates.map((template) => {
    const next = nextSlot(workplace, template);
    const named = `${template.name} (${template.timetable.pattern})`;
    if (next === undefined) return warning('schedules', `${named} has no slot left`, 'correct it, or delete its file');
    const time = formatTime(next, template.model.zone);
    if (next > Date.now()) return fine('schedules', `${named} is next due at ${time}`);
    return warning('schedules', `${named} has been due since ${time}`, 'intray up');
  });
}
