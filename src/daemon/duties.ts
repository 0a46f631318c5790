// The duties that keep the queue and the organisation moving. Every daemon does them, whichever roles it serves.

import path from 'node:path';
import { clearOrphanedRunRequests, recover } from '../engine/recover.js';
import { deliverLeftoverMail, reviewWaiting } from '../engine/wake.js';
import type { Workplace } from '../engine/workplace.js';
import { isManager } from '../office/role.js';
import { runOnKick } from '../org/kick.js';
import { foldAllNotes } from '../org/memory.js';
import { patrol } from '../org/patrol/patrol.js';
import { survey } from '../org/patrol/survey.js';
import { managerAwaiting, passUp } from '../org/requests.js';
import { reviewSandboxPause } from '../org/sandbox/pause.js';
import { DeskMonitor } from '../queue/desks.js';
import { isGood, readEntry, taskFiles } from '../queue/entry.js';
import { prepareLayout } from '../queue/layout.js';
import { mailboxOf } from '../queue/mail.js';
import { SECOND, yieldToEventLoop } from '../sys/clock.js';
import { list } from '../sys/read.js';
import { formatDuration } from '../sys/units.js';
import { ORCHESTRATOR } from '../task/task.js';
import type { Daemon, DutyMaker } from './daemon.js';
import type { Duty } from './scheduler.js';

const NOTABLE_OFFSET_MS = 15 * SECOND;

export const queueDuties: DutyMaker = (daemon) => {
  const { workplace, inbox } = daemon;
  const { layout } = workplace;
  const monitor = new DeskMonitor(layout);
  let settings = '';
  let mayHaveToRecover = true;
  const warned = new Set<string>();
  const warnOfClocks = (): void => {
    for (const [desk, ahead] of monitor.clockOffsets()) {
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
        await recover(workplace, monitor);
        mayHaveToRecover = list(layout.desks).length > 1 || list(layout.doing).length > 0;
      },
    },
    { name: 'clocks', run: async () => warnOfClocks() },
    { name: 'mail', watches: [mailboxOf(layout)], run: () => deliverLeftoverMail(workplace) },
    { name: 'waits', needsMachine: true, watches: [layout.waiting, layout.done], run: () => reviewWaiting(workplace) },
    { name: 'arrivals', watches: [layout.inbox], run: () => inbox.rescan(false) },
    { name: 'rescan', run: () => inbox.rescan(true) },
    { name: 'bad files', every: 2 * SECOND, while: () => inbox.hasBadFiles, run: () => inbox.reconsider() },
    { name: 'run requests', run: async () => clearOrphanedRunRequests(workplace) },
  ];
};

export const organisationDuties: DutyMaker = (daemon) => {
  const { workplace, inbox } = daemon;
  return [
    passingUp(workplace),
    { name: 'sandbox', run: () => reviewSandboxPause(workplace) },
    { name: 'memory', run: () => foldAllNotes(workplace) },
    {
      name: 'patrol',
      watches: [workplace.layout.inbox, workplace.layout.waiting],
      run: async (now) => {
        const next = await patrol(survey(workplace, inbox.backlog()));
        // A file that is still settling may turn out bad, with no further change to the directory.
        return inbox.settling.size > 0 ? Math.min(next ?? Infinity, now + 2 * SECOND) : next;
      },
    },
    ...(daemon.leads ? [runningOnKick(daemon)] : []),
  ];
};

/** Sends finished tasks that a manager handed out by hand back to that manager. Each file is read once. */
function passingUp(workplace: Workplace): Duty {
  const { layout, queue, office } = workplace;
  let seen = new Set<string>();
  let managers = '';
  return {
    name: 'passing up',
    watches: [layout.done],
    async run() {
      const current = office
        .roles()
        .filter(isManager)
        .map(({ name }) => name)
        .join();
      const files = current ? taskFiles(layout.done) : [];
      const fresh = current === managers ? files.filter((file) => !seen.has(file)) : files;
      for (const [index, file] of fresh.entries()) {
        if (index % 100 === 99) await yieldToEventLoop();
        const entry = readEntry(queue, { state: 'done', path: `${layout.done}/${file}` });
        const manager = entry?.task && managerAwaiting(workplace, entry.task);
        if (entry && isGood(entry) && manager) await passUp(workplace, entry, manager);
      }
      [seen, managers] = [new Set(files), current];
    },
  };
}

/** Runs the on_kick of a role that has no daemon, once for each task that becomes its first. */
function runningOnKick({ workplace, inbox }: Daemon): Duty {
  const kickedFor = new Map<string, string>();
  return {
    name: 'on_kick',
    watches: [workplace.layout.inbox],
    async run() {
      const roles = inbox.rolesWithWork().flatMap((role) => workplace.office.findRole(role) ?? []);
      for (const role of roles.filter(({ runner, on_kick }) => runner === 'none' && on_kick)) {
        const first = inbox.backlog().ready.get(role.name)?.first.id;
        if (!first || kickedFor.get(role.name) === first) continue;
        kickedFor.set(role.name, first);
        await runOnKick(workplace, role);
      }
    },
  };
}
