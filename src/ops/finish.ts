// Saying how work ends: `done` and `fail` by hand, and `fail` and `ask` inside a run.

import path from 'node:path';
import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { refuseIfRunning } from '../engine/steer.js';
import { commitOf } from '../git/git.js';
import type { Office } from '../office/office.js';
import { runRequestOf, saveRunRequest } from '../queue/run-requests.js';
import { ownTask, type Run } from '../run/actor.js';
import { repoOf } from '../run/place.js';
import { verifyCommandsOf } from '../run/verify.js';
import { Refusal, UsageError } from '../sys/errors.js';
import { say } from '../sys/terminal.js';
import { withKeys } from '../task/edit.js';
import type { Task } from '../task/task.js';
import { anyone, type Context, operation, people, runs, taskId, toggle, words } from './base/operation.js';
import { printSteered, type Steered, steerTask } from './base/steering.js';
import { withTextFromFile } from './base/text-option.js';
import { summaryOf } from './base/views.js';

export const done = operation({
  name: 'done',
  summary: 'Finish a task that you did by hand. Its verify commands must pass first',
  input: v.strictObject({
    id: taskId,
    report: v.optional(words('what was done')),
    branch: v.optional(words('the branch that has its work, if that is not intray/<id> or the one in its file')),
    workdir: v.optional(words("where to run its verify commands, if not in its repository or its role's workdir")),
  }),
  allowed: people,
  otherwise: 'A run finishes by ending: its output is the report.',
  async run(context, input): Promise<Steered> {
    const entry = await findTask(context.workplace, input.id);
    // Its check would wait for the run's branch.
    refuseIfRunning(context.workplace, entry);
    const learned = input.branch === undefined ? undefined : { branch: input.branch };
    if (learned) await refuseUnknownBranch(context.workplace.office, entry.task, learned.branch);
    const report = [input.report, await verify(context, withKeys(entry.task, learned ?? {}), input.workdir)]
      .filter(Boolean)
      .join('\n\n');
    return steerTask(context, entry, { type: 'finish', result: { end: 'succeeded', report }, learned });
  },
  cli: {
    args: ['id', 'report'],
    options: { '--report-file <file>': 'read the report from a file; - is standard input' },
    prepare: (values) => withTextFromFile(values, 'report', 'report_file'),
    examples: ['intray done k3f9q2 "Sent the invoice"', 'intray done k3f9q2 --report-file notes.md'],
    print: printSteered,
  },
});

async function refuseUnknownBranch(office: Office, task: Task, branch: string): Promise<void> {
  const repo = repoOf(office, task);
  if (!repo) throw new UsageError(`${task.id} has no repository, so it has no branch. Add "repo:" to its file.`);
  if (!(await commitOf(repo.path, `refs/heads/${branch}`)))
    throw new UsageError(`${repo.path} has no branch "${branch}".`);
}

/** Gives the lines for the report, or refuses with the output of the command that failed. */
async function verify({ workplace, signal }: Context, task: Task, workdir?: string): Promise<string | undefined> {
  const { office } = workplace;
  if (task.outcome) return undefined;
  // Commands that cannot be read are not commands that passed, so broken settings refuse too.
  const role = office.hasRole(task.assignee) ? office.role(task.assignee) : undefined;
  const repo = office.repoNameOf(task);
  const unreadable = repo && office.repoProblem(repo);
  if (unreadable) throw new Refusal(unreadable);
  if (!repo && !task.header.subtasks && verifyCommandsOf(office, role, task).length === 0) return undefined;

  const [{ outsideARun }, { checkHandwork }] = await Promise.all([
    import('../changes/outside-a-run.js'),
    import('../changes/joining/handwork.js'),
  ]);
  const result = await outsideARun(workplace, task, [], signal, (user) =>
    checkHandwork(user, task, workdir && path.resolve(workdir)),
  );
  if (result.fault) throw new Refusal(`${task.id} is not done. ${result.fault.cause} ${result.fault.evidence}`);
  return result.note;
}

export const fail = operation({
  name: 'fail',
  summary: 'End a task as failed or rejected, with no retry. Inside a run it is your own task, once the run ends',
  input: v.strictObject({
    id: v.optional(words('the task; leave it out inside a run')),
    reason: v.optional(words('why')),
    rejected: toggle('the work was looked at and turned down, as by a review'),
  }),
  allowed: anyone,
  async run(context, { id, reason, rejected }): Promise<Steered> {
    const { workplace, actor } = context;
    const verdict = { end: rejected ? 'rejected' : 'failed', cause: reason ?? `By ${context.by}.` } as const;
    if (actor.kind !== 'run') {
      if (id === undefined) throw new UsageError('Say which task: intray fail ID [REASON]');
      return steerTask(context, await findTask(workplace, id), { type: 'finish', result: { ...verdict, final: true } });
    }
    const { entry, take } = ownTask(workplace, actor);
    if (reason === undefined) throw new UsageError('Say why: intray fail REASON');
    if (id !== undefined && id !== entry.task.id)
      throw new UsageError('A run can fail only its own task. Give just the reason.');
    await saveRunRequest(workplace.queue, take, 'verdict', verdict);
    return { ...summaryOf(entry), pending: true };
  },
  cli: {
    args: ['id', 'reason'],
    // Inside a run the one argument is the reason.
    prepare: (values, { actor }) =>
      actor.kind === 'run' && values.reason === undefined ? { ...values, id: undefined, reason: values.id } : values,
    examples: [
      'intray fail k3f9q2 "The vendor has shut down"',
      'intray fail --rejected "The tests do not cover logout"   # inside a run',
    ],
    print: (task, page) =>
      task.pending ? say('This will be the outcome once the run ends.') : printSteered(task, page),
  },
});

export const ask = operation({
  name: 'ask',
  summary: 'Ask a person a question, then end your run. You are resumed with the answer',
  input: v.strictObject({ question: words('the question, with enough context to answer it from a phone') }),
  allowed: runs,
  async run({ workplace, actor }, { question }): Promise<{ id: string; next: string }> {
    const { entry, take } = ownTask(workplace, actor as Run);
    const questions = new Set([runRequestOf(workplace.layout, take, 'question') ?? question, question]);
    await saveRunRequest(workplace.queue, take, 'question', [...questions].join('\n\n'));
    return { id: entry.task.id, next: 'The question is sent when this run ends. End it now.' };
  },
  cli: {
    args: ['question'],
    examples: ['intray ask "Should the old API stay until March?"'],
    print: ({ next }) => say(next),
  },
});
