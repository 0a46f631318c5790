// What waits for a person's yes or no: a task, or something of a feature's, such as a handoff.

import { aboutWait } from '../../engine/notices.js';
import { type Decisions, decisionsAbout } from '../../ops/base/feature.js';
import { Refusal } from '../../sys/errors.js';
import { approvalHash } from '../../task/fingerprints.js';
import { requestOf } from '../../task/format/body.js';
import { fenced } from '../../task/format/markdown.js';
import { inEnglish } from '../../task/problem.js';
import { bodyOf, type Task } from '../../task/task.js';
import { awaitingAnswer } from '../../task/waits/person.js';
import type { Line } from './line.js';
import { taskNamed, waitsForPerson } from './tasks.js';
import { quoted } from './text/to-slack.js';
import { paragraphs } from './text/views.js';

/** What a button carries. */
export type Decision = { task: string; hash?: string };

/** `covers` is the text that an approval with this `hash` is given for. */
export type OpenDecision = { hash: string; headline: string; covers: string };

/** Undefined once it has been decided, here or anywhere else. */
export async function openDecision(line: Line, id: string): Promise<OpenDecision | undefined> {
  const other = await decisionsAbout(line, id);
  if (other) return openAmong(other, line, id);
  const task = (await taskNamed(line, id))?.task;
  const wait = task && waitsForPerson(line, task).find((one) => !awaitingAnswer.matches(one));
  return wait && { hash: approvalHash(task), headline: inEnglish(aboutWait(task, wait)).text, covers: coveredBy(task) };
}

function coveredBy(task: Task): string {
  const { approval, repo, verify } = task.header;
  if (approval !== 'required') return '';
  const request = quoted(requestOf(bodyOf(task)).trim());
  return paragraphs(request, repo && `repo: ${repo}`, verify && `verify: ${verify.join('; ')}`);
}

function openAmong(decisions: Decisions, { workplace }: Line, address: string): OpenDecision | undefined {
  try {
    const { state, hash, headline, request, evidence, diff } = decisions.show(workplace, address);
    const covers = paragraphs(request && quoted(request), evidence, diff && fenced(diff, 'diff'));
    return state === 'open' ? { hash, covers, headline } : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
