// The duties that keep the queue moving. Every daemon does them, whichever roles it serves.
import path from 'node:path';
import { clearOrphanedRunRequests, recover } from '../../engine/recover.js';
import { deliverLeftoverMail } from '../../engine/steer.js';
import { reviewWaiting } from '../../engine/wake.js';
import { DeskMonitor } from '../../queue/desks.js';
import { prepareLayout } from '../../queue/layout.js';
import { mailboxOf } from '../../queue/mail.js';
import { SECOND } from '../../sys/clock.js';
import { list } from '../../sys/read.js';
import { formatDuration } from '../../sys/units.js';
import { ORCHESTRATOR } from '../../task/task.js';
import type { DutyMaker } from '../scheduler.js';

const NOTABLE_OFFSET_MS = 15 * SECOND;

export const queueDuties: DutyMaker = (daemon) => {
  const { workplace, inbox } = daemon;
  const { layout } = workplace;
  const coroner = new DeskMonitor(layout);
  let settings = '';
  let mayHaveToRecover = true;
  const warned = new Set<string>();
  const warnOfClocks = (): void => {
    for (const [desk, ahead] of coroner.clockOffsets()) {
      if (Math.abs(ahead) < NOTABLE_OFFSET_MS || warned.has(desk)) continue;
      warned.add(desk);
      daemon.log.warn(
        `The clock of another machine (desk ${desk}) is about ${formatDuration(Math.abs(ahead))} ` +
          `${ahead > 0 ? 'ahead of' : 'behind'} this one's. Start times, retries and schedules follow each ` +
          "machine's own clock: run NTP on all of them.",
      );
    }
  };
  return [
    {
      name: 'settings',
      watches: [path.join(layout.root, 'roles'), path.dirname(layout.tasks), layout.tasks, layout.run],
      async run() {
        await prepareLayout(layout);
        await daemon.rearm();
        daemon.refreshRoles();
        daemon.sharing.refresh();
        const before = settings;
        settings = workplace.office
          .settingsFiles()
          .map((file) => file.read().version)
          .join();
        // A new route or PM may decide what the orchestrator was going to be asked.
        if (settings !== before) await inbox.reconsider([ORCHESTRATOR]);
      },
    },
    {
      name: 'recovery',
      every: SECOND,
      // Directory times cannot be trusted between machines.
      while: () => mayHaveToRecover || daemon.sharing.isOn,
      watches: [layout.desks, layout.doing],
      async run() {
        mayHaveToRecover = true;
        await recover(workplace, coroner);
        mayHaveToRecover = list(layout.desks).length > 1 || list(layout.doing).length > 0;
      },
    },
    { name: 'clocks', run: async () => warnOfClocks() },
    { name: 'mail', watches: [mailboxOf(layout)], run: () => deliverLeftoverMail(workplace) },
    { name: 'waits', needsMachine: true, watches: [layout.waiting, layout.done], run: () => reviewWaiting(workplace) },
    { name: 'arrivals', watches: [layout.inbox], run: () => inbox.rescan(false) },
    { name: 'rescan', run: () => inbox.rescan(true) },
    { name: 'bad files', every: 2 * SECOND, while: () => inbox.hasBadFiles, run: () => inbox.reconsider() },
    { name: 'outtrays', run: async () => clearOrphanedRunRequests(workplace) },
  ];
};
