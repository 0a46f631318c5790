// The tasks behind a thread, and what they need from a person.

import { gatherFacts } from '../../engine/facts.js';
import { taskWithRef } from '../../engine/find.js';
import { aboutWait } from '../../engine/notices.js';
import { decisionsAbout } from '../../ops/base/feature.js';
import { refOfSummary, type TaskTree, treeOf } from '../../ops/base/views.js';
import type { GoodEntry } from '../../queue/entry.js';
import { Refusal } from '../../sys/errors.js';
import { paragraphs } from '../../sys/text.js';
import { approvalHash } from '../../task/fingerprints.js';
import { fenced, requestOf } from '../../task/format/body.js';
import { inEnglish, needsPerson, type Subject } from '../../task/problem.js';
import { parseRef } from '../../task/ref.js';
import { bodyOf, type Task } from '../../task/task.js';
import { awaitingAnswer, overBudget } from '../../task/waits/person.js';
import { waitsOf } from '../../task/waits/table.js';
import type { Wait } from '../../task/waits/wait.js';
import type { Slack } from './context.js';
import { quoted } from './text/to-slack.js';

/** Takes the string that a stored record or a button has for a task. */
export async function taskNamed({ workplace }: Slack, stored: string | undefined): Promise<GoodEntry | undefined> {
  return stored === undefined ? undefined : taskWithRef(workplace, parseRef(stored));
}

/** The members of a request's tree that have a question open. */
export async function askersIn(slack: Slack, request: GoodEntry): Promise<Task[]> {
  return (await unfinishedIn(slack, request)).filter(({ header }) => header.asked !== undefined);
}

/** A budget is told of once, through one task, which may be in another request or have ended since. */
export async function stoppedByBudget(slack: Slack, request: GoodEntry | undefined): Promise<Task | undefined> {
  const members = request ? await unfinishedIn(slack, request) : [];
  return members.find((task) => waitsForPerson(slack, task).some(overBudget.matches));
}

async function unfinishedIn(slack: Slack, request: GoodEntry): Promise<Task[]> {
  const members = (tree: TaskTree): TaskTree[] => [tree, ...tree.subtasks.flatMap(members)];
  const unfinished = members(treeOf(slack.workplace, request)).filter(({ outcome }) => !outcome);
  const entries = await Promise.all(unfinished.map((member) => taskNamed(slack, refOfSummary(member))));
  return entries.flatMap((entry) => entry?.task ?? []);
}

/** A notice is raised just before its task is moved, so one that is on its way to waiting/ counts. */
export function waitsForPerson({ workplace }: Slack, found: Task): Wait[] {
  if (found.state !== 'waiting' && !(found.state === 'doing' && found.header.status === 'waiting')) return [];
  const task: Task = { ...found, state: 'waiting' };
  return waitsOf(task, gatherFacts(workplace, task)).filter(needsPerson);
}

/** What a button carries. `task` may also be the address of something of a feature's, such as a handoff. */
export type ButtonValue = { task: string; hash?: string };

/** `covers` is the text that an approval with this `hash` is given for. */
export type OpenDecision = { hash: string; headline: string; covers: string };

/** Undefined once it has been decided, here or anywhere else. */
export async function openDecision(slack: Slack, { task: ref, address }: Subject): Promise<OpenDecision | undefined> {
  if (address) return openAtAddress(slack, address);
  const task = ref && (await taskWithRef(slack.workplace, ref))?.task;
  const wait = task && waitsForPerson(slack, task).find((one) => !awaitingAnswer.matches(one));
  return wait && { hash: approvalHash(task), headline: inEnglish(aboutWait(task, wait)).text, covers: coveredBy(task) };
}

function coveredBy(task: Task): string {
  const { approval, repo, verify } = task.header;
  if (approval !== 'required') return '';
  const request = quoted(requestOf(bodyOf(task)).trim());
  return paragraphs(request, repo && `repo: ${repo}`, verify && `verify: ${verify.join('; ')}`);
}

async function openAtAddress(slack: Slack, address: string): Promise<OpenDecision | undefined> {
  const decisions = await decisionsAbout(slack, address);
  if (!decisions) return undefined;
  try {
    const { state, hash, headline, request, evidence, diff } = decisions.show(slack.workplace, address);
    const covers = paragraphs(request && quoted(request), evidence, diff && fenced(diff, 'diff'));
    return state === 'open' ? { hash, covers, headline } : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
