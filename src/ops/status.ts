import * as v from 'valibot';
import type { Role } from '../office/role.js';
import type { Attention } from '../org/attention/attention.js';
import { attentionOf } from '../org/attention/table.js';
import { pauseOf } from '../org/pauses.js';
import { managerAwaiting } from '../org/requests.js';
import { backlogOf, badAmong, type Survey, survey } from '../org/survey.js';
import { taskFiles } from '../queue/entry.js';
import type { LiveState } from '../queue/layout.js';
import { type OutlineEntry, readOutlines } from '../queue/outlines.js';
import { refOf } from '../task/task.js';
import { laneAttention } from './lanes/attention.js';
import { anyone, operation } from './operation.js';
import { startOf } from './views.js';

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
  /** Why it is paused. */
  pause?: string;
  ready: number;
  waiting: number;
  running: RunStatus[];
};

export type Status = { office: string; attention: Attention[]; roles: RoleStatus[]; counts: Record<LiveState, number> };

export const status = operation({
  name: 'status',
  summary: 'Show what needs a person, what each role is doing, and how many tasks are in each state',
  input: v.strictObject({}),
  allowed: anyone,
  async run({ workplace }): Promise<Status> {
    const { queue, layout, office } = workplace;
    const [inbox, done] = [readOutlines(queue, 'inbox'), readOutlines(queue, 'done')];
    const { ready, bad } = backlogOf(workplace, inbox);
    const seen = survey(workplace, { ready, bad: [...bad, ...badAmong(workplace, done)] });
    const [doing, waiting] = [taskFiles(layout.doing).length, taskFiles(layout.waiting).length];
    return {
      office: layout.root,
      attention: [...attentionOf(seen), ...failures(seen, done), ...(await laneAttention(workplace))],
      roles: office.roleNames().map((name) => roleStatus(seen, name)),
      counts: { inbox: inbox.length, doing, waiting, done: done.length },
    };
  },
});

/** A subtask's failure is its manager's business. */
function failures({ workplace }: Survey, done: OutlineEntry[]): Attention[] {
  return done
    .flatMap(({ task }) => (task?.outcome === 'failed' ? task : []))
    .filter((task) => !task.header.parent && !managerAwaiting(workplace, task))
    .map((task) => ({ ...task, id: refOf(task) }))
    .map(({ id, title, assignee, header }) => ({
      kind: 'failed',
      key: `failed.${id}.${header.finished_at}`,
      task: id,
      text: `"${title}" (${assignee}) failed${header.outcome_reason ? `: ${header.outcome_reason}` : ''}`,
      remedy: `intray retry ${id}, or intray report to file it`,
    }));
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
