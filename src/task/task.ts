import { BadFile } from '../sys/errors.js';
import { oneLine } from '../sys/text.js';
import { parseTime } from '../sys/zone.js';
import { asksForApproval, refuseIgnoredKeys, refuseMisplacedConditions } from './conditions.js';
import { type Body, titleOf } from './format/body.js';
import {
  type Document,
  decodeDocument,
  joinDocument,
  MAX_FRONTMATTER_BYTES,
  MAX_TASK_BYTES,
  OWN_ADDITIONS_BYTES,
} from './format/document.js';
import { roleName } from './format/values.js';
import { type Data, frontmatterTooLarge, readFrontmatter } from './format/yaml-read.js';
import { type Header, type Outcome, type Priority, readHeader } from './header.js';
import { isId, isPlainId, parseName } from './name.js';

export const STATES = ['inbox', 'doing', 'waiting', 'done', 'archive'] as const;
export type State = (typeof STATES)[number];

export const ORCHESTRATOR = 'orchestrator';

/** What a file's place says about it. */
export type TaskPlace = { name: string; state: State; zone: string | undefined };

export type Task = TaskPlace & {
  id: string;
  assignee: string;
  title: string;
  priority: Priority;
  /** Set once it has ended. */
  outcome: Outcome | undefined;
  notBefore: number | undefined;
  header: Header;
  /** Every key as it was typed, unknown ones too. */
  data: Data;
  document: Document;
};

export function parseTask(bytes: Uint8Array, place: TaskPlace): Task {
  const document = decodeDocument(bytes);
  if (!document.frontmatter.trim() && !document.body.trim()) throw new BadFile('It is empty. Write the request in it.');
  const task = taskFrom(document, place);
  if (task.header.take === undefined) checkLimits(task, bytes.length);
  if (!hasEnded(place.state) && task.header.take === undefined) checkConditions(task);
  return task;
}

/** Refuses a new task that would start although its file asks otherwise. */
export function checkConditions({ data, document, header }: Task): void {
  refuseIgnoredKeys(data);
  refuseMisplacedConditions(document, header);
}

export function checkLimits(task: Task, bytes: number): void {
  if (bytes > MAX_TASK_BYTES) throw taskTooLarge();
  if (Buffer.byteLength(task.document.frontmatter) > MAX_FRONTMATTER_BYTES) throw frontmatterTooLarge();
}

export function taskTooLarge(): BadFile {
  return new BadFile('It is over the limit of 4 MiB. Put the bulk in another file, and give its path in the task.');
}

export function taskFrom(document: Document, place: TaskPlace): Task {
  const data = readFrontmatter(document, MAX_FRONTMATTER_BYTES + OWN_ADDITIONS_BYTES);
  const header = readHeader(data);
  return taskOf(document, place, asksForApproval(data) ? { ...header, approval: 'required' } : header, data);
}

export function taskOf(document: Document, { name, state, zone }: TaskPlace, header: Header, data: Data): Task {
  const parts = parseName(name);
  return {
    name,
    state,
    zone,
    id: [parts?.id, header.id].find((id) => id !== undefined && isId(id)) ?? name,
    assignee: header.assignee ?? (parts ? roleName(parts.assignee) : ORCHESTRATOR),
    title: oneLine(header.title?.trim() || titleOf(document.body) || parts?.slug || name),
    priority: header.priority ?? 'normal',
    outcome: hasEnded(state) ? (header.outcome ?? 'succeeded') : undefined,
    notBefore: header.not_before === undefined ? undefined : readTime(header.not_before, zone),
    header,
    data,
    document,
  };
}

function readTime(text: string, zone: string | undefined): number {
  const time = parseTime(text, zone);
  if (time !== undefined) return time;
  throw new BadFile(`not_before is "${oneLine(text, 80)}". It must be a date, year first, such as 2027-01-04 09:30.`);
}

export function hasEnded(state: State): boolean {
  return state === 'done' || state === 'archive';
}

export function textOf(task: Task): string {
  return joinDocument(task.document);
}

export function bodyOf({ document, header }: Task): Body {
  return { text: document.body, eol: document.eol, reportHeading: header.report_heading ?? 1 };
}

/** The id of the request at the top of the task's tree. */
export function rootOf(task: Task): string {
  return task.header.root ?? task.header.parent ?? task.id;
}

/** Attempts spent so far. A finished task that is moved back starts afresh. */
export function attemptsOf({ header, state }: Task): number {
  return header.outcome && !hasEnded(state) ? 0 : (header.attempts ?? 0);
}

/** Subtasks whose reports the task has yet to be given. */
export function openSubtasksOf({ header }: Task): string[] {
  const briefed = new Set(header.briefed);
  return (header.subtasks ?? []).filter((id) => !briefed.has(id));
}

/** Of the tasks that share a subtask's plain id, only one is the subtask. */
export function isSubtaskOf(parent: Task, task: Task): boolean {
  return !isPlainId(task.id) || task.header.parent === parent.id;
}
