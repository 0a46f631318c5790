import type { Workplace } from '../../engine/workplace.js';
import { isManager } from '../../office/role.js';
import { runOnKick } from '../../org/kick.js';
import { foldAllNotes } from '../../org/memory.js';
import { patrol } from '../../org/patrol/patrol.js';
import { survey } from '../../org/patrol/survey.js';
import { managerAwaiting, passUp } from '../../org/requests.js';
import { isGood, readEntry, taskFiles } from '../../queue/entry.js';
import { breathe, SECOND } from '../../sys/clock.js';
import type { Daemon } from '../daemon.js';
import type { Duty, DutyMaker } from '../scheduler.js';

export const organisationDuties: DutyMaker = (daemon) => {
  const { workplace, inbox } = daemon;
  return [
    passingUp(workplace),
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
    ...(daemon.leads ? [nudging(daemon)] : []),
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
        if (index % 100 === 99) await breathe();
        const entry = readEntry(queue, { state: 'done', path: `${layout.done}/${file}` });
        const manager = entry?.task && managerAwaiting(workplace, entry.task);
        if (entry && isGood(entry) && manager) await passUp(workplace, entry, manager);
      }
      [seen, managers] = [new Set(files), current];
    },
  };
}

/** Runs the on_kick of a role that has no daemon, once for each task that comes to the front of its line. */
function nudging({ workplace, inbox }: Daemon): Duty {
  const nudgedFor = new Map<string, string>();
  return {
    name: 'nudging',
    watches: [workplace.layout.inbox],
    async run() {
      const roles = inbox.lanesWithWork().flatMap((lane) => workplace.office.findRole(lane) ?? []);
      for (const role of roles.filter(({ runner, on_kick }) => runner === 'none' && on_kick)) {
        const first = inbox.backlog().ready.get(role.name)?.first.id;
        if (!first || nudgedFor.get(role.name) === first) continue;
        nudgedFor.set(role.name, first);
        await runOnKick(workplace, role);
      }
    },
  };
}
