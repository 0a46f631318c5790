import * as v from 'valibot';
import { apply, type Placed } from '../engine/apply.js';
import { pauseOf } from '../engine/pauses.js';
import { recover } from '../engine/recover.js';
import { reviewWaiting } from '../engine/wake.js';
import { routeOf } from '../org/route.js';
import { intakeOf, problemOf } from '../org/triage.js';
import { DeskMonitor } from '../queue/desks.js';
import {
  type GoodEntry,
  inRunOrder,
  isFreshlyWritten,
  isGood,
  readEntries,
  runOrderKeyOf,
  STILL_FOR_MS,
} from '../queue/entry.js';
import { ownBranchOf } from '../run/place.js';
import { SECOND, sleep } from '../sys/clock.js';
import { say } from '../sys/terminal.js';
import { parseRef } from '../task/ref.js';
import { textOf } from '../task/task.js';
import { type Context, operation, people, toggle, words } from './base/operation.js';
import { refOfSummary, summaryOf, type TaskSummary } from './base/views.js';

export const claim = operation({
  name: 'claim',
  summary: "Take a role's next task, to work on by hand. Finish it with done or fail",
  input: v.strictObject({ role: words('whose task to take'), wait: toggle('wait until there is one') }),
  allowed: people,
  async run(context, input): Promise<(TaskSummary & { text: string }) | null> {
    const { workplace, signal, say } = context;
    const { name } = workplace.office.role(input.role);
    const monitor = new DeskMonitor(workplace.layout);
    for (;;) {
      // There may be no daemon to do these.
      await recover(workplace, monitor);
      await reviewWaiting(workplace);
      const began = performance.now();
      const pause = pauseOf(workplace, name);
      const claimed = pause ? undefined : await claimNext(context, name);
      if (claimed) return { ...summaryOf(claimed), text: textOf(claimed.task) };
      if (pause && !input.wait) say(`${name} is paused: ${pause.reason}`);
      if (!input.wait) return null;
      await sleep(Math.max(SECOND / 5, 10 * (performance.now() - began)), signal);
      signal.throwIfAborted();
    }
  },
  cli: {
    args: ['role'],
    examples: ['intray claim legal', 'intray claim legal --wait --json'],
    print(task, page) {
      if (!task) return say('There is nothing to claim.');
      page.line(task.id).line(task.text.trimEnd());
      if (task.repo)
        say(
          `Its work in ${task.repo} counts once it is committed on the branch ${task.branch ?? ownBranchOf(parseRef(refOfSummary(task)))}.`,
        );
      say(`It is yours. When it is finished: intray done ${task.id} "what you did"`);
    },
    exitCode: (task) => (task ? 0 : 1),
  },
});

async function claimNext(context: Context, role: string, mayLookAgain: boolean = true): Promise<Placed | undefined> {
  const { workplace, by } = context;
  const isOurs = ({ task }: GoodEntry): boolean => {
    const routed = routeOf(workplace.office, task);
    return (routed ?? task.assignee) === role && !problemOf(workplace, task);
  };
  const candidates = readEntries(workplace.queue, 'inbox').filter(isGood).filter(isOurs);
  const isFresh = ({ stats }: GoodEntry): boolean => isFreshlyWritten(stats, Date.now());
  if (mayLookAgain && candidates.some(isFresh)) {
    await sleep(STILL_FOR_MS);
    return claimNext(context, role, false);
  }
  for (const entry of candidates
    .filter((other) => !isFresh(other))
    .sort((a, b) => inRunOrder(runOrderKeyOf(a), runOrderKeyOf(b)))) {
    const intake = intakeOf(workplace, entry.task);
    const placed = await apply(workplace, entry, intake ?? { type: 'start' }, by);
    if (placed?.task.state === 'doing') return placed;
    if (placed?.task.state === 'inbox' && intake) return claimNext(context, role, false);
  }
  return undefined;
}
