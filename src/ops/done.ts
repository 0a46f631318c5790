import path from 'node:path';
import * as v from 'valibot';
import { findTask } from '../engine/find.js';
import { inheritedEnvironment } from '../run/environment.js';
import { directoryOfManualWork } from '../run/place.js';
import { verifyCommandsOf } from '../run/verify.js';
import { describeFailure, runCommands } from '../runners/commands.js';
import { verifiedNote } from '../runners/verify.js';
import { Refusal } from '../sys/errors.js';
import { randomToken } from '../sys/random.js';
import type { Task } from '../task/task.js';
import { type Command, commandFor } from './base/command.js';
import { type Context, operation, people, taskId, words } from './base/operation.js';
import { type Steered, steerTask } from './base/steering.js';
import { printSteered } from './base/task-rows.js';
import { withTextFromFile } from './base/text-option.js';

export const done = operation({
  name: 'done',
  summary: 'Finish a task that you did by hand. Its verify commands must pass first',
  input: v.strictObject({
    id: taskId,
    report: v.optional(words('what was done')),
    workdir: v.optional(words("where to run its verify commands, if not in its repository or its role's workdir")),
  }),
  allowed: people,
  otherwise: 'A run finishes by ending: its output is the report.',
  async run(context, input): Promise<Steered> {
    const entry = await findTask(context.workplace, input.id);
    const report = [input.report, await verify(context, entry.task, input.workdir)].filter(Boolean).join('\n\n');
    return steerTask(context, entry, { type: 'finish', result: { end: 'succeeded', report } });
  },
});

/** Gives a line for the report, or refuses with the output of the command that failed. */
async function verify({ workplace, signal, say }: Context, task: Task, workdir?: string): Promise<string | undefined> {
  const { office } = workplace;
  if (task.outcome) return undefined;
  // Commands that cannot be read are not commands that passed, so broken settings refuse too.
  const role = office.hasRole(task.assignee) ? office.role(task.assignee) : undefined;
  const unreadable = task.header.repo && office.repoProblem(task.header.repo);
  if (unreadable) throw new Refusal(unreadable);
  const commands = verifyCommandsOf(office, role, task);
  if (commands.length === 0) return undefined;
  const cwd = workdir ? path.resolve(workdir) : await directoryOfManualWork(office, role, task);
  say(`Verifying in ${cwd}`);
  const env = { ...inheritedEnvironment(), INTRAY_OFFICE: office.root, INTRAY_TASK: task.id };
  const failure = await runCommands(commands, { cwd, env, mark: randomToken(), emit() {} }, signal);
  if (failure) throw new Refusal(`${task.id} is not done: verify failed in ${cwd}. ${describeFailure(failure)}`);
  return verifiedNote(commands);
}

export const command: Command = commandFor(done, {
  args: ['id', 'report'],
  options: { '--report-file <file>': 'read the report from a file; - is standard input' },
  prepare: (values) => withTextFromFile(values, 'report', 'report_file'),
  examples: ['intray done k3f9q2 "Sent the invoice"', 'intray done k3f9q2 --report-file notes.md'],
  print: printSteered,
});
