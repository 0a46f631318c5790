// Turns a role's settings and a task into a call of a runner.
import path from 'node:path';
import { resolveFrom } from '../office/paths.js';
import { isAgent, type Role } from '../office/role.js';
import { commandRunner } from '../runners/commands.js';
import type { AgentOptions, Runner, RunSpec } from '../runners/runner.js';
import { type AgentName, agentEnvironment, runners } from '../runners/table.js';
import { intrayCommand } from '../sys/package.js';
import { withKeys } from '../task/edit.js';
import { inheritedEnvironment, runEnvironment } from './environment.js';
import { type Ending, type Job, keepRunEvent, type Perform, type PromptNotes } from './job.js';
import { inRepository, repoOf, workdirOf } from './place.js';
import { instructionsFor, promptsFor } from './prompt.js';
import { claimsToBeDone, withVerify } from './verify.js';

/** Hands the task to the role's runner: in its worktree if it has a repository, and checked by its verify commands. */
export const roleRunner =
  (notes: PromptNotes): Perform<Ending> =>
  async (job, signal) => {
    const { workplace, role, task, learned } = job;
    const repo = repoOf(workplace.office, task);
    const runner = isAgent(role) ? agentFor(job, notes) : withVerify(job, commandRunner);
    const placed = repo ? inRepository(job, repo, runner, (place) => Object.assign(learned, place)) : runner;
    const ending = await placed.run(
      {
        ...job.supervision,
        command: role.command,
        prompt: job.text,
        cwd: repo?.path ?? workdirOf(workplace.office, role),
        env: { ...inheritedEnvironment(), ...runEnvironment(job) },
        emit: (event) => keepRunEvent(job, event),
      },
      signal,
    );
    return { ...ending, verified: true };
  };

/** The role's agent, with its verify. It is briefed only as it starts, when its branch is known. */
function agentFor(job: Job, notes: PromptNotes): Runner {
  const { workplace, role, task, learned, maxUsd } = job;
  const agent: Runner = {
    async run(spec, signal) {
      const end = await runners[role.runner as AgentName].run(spec, signal);
      // A run that asks or delegates is told to end its turn, and owes no report yet.
      const isExcused = end.end === 'failed' && end.noAnswer && !claimsToBeDone(job);
      return isExcused ? { end: 'succeeded', report: end.report ?? '' } : end;
    },
  };
  return {
    run(spec, signal) {
      const { office } = workplace;
      const onBranch = withKeys(task, { branch: learned.branch ?? task.header.branch });
      const briefed: RunSpec = {
        ...spec,
        ...optionsOf(office.root, role),
        ...promptsFor(office, role, onBranch, notes),
        instructions: instructionsFor(office, role),
        mcp: { name: 'intray', argv: [...intrayCommand, 'mcp'] },
        env: agentEnvironmentOf(job, spec.cwd),
        maxUsd,
      };
      return withVerify(job, agent).run(briefed, signal);
    },
  };
}

export function agentEnvironmentOf(job: Job, cwd: string): RunSpec['env'] {
  const { workplace, role } = job;
  const choices = { cwd, model: role.model, args: role.args };
  return {
    ...agentEnvironment(role.runner as AgentName, variablesOf(role), process.env, choices),
    ...runEnvironment(job),
    // A `git reset` in work/<role> must not find the office's own repository.
    GIT_CEILING_DIRECTORIES: path.join(workplace.office.root, 'work'),
  };
}

export function variablesOf({ env, api_key_env }: Role): string[] {
  return api_key_env ? [...env, api_key_env] : env;
}

/** What a role's settings say about its CLI. */
export function optionsOf(root: string, role: Role): AgentOptions {
  const { model, tools, args, program, base_url: url } = role;
  return {
    model,
    tools,
    args,
    program: program?.includes('/') ? resolveFrom(root, program) : program,
    writable: role.writable.map((directory) => resolveFrom(root, directory)),
    keyVariable: role.api_key_env,
    silenceMs: role.silence,
    server: url ? { url, keyVariable: role.api_key_env, contextWindow: role.context_window } : undefined,
  };
}
