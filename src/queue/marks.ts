// A run's mark is `<desk>.<take>.<task>`, where `<task>` is a hash of the office's path and the task's name.
import path from 'node:path';
import { killMarked, send } from '../sys/processes/marks.js';
import { livenessOf, parseIdentity } from '../sys/processes/table.js';
import { digest } from '../sys/random.js';
import { list, readText } from '../sys/read.js';
import { removeTree } from '../sys/write.js';
import { whereaboutsOfDesk } from './desks.js';
import { parseFileName } from './file-names.js';
import type { Held } from './held.js';
import type { Layout } from './layout.js';

function taskPart(layout: Layout, name: string): string {
  return digest(`${layout.root}\0${name}`);
}

export function markOf(layout: Layout, { claim, name }: Held): string {
  return `${claim.desk}.${claim.take}.${taskPart(layout, name)}`;
}

/** Kills what any other run of this task has left behind. */
export function killEarlierRuns(layout: Layout, held: Held): Promise<void> {
  const [own, task] = [markOf(layout, held), `.${taskPart(layout, held.name)}`];
  return killMarked((mark) => mark !== own && mark.endsWith(task));
}

/** Fences a desk off for good, and then stops those of its runs that are shown to be this office's. */
export async function fenceOff(layout: Layout, desk: string): Promise<void> {
  const tmp = path.join(layout.desks, desk, 'tmp');
  const whereabouts = whereaboutsOfDesk(layout, desk);
  const isOurs = whereabouts === 'at home' || whereabouts === 'moved';
  const leaders = list(tmp)
    .filter((file) => isOurs && file.endsWith('.pid'))
    .map((file) => parseIdentity(readText(path.join(tmp, file))));
  removeTree(tmp);
  // The group too, for a process that cleared its environment; only while its leader proves whose it is.
  for (const leader of leaders) if (leader && livenessOf(leader) === 'alive') send(-leader.pid, 'SIGKILL');
  // A desk's name alone proves nothing: a clone has it in doing/. A mark also holds the office's path.
  const tasks = isOurs ? [] : list(layout.doing).map((file) => `.${taskPart(layout, parseFileName(file).name)}`);
  await killMarked((mark) => mark.startsWith(`${desk}.`) && (isOurs || tasks.some((task) => mark.endsWith(task))));
}
