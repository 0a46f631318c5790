// Writes a change into a task's text. Only keys whose meaning changes are touched.
import { isDeepStrictEqual } from 'node:util';
import { cutToBytes } from '../sys/text.js';
import { addReport, addSection, type Body } from './format/body.js';
import { MAX_FRONTMATTER_BYTES, MAX_TASK_BYTES, OWN_ADDITIONS_BYTES } from './format/document.js';
import type { Phrases } from './format/phrases.js';
import { type Patch, patchFrontmatter } from './format/yaml-edit.js';
import { frontmatterTooLarge } from './format/yaml-read.js';
import type { Header } from './header.js';
import { formatName, parseName, slugify } from './name.js';
import { bodyOf, type State, type Task, taskOf } from './task.js';
import type { TaskChange } from './transitions/change.js';

export function withKeys(task: Task, set: Header, state: State = task.state): Task {
  const changed = Object.entries(set).filter(
    ([key, value]) => !isDeepStrictEqual(task.header[key as keyof Header], value),
  );
  if (changed.length === 0 && state === task.state) return task;
  const patch = Object.fromEntries(changed);
  const document = patchFrontmatter(task.document, patch as Patch);
  if (Buffer.byteLength(document.frontmatter) > MAX_FRONTMATTER_BYTES + OWN_ADDITIONS_BYTES)
    throw frontmatterTooLarge();
  const [header, data] = [{ ...task.header, ...patch }, { ...task.data }];
  for (const [key, value] of changed) {
    data[key] = asTyped(value);
    if (value === undefined) for (const keys of [header, data]) Reflect.deleteProperty(keys, key);
  }
  return taskOf(document, { name: task.name, zone: task.zone, state }, header, data);
}

/** What reading the value back from the file would give. */
function asTyped(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return value.map(asTyped);
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, asTyped(item)]])),
  );
}

export function withText(task: Task, { sections = [], report, log }: TaskChange, words: Phrases): Task {
  if (sections.length === 0 && report === undefined) return task;
  let body = bodyOf(task);
  const fitted = (text: string): string =>
    cutToFit(text, body, `\n\n[${words.cut} ${log ?? `\`intray logs ${task.id}\``}]`);
  for (const { heading, text } of sections) body = addSection(body, { heading, text: fitted(text) });
  if (report !== undefined) body = addReport(body, words.report, fitted(report));
  const grown = { ...task, document: { ...task.document, body: body.text } };
  return withKeys(grown, { report_heading: body.reportHeading > 1 ? body.reportHeading : undefined });
}

/** Even a full task gets this much, which is enough to say how it ended. */
const LEAST_ROOM_BYTES = 1024;

function cutToFit(text: string, body: Body, pointer: string): string {
  const room = Math.max(LEAST_ROOM_BYTES, MAX_TASK_BYTES - MAX_FRONTMATTER_BYTES - Buffer.byteLength(body.text) - 1024);
  const inFile = text.replaceAll(/\r?\n/g, body.eol);
  const cut = cutToBytes(inFile, room);
  return cut === inFile ? text : cut + pointer;
}

/** The name follows the assignee, for people and scripts that go by names alone. */
export function nameFor(task: Task): string {
  const parts = parseName(task.name);
  if (!parts || slugify(parts.assignee) === slugify(task.assignee)) return task.name;
  return formatName({ ...parts, assignee: task.assignee });
}
