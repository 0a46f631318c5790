// Turns a role's settings and a task into a call of a runner.

import path from 'node:path';
import { resolveFrom } from '../office/paths.js';
import { isAgent, type Role } from '../office/role.js';
import { commandRunner } from '../runners/commands.js';
import type { AgentOptions, Runner, RunSpec } from '../runners/runner.js';
import { type AgentName, agentEnvironment, everydayEnvironment, runners } from '../runners/table.js';
import type { Verification } from '../runners/verify.js';
import { inheritedEnvironment, runEnvironment } from './environment.js';
import { type Job, keepRunEvent, type PromptNotes } from './job.js';
import type { RunPlace } from './prompt.js';
import { instructionsFor, promptsFor } from './prompt.js';
import { claimsToBeDone, withVerify } from './verify.js';

/** What every process of the run is started with. */
export function specOf(job: Job, cwd: string): RunSpec {
  return {
    ...job.supervision,
    command: job.role.command,
    prompt: job.text,
    cwd,
    env: {
      ...(job.supervision.sandbox ? everydayEnvironment(job.role.env, process.env) : inheritedEnvironment()),
      ...runEnvironment(job),
    },
    emit: (event) => keepRunEvent(job, event),
  };
}

/** The role's command or agent, whose work `check` judges. */
export function runnerOf(job: Job, notes: PromptNotes, place: RunPlace, check: Verification['check']): Runner {
  // Only the runner is connected. A check may execute what another role wrote, which must not act as this one.
  const { workplace, role, task, maxUsd, connect = (runner) => runner } = job;
  if (!isAgent(role)) return withVerify(job, connect(commandRunner), check);
  const agent: Runner = {
    async run(spec, signal) {
      const end = await connect(runners[role.runner as AgentName]).run(spec, signal);
      // A run that asks or delegates is told to end its turn, and owes no report yet.
      const isExcused = end.end === 'failed' && end.noAnswer && !claimsToBeDone(job);
      return isExcused ? { end: 'succeeded', report: end.report ?? '' } : end;
    },
  };
  return {
    run(spec, signal) {
      const { office } = workplace;
      const briefed: RunSpec = {
        ...spec,
        ...optionsOf(office.root, role),
        ...promptsFor(office, role, task, notes, place),
        instructions: instructionsFor(office, role),
        env: agentEnvironmentOf(job, spec.cwd),
        maxUsd,
      };
      return withVerify(job, agent, check).run(briefed, signal);
    },
  };
}

export function agentEnvironmentOf(job: Job, cwd: string): RunSpec['env'] {
  const { workplace, role } = job;
  // In its directory's settings, a confined run could ask for a cloud's keys for the next.
  const choices = { cwd: workplace.office.isConfined(role) ? undefined : cwd, model: role.model, args: role.args };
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
