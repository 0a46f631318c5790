// What waits for a person's yes or no: a task, or a request in the handoff lane.

import { aboutWait } from '../../engine/notices.js';
import { Refusal } from '../../sys/errors.js';
import { approvalHash } from '../../task/fingerprints.js';
import { requestOf } from '../../task/format/body.js';
import { bodyOf, type Task } from '../../task/task.js';
import { isAddress } from '../handoff/address.js';
import { handoffShow } from '../handoff/operations/show.js';
import { fenced } from '../handoff/receipt.js';
import { type Line, sessionFor } from './line.js';
import { taskNamed, waitsForPerson } from './tasks.js';
import { quoted } from './text/to-slack.js';
import { paragraphs } from './text/views.js';

/** What a button carries. */
export type Decision = { task: string; hash?: string };

/** `covers` is the text that an approval with this `hash` is given for. */
export type OpenDecision = { hash: string; headline: string; covers: string };

/** Undefined once it has been decided, here or anywhere else. */
export async function openDecision(line: Line, id: string): Promise<OpenDecision | undefined> {
  if (isAddress(line.workplace.layout.root, id)) return aboutHandoff(line, id);
  const task = (await taskNamed(line, id))?.task;
  const wait = task && waitsForPerson(line, task).find(({ kind }) => kind !== 'answer');
  return wait && { hash: approvalHash(task), headline: aboutWait(task, wait).text, covers: coveredBy(task) };
}

function coveredBy(task: Task): string {
  const { approval, repo, verify } = task.header;
  if (approval !== 'required') return '';
  const request = quoted(requestOf(bodyOf(task)).trim());
  return paragraphs(request, repo && `repo: ${repo}`, verify && `verify: ${verify.join('; ')}`);
}

async function aboutHandoff(line: Line, id: string): Promise<OpenDecision | undefined> {
  try {
    const { state, hash, title, from, to, body, evidence, diff } = await sessionFor(line).call(handoffShow, { id });
    if (state !== 'awaiting_approval') return undefined;
    const covers = paragraphs(body.trim() && quoted(body.trim()), evidence, diff && fenced(diff, 'diff'));
    return { hash, covers, headline: `The handoff "${title}" (${from} → ${to}) needs approval.` };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
