import type { DutyMaker } from '../../daemon/scheduler.js';
import { notifyWhenDue } from '../../engine/notices.js';
import { diskPauseOf } from '../../engine/pauses.js';
import { ScheduleFolder, schedulesOf } from './folder.js';

export const scheduleDuties: DutyMaker = ({ workplace }) => {
  const folder = new ScheduleFolder(workplace);
  const watches = [schedulesOf(workplace.layout)];
  return [
    {
      name: 'schedules',
      watches,
      needsMachine: true,
      async run(now) {
        const { templates } = await folder.read();
        if (templates.length === 0) return undefined;
        const { fireDueSlots, nextSlot } = await import('./slots.js');
        // With no room for a task, its slot becomes a catch-up.
        const isFull = diskPauseOf(workplace.layout) !== undefined;
        const results = await Promise.allSettled(
          templates.map((template) =>
            isFull ? nextSlot(workplace, template) : fireDueSlots(workplace, template, now),
          ),
        );
        const times = results.map((result) => {
          if (result.status === 'rejected') throw result.reason;
          return result.value ?? now;
        });
        return earliest(times, now);
      },
    },
    {
      name: 'bad schedules',
      watches,
      run: async (now) => notifyWhenDue(workplace, (await folder.read()).problems, now),
    },
  ];
};

function earliest(times: number[], now: number): number | undefined {
  const coming = times.filter((time) => time > now);
  return coming.length > 0 ? Math.min(...coming) : undefined;
}
