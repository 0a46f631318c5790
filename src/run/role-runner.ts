import { isAgent } from '../office/role.js';
import { commandRunner } from '../runners/commands.js';
import type { RunEvent, Runner, Usage } from '../runners/runner.js';
import { seenMark } from '../task/fingerprints.js';
import { inheritedEnvironment, runEnvironment } from './environment.js';
import type { Ending, Job, Perform, PromptNotes } from './job.js';
import { inRepository, repoOf, workdirOf } from './place.js';
import { withVerify } from './verify.js';

/** Hands the task to the role's runner: in its worktree if it has a repository, and checked by its verify commands. */
export const roleRunner =
  (notes: PromptNotes): Perform<Ending> =>
  async (job, signal) => {
    const { workplace, role, task, learned } = job;
    const repo = repoOf(workplace.office, task);
    const runner = isAgent(role)
      ? (await import('./agent.js')).agentFor(job, notes, (agent) => withVerify(job, agent))
      : withVerify(job, commandRunner);
    const placed: Runner = repo ? inRepository(job, repo, runner, (place) => Object.assign(learned, place)) : runner;
    const ending = await placed.run(
      {
        ...job.supervision,
        command: role.command,
        prompt: job.text,
        cwd: repo?.path ?? workdirOf(workplace.office, role),
        env: { ...inheritedEnvironment(), ...runEnvironment(job) },
        emit: (event) => record(job, event),
      },
      signal,
    );
    return { ...ending, verified: true };
  };

function record({ task, log, learned, onUsage }: Job, event: RunEvent): void {
  if (event.type === 'log') log.write(event.text);
  if (event.type === 'conversation') Object.assign(learned, { conversation: event.id, text_seen: seenMark(task) });
  if (event.type !== 'usage') return;
  learned.usage = added(learned.usage ?? task.header.usage ?? {}, event.usage);
  onUsage?.(event.usage);
}

/** A figure that no run has reported stays absent. */
function added(total: Usage, more: Usage): Usage {
  const sum = (key: keyof Usage): Usage =>
    more[key] === undefined ? {} : { [key]: Number(((total[key] ?? 0) + more[key]).toFixed(6)) };
  return { ...total, ...sum('tokens'), ...sum('usd') };
}
