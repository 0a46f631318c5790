import * as v from 'valibot';
import { pauseOf } from '../engine/pauses.js';
import type { Role } from '../office/role.js';
import { isAgent } from '../office/role.js';
import { problemsIn } from '../org/patrol/patrol.js';
import { backlogOf, badAmong, type Survey, survey } from '../org/patrol/survey.js';
import { managerAwaiting } from '../org/requests.js';
import { type Entry, readEntries, taskFiles } from '../queue/entry.js';
import type { LiveState } from '../queue/layout.js';
import type { Cell, Page, Style } from '../sys/terminal.js';
import { oneLine } from '../sys/text.js';
import { formatDuration } from '../sys/units.js';
import { defineProblem, type Problem, type ProblemJson, toJson } from '../task/problem.js';
import { formatRef, quoteRef } from '../task/ref.js';
import { problemsOfFeatures } from './base/feature.js';
import { anyone, type Context, operation } from './base/operation.js';
import { startOf } from './base/views.js';

export type RunStatus = {
  id: string;
  title: string /** ISO time. */;
  since: string;
  elapsed_ms: number;
  by_hand: boolean;
};

export type RoleStatus = {
  name: string;
  runner: Role['runner'] | undefined;
  delegates_to: string[];
  /** `on demand`: not resident, and started when there is work. `by hand`: it has no runner. */
  liveness: 'up' | 'down' | 'on demand' | 'by hand' | 'paused' | 'broken';
  alive: boolean;
  pids: number[];
  /** Set for an agent that runs with no sandbox. */
  unconfined?: true;
  /** Why it is paused. */
  pause?: string;
  ready: number;
  waiting: number;
  running: RunStatus[];
};

export type Status = {
  office: string;
  attention: ProblemJson[];
  roles: RoleStatus[];
  counts: Record<LiveState, number>;
};

export const status = operation({
  name: 'status',
  summary: 'Show what needs a person, what each role is doing, and how many tasks are in each state',
  input: v.strictObject({}),
  allowed: anyone,
  async run(context): Promise<Status> {
    const { office, problems, roles, counts } = await stateOfOffice(context);
    return { office, attention: problems.map(toJson), roles, counts };
  },
  cli: {
    options: { '-w, --watch': 'keep it up to date, until Ctrl-C' },
    examples: ['intray status', 'intray status --watch', 'intray status --json'],
    print: printStatus,
    async run({ values, call, runAsUsual }) {
      if (!values.watch) return runAsUsual();
      await (await import('./base/watch.js')).watch(call, printStatus, values.json === true);
      return 0;
    },
  },
});

export async function stateOfOffice({
  workplace,
  features,
}: Context): Promise<Omit<Status, 'attention'> & { problems: Problem[] }> {
  const { queue, layout, office } = workplace;
  const [inbox, done] = [readEntries(queue, 'inbox'), readEntries(queue, 'done')];
  const { ready, bad } = backlogOf(workplace, inbox);
  const seen = survey(workplace, { ready, bad: [...bad, ...badAmong(workplace, done)] });
  const [doing, waiting] = [taskFiles(layout.doing).length, taskFiles(layout.waiting).length];
  return {
    office: layout.root,
    problems: [...problemsIn(seen), ...failures(seen, done), ...(await problemsOfFeatures(features, workplace))],
    roles: office.roleNames().map((name) => roleStatus(seen, name)),
    counts: { inbox: inbox.length, doing, waiting, done: done.length },
  };
}

const failed = defineProblem<{ title: string; reason?: string }>('failed', {
  en: ({ title, reason }, { task = { id: '' }, role }) => ({
    text: `"${title}" (${role}) failed${reason ? `: ${reason}` : ''}`,
    remedy: `intray retry ${quoteRef(task)}, or intray report to file it`,
  }),
});

/** A subtask's failure is its manager's business. */
function failures({ workplace }: Survey, done: Entry[]): Problem[] {
  return done
    .flatMap(({ task }) => (task?.outcome === 'failed' ? task : []))
    .filter((task) => !task.header.parent && !managerAwaiting(workplace, task))
    .map((task) => {
      const { title, assignee: role, header } = task;
      const key = `failed.${formatRef(task)}.${header.finished_at}`;
      return failed({ task, role }, { title, reason: header.outcome_reason }, { key });
    });
}

function roleStatus({ workplace, daemons, doing, waiting, ready, now }: Survey, name: string): RoleStatus {
  const role = workplace.office.findRole(name);
  const serving = daemons.filter(({ roles }) => roles.includes(name));
  const pause = pauseOf(workplace, name, now)?.reason;
  const running = doing
    .filter(({ task }) => task.assignee === name)
    .map((entry): RunStatus => {
      const [{ id, title }, start] = [entry.task, startOf(entry)];
      return {
        id,
        title,
        since: new Date(start).toISOString(),
        elapsed_ms: Math.max(0, Math.round(now - start)),
        by_hand: !entry.claim,
      };
    });
  return {
    name,
    runner: role?.runner,
    delegates_to: role?.delegates_to ?? [],
    liveness: pause === undefined ? livenessOf(role, serving.length > 0, running.length > 0) : 'paused',
    alive: serving.length > 0,
    pids: serving.flatMap(({ pid }) => pid ?? []),
    unconfined: (role && isAgent(role) && !workplace.office.isConfined(role)) || undefined,
    pause,
    ready: ready.get(name)?.count ?? 0,
    waiting: waiting.filter(({ task }) => task.assignee === name).length,
    running,
  };
}

function livenessOf(role: Role | undefined, isServed: boolean, isBusy: boolean): RoleStatus['liveness'] {
  if (isServed && (role?.resident !== false || isBusy)) return 'up';
  if (!role) return 'broken';
  if (role.runner === 'none') return 'by hand';
  return role.resident ? 'down' : 'on demand';
}

const MOST_SHOWN = 20;
const STYLE_OF: Record<RoleStatus['liveness'], Style> = {
  up: 'green',
  down: 'red',
  broken: 'red',
  paused: 'yellow',
  'on demand': 'dim',
  'by hand': 'dim',
};

function printStatus({ attention, roles, counts }: Status, page: Page): void {
  if (attention.length === 0) page.line('Nothing needs you.', 'green');
  else page.line(`Needs you (${attention.length})`, 'bold');
  for (const { text, remedy } of attention.slice(0, MOST_SHOWN))
    page.line(`  • ${oneLine(text, 600)}`).line(`    → ${remedy}`, 'dim');
  if (attention.length > MOST_SHOWN) page.line(`  and ${attention.length - MOST_SHOWN} more: intray status --json`);
  page.line().line('Roles', 'bold').table(roles.flatMap(roleRows), '  ').line();
  const tally = Object.entries(counts).map(([state, count]) => `${state} ${count}`);
  page.line(tally.join(' · ') + (counts.done > 0 ? '   (read them with: intray report)' : ''));
}

function roleRows({ name, liveness, unconfined, ready, waiting, running }: RoleStatus): Cell[][] {
  const queued = [ready > 0 && `${ready} ready`, waiting > 0 && `${waiting} waiting`].filter(Boolean).join(', ');
  const lead: Cell[] = [name, [unconfined ? `${liveness}, no sandbox` : liveness, STYLE_OF[liveness]], queued];
  if (running.length === 0) return [lead];
  return running.map(({ id, title, elapsed_ms, by_hand }, index) => [
    ...(index === 0 ? lead : ['', '', '']),
    formatDuration(elapsed_ms),
    [id, 'dim'],
    oneLine(title, 60) + (by_hand ? ' (by hand)' : ''),
  ]);
}
