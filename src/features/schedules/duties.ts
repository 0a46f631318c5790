// Makes each schedule's tasks when they are due, and tells a person of a bad schedule.
import type { DutyMaker } from '../../daemon/daemon.js';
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
        const fired = templates.map(async (template) =>
          isFull ? nextSlot(workplace, template) : fireDueSlots(workplace, template, now),
        );
        // One that fails must not end this run while the others are still at work.
        await Promise.allSettled(fired);
        const coming = (await Promise.all(fired)).flatMap((time) => (time && time > now ? time : []));
        return coming.length > 0 ? Math.min(...coming) : undefined;
      },
    },
    {
      name: 'bad schedules',
      watches,
      run: async (now) => notifyWhenDue(workplace, (await folder.read()).problems, now),
    },
  ];
};
