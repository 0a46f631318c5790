import path from 'node:path';
import type { Office } from '../office/office.js';
import { isManager, mayUse, type Role } from '../office/role.js';
import type { RunSpec } from '../runners/runner.js';
import { messageOf, UsageError } from '../sys/errors.js';
import { readBytes } from '../sys/read.js';
import { withoutTokens } from '../sys/secrets/shapes.js';
import { cutToBytes, oneLine, paragraphs } from '../sys/text.js';
import { unseenText } from '../task/fingerprints.js';
import { reportOf } from '../task/format/body.js';
import { decodeText } from '../task/format/document.js';
import { headerSchema } from '../task/header.js';
import { bodyOf, type Task } from '../task/task.js';
import type { PromptNotes } from './job.js';
import { ownBranchOf, repoOf } from './place.js';
import { verifyCommandsOf } from './verify.js';

/** What is known only once the run has its checkout. `news` is told to a resumed conversation too. */
export type RunPlace = { branch?: string; base?: string; news: string[] };

/** The whole task for a fresh start, and only what is new for its own conversation. */
export function promptsFor(
  office: Office,
  role: Role,
  task: Task,
  notes: PromptNotes,
  place: RunPlace = { news: [] },
): Pick<RunSpec, 'prompt' | 'resume'> {
  const { conversation, last_error } = task.header;
  const setback = last_error && `The last attempt failed, and may have left work half done: ${last_error}`;
  const prompt = paragraphs(
    `# Task ${task.id}: ${task.title}`,
    factsOf(office, role, task, notes(office, task), place),
    setback,
    ...place.news,
    task.document.body,
  );
  if (!conversation) return { prompt };
  // A task that has a report was sent back by a person, who may have written anywhere in it.
  const unseen = reportOf(bodyOf(task)) ? undefined : unseenText(task);
  const news =
    unseen === undefined
      ? paragraphs('Here is your task as it now stands. Build on what you have done.', prompt)
      : paragraphs(`Carry on with task ${task.id}, and end with your whole report.`, setback, ...place.news, unseen);
  return { prompt, resume: { conversation, prompt: news } };
}

function factsOf(office: Office, role: Role, task: Task, notes: string[], place: RunPlace): string {
  const { from } = task.header;
  const branch = place.branch ?? task.header.branch ?? ownBranchOf(task);
  const repo = repoOf(office, task);
  const verify = verifyCommandsOf(office, role, task).map((command) => `\`${command}\``);
  const ownKeys = Object.entries(task.data).filter(([key]) => !(key in headerSchema.entries));
  return [
    from && `From: ${from}`,
    task.priority !== 'normal' && `Priority: ${task.priority}`,
    repo &&
      `Repository: ${repo.name}. You are in a private checkout of it, on the branch ${branch}` +
        `${place.base ? `, whose base is ${place.base}` : ''}. ` +
        (mayUse(role, 'edit')
          ? mayUse(role, 'shell')
            ? 'Commit any work there, and do not push.'
            : 'intray commits your edits.'
          : 'Change nothing.'),
    ...notes,
    verify.length > 0 && `When you finish, intray runs these, and they must pass: ${verify.join(', ')}`,
    ...ownKeys.map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`),
  ]
    .filter(Boolean)
    .map((line) => `- ${line}`)
    .join('\n');
}

export const MAX_DOCS_BYTES = 32 * 1024;

/** What every run of a role is told. The CLIs' own ways of finding such files differ, and none works in every workdir. */
export function instructionsFor(office: Office, role: Role): string {
  const docs = path.join(role.directory, 'DOCS.md');
  const files: [string, string][] = [
    ['COMPANY.md', office.company.context],
    ['WORKFLOWS.md', textAt(path.join(office.root, '_shared', 'WORKFLOWS.md'))],
    [`roles/${role.name}/AGENTS.md`, role.duties],
    // Once it is cut, half a key would no longer be recognised.
    [`roles/${role.name}/DOCS.md`, bounded(withoutTokens(textAt(docs)), docs)],
  ];
  const quoted = files
    .filter(([, text]) => text.trim())
    .map(([name, text]) => `<file name="${name}">\n${text.trim()}\n</file>`);
  const parts = [groundRules(office, role), ...(isManager(role) ? staffOf(office, role) : []), ...quoted];
  return withoutTokens(parts.join('\n\n').replaceAll('\r\n', '\n'));
}

function groundRules({ company: { language, timezone } }: Office, role: Role): string {
  return [
    `You are the role "${role.name}" in an intray office, working on one task. Nobody is watching, and nobody can reply.`,
    '- Your final message is your report. Say what you did, and what you did not. You get no later turn, so wait for what you start.',
    '- If you cannot or should not do the task, call the tool `fail` of the MCP server `intray`. Otherwise it counts as done.',
    '- If only a person can decide something, call `ask` and then end your turn. You will be resumed with the answer.',
    "- intray moves and writes the task's file. Leave the office's own files alone, and use the MCP tools.",
    language && `- Write reports and questions in this language: ${language}.`,
    timezone && `- Times are in ${timezone}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function staffOf(office: Office, role: Role): string[] {
  const purposeOf = (name: string): string =>
    oneLine(/^[^#<\s].*/m.exec(office.findRole(name)?.duties ?? '')?.[0] ?? '');
  const roles = role.delegates_to.map((name) => `- ${[name, purposeOf(name)].filter(Boolean).join(': ')}`);
  const repos = [...(office.reposFile.read().value?.keys() ?? [])];
  return [
    `Call \`delegate\` for each subtask, then end your turn. You will be resumed with their reports. Your staff:\n${roles.join('\n')}`,
    ...(repos.length > 0 ? [`Repositories: ${repos.join(', ')}`] : []),
  ];
}

function textAt(file: string): string {
  try {
    return decodeText(readBytes(file) ?? new Uint8Array()).replace(/^\ufeff/, '');
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}

/** What was curated is at the top and the newest notes are at the end, so it is the middle that goes. */
function bounded(text: string, file: string): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= MAX_DOCS_BYTES) return text;
  const tail = bytes
    .subarray(-MAX_DOCS_BYTES / 2)
    .toString()
    .replace(/^\ufffd+/, '');
  return `${cutToBytes(text, MAX_DOCS_BYTES / 2)}\n\n[Too long, so the middle is left out. All of it is in ${file}]\n\n${tail}`;
}
