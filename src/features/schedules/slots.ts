// Turns slots into tasks. The once-only key is the first slot not yet dealt with, so daemons that wake at
// different moments still contend for one key, and the winner's turn covers every slot up to its own time.
import path from 'node:path';
import * as v from 'valibot';
import { record } from '../../engine/events.js';
import { tasksWithId } from '../../engine/find.js';
import type { Workplace } from '../../engine/workplace.js';
import { releaseOnce } from '../../org/submit.js';
import { claimOnce } from '../../queue/once.js';
import { readRecord, writeRecord } from '../../queue/records.js';
import { DAY, isFromWrongClock } from '../../sys/clock.js';
import { textOf } from '../../task/task.js';
import { cursorsOf } from './folder.js';
import { type Template, taskFor } from './template.js';

const time = v.pipe(v.number(), v.minValue(0), v.maxValue(Date.UTC(9999, 0)));

const turnSchema = v.object({
  /** The first slot that it covered. */
  from: v.optional(time),
  through: time,
  pattern: v.string(),
  /** The id of the schedule's latest task. */
  task: v.optional(v.string()),
  skipped: v.optional(v.boolean()),
  /** The last slot that was dealt with before the clock went back. */
  early: v.optional(time),
});

type Turn = v.InferOutput<typeof turnSchema>;

/** Deals with every slot up to `now`, and gives the time of the next. */
export async function fireDueSlots(workplace: Workplace, template: Template, now: number): Promise<number | undefined> {
  const cursor = cursorOf(workplace, template);
  let last = readRecord(cursor, turnSchema);
  const corrected = setBack(template, last, now);
  if (corrected) await writeRecord(workplace.queue, cursor, JSON.stringify(corrected));
  for (last = corrected ?? last; ; ) {
    const due = slotAfter(template, last);
    if (due === undefined || due > now) return due;
    last = await takeTurn(workplace, template, last, due, now);
  }
}

/** In the past, if a catch-up is owed. */
export function nextSlot(workplace: Workplace, template: Template): number | undefined {
  const last = readRecord(cursorOf(workplace, template), turnSchema);
  return slotAfter(template, setBack(template, last, Date.now()) ?? last);
}

/** A new schedule, or a new pattern, owes nothing for the time before it was written. */
function settledUntil({ timetable, changedAt }: Template, last: Turn | undefined): number {
  return last?.pattern === timetable.pattern ? last.through : Math.max(last?.through ?? 0, changedAt);
}

function slotAfter(template: Template, last: Turn | undefined): number | undefined {
  return template.timetable.after(settledUntil(template, last), template.model.zone);
}

/** The cursor to go on from, if a wrong clock has left it, or the file's own time, in the future. */
function setBack(template: Template, last: Turn | undefined, now: number): Turn | undefined {
  if (!isFromWrongClock(settledUntil(template, last), now)) return undefined;
  const { timetable, model } = template;
  const { pattern } = timetable;
  if (last?.pattern !== pattern) return { through: now, pattern, task: last?.task };
  // A task that was made for another day does not stand for the slots that have passed meanwhile.
  const through = last.from !== undefined && last.through - now > DAY ? Math.min(now, last.from - 1) : now;
  return { through, pattern, task: last.task, early: timetable.latest(last.through, model.zone) };
}

async function takeTurn(
  workplace: Workplace,
  template: Template,
  last: Turn | undefined,
  due: number,
  now: number,
): Promise<Turn> {
  const { name, timetable, model } = template;
  const slot = timetable.latest(now, model.zone) ?? due;
  const earlier = last?.task ? await tasksWithId(workplace, last.task) : [];
  const skipped = earlier.some(({ task }) => !task.outcome);
  const task = skipped || slot === last?.early ? undefined : taskFor(template, slot, now);
  const ours: Turn = { from: due, through: now, pattern: timetable.pattern, task: task?.id ?? last?.task, skipped };
  const claim = async (key: string): Promise<Turn> => {
    const directory = await claimOnce(workplace.queue, key, () => ({
      turn: JSON.stringify(ours),
      ...(task && { id: task.id, [`${task.name}.md`]: textOf(task) }),
    }));
    await releaseOnce(workplace, directory, 'schedule');
    // The turn stays in its key, so a cursor that a slow daemon sets back only leads along the same keys again.
    const stored = readRecord(path.join(directory, 'turn'), turnSchema);
    return stored && stored.through >= due ? stored : ours;
  };
  let turn = await claim(`schedule.${name}.${due}`);
  if (last?.early !== undefined && isFromWrongClock(turn.through, now)) {
    // The clock that was ahead may have used this key for a later slot. There is only one spare key, so that two
    // machines whose clocks disagree cannot take turns to make tasks for ever.
    if (timetable.latest(turn.through, model.zone) !== slot) turn = await claim(`schedule.${name}.${due}.again`);
    turn = { ...turn, through: Math.min(turn.through, now) };
  }
  await writeRecord(workplace.queue, cursorOf(workplace, template), JSON.stringify(turn));
  // One line for each task that holds its schedule up, however many slots go by.
  if (skipped && turn.through === now && turn.skipped && !last?.skipped) {
    const detail = `${name} makes no new task until this one has ended`;
    record(workplace, { type: 'skipped', by: 'schedule', task: last?.task, title: model.title, detail });
  }
  return turn;
}

function cursorOf({ layout }: Workplace, { name }: Template): string {
  return path.join(cursorsOf(layout), `${name}.json`);
}
