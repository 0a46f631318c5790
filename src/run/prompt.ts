import type { Office } from '../office/office.js';
import type { Role } from '../office/role.js';
import type { RunSpec } from '../runners/runner.js';
import { unseenText } from '../task/fingerprints.js';
import { reportOf } from '../task/format/body.js';
import { headerSchema } from '../task/header.js';
import { bodyOf, type Task } from '../task/task.js';
import type { PromptNotes } from './job.js';
import { ownBranchOf, repoOf } from './place.js';
import { verifyCommandsOf } from './verify.js';

/** The whole task for a fresh start, and only what is new for its own conversation. */
export function promptsFor(
  office: Office,
  role: Role,
  task: Task,
  notes: PromptNotes,
): Pick<RunSpec, 'prompt' | 'resume'> {
  const { conversation, last_error } = task.header;
  const setback = last_error && `The last attempt failed, and may have left work half done: ${last_error}`;
  const prompt = paragraphs(
    `# Task ${task.id}: ${task.title}`,
    factsOf(office, role, task, notes(office, task)),
    setback,
    task.document.body,
  );
  if (!conversation) return { prompt };
  // A task that has a report was sent back by a person, who may have written anywhere in it.
  const unseen = reportOf(bodyOf(task)) ? undefined : unseenText(task);
  const news =
    unseen === undefined
      ? paragraphs('Here is your task as it now stands. Build on what you have done.', prompt)
      : paragraphs(`Carry on with task ${task.id}, and end with your whole report.`, setback, unseen);
  return { prompt, resume: { conversation, prompt: news } };
}

function factsOf(office: Office, role: Role, task: Task, notes: string[]): string {
  const { from, branch = ownBranchOf(task) } = task.header;
  const repo = repoOf(office, task);
  const verify = verifyCommandsOf(office, role, task).map((command) => `\`${command}\``);
  const ownKeys = Object.entries(task.data).filter(([key]) => !(key in headerSchema.entries));
  return [
    from && `From: ${from}`,
    task.priority !== 'normal' && `Priority: ${task.priority}`,
    repo &&
      `Repository: ${repo.name}. You are in a git worktree of it, on the branch ${branch}. Commit any work there.`,
    ...notes,
    verify.length > 0 && `When you finish, intray runs these, and they must pass: ${verify.join(', ')}`,
    ...ownKeys.map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`),
  ]
    .filter(Boolean)
    .map((line) => `- ${line}`)
    .join('\n');
}

function paragraphs(...texts: (string | undefined)[]): string {
  return texts.flatMap((text) => text?.trim() || []).join('\n\n');
}
