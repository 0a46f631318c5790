import path from 'node:path';
import { resolveFrom } from '../office/paths.js';
import type { Role } from '../office/role.js';
import type { AgentOptions, Runner, RunSpec } from '../runners/runner.js';
import { type AgentName, agentEnvironment, runners } from '../runners/table.js';
import { intrayCommand } from '../sys/package.js';
import { withKeys } from '../task/edit.js';
import { runEnvironment } from './environment.js';
import { instructionsFor } from './instructions.js';
import type { Job, PromptNotes } from './job.js';
import { promptsFor } from './prompt.js';
import { claimsToBeDone } from './verify.js';

/** The role's agent, inside `wrap`. It is briefed only as it starts, when its branch is known. */
export function agentFor(job: Job, notes: PromptNotes, wrap: (agent: Runner) => Runner): Runner {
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
    run: (spec, signal) =>
      wrap(agent).run(
        {
          ...spec,
          ...optionsOf(workplace.office.root, role),
          ...promptsFor(
            workplace.office,
            role,
            withKeys(task, { branch: learned.branch ?? task.header.branch }),
            notes,
          ),
          instructions: instructionsFor(workplace.office, role),
          mcp: { name: 'intray', argv: [...intrayCommand, 'mcp'] },
          env: environmentOf(job, spec.cwd),
          maxUsd,
        },
        signal,
      ),
  };
}

export function environmentOf(job: Job, cwd: string): RunSpec['env'] {
  const { workplace, role } = job;
  return {
    ...agentEnvironment(role.runner as AgentName, variablesOf(role), process.env, {
      cwd,
      model: role.model,
      args: role.args,
    }),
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
