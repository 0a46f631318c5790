// The tick's round, all in code: stalled work goes to its manager first, and the rest to a person.

import path from 'node:path';
import { notifyWhenDue } from '../../engine/notices.js';
import { deliverLeftoverMail } from '../../engine/wake.js';
import { mailboxOf, messageFor } from '../../queue/mail.js';
import { claimOnce } from '../../queue/once.js';
import { readText } from '../../sys/read.js';
import { makeDurableDirectory, move } from '../../sys/write.js';
import { type Problem, toJson } from '../../task/problem.js';
import { submitOnce } from '../submit.js';
import { badFiles } from './files.js';
import { pauses, rolesWithoutDaemon, setbacks } from './roles.js';
import type { Survey } from './survey.js';
import { cycles, type Stall, stallsOf, waits } from './tasks.js';

/** Gives the time at which something already seen falls due to be told. */
export async function patrol(survey: Survey): Promise<number | undefined> {
  for (const stall of stallsOf(survey)) await tellManager(survey, stall);
  return notifyWhenDue(survey.workplace, problemsIn(survey), survey.now);
}

/** Everything in the queue that needs a person now. It is worked out from the files, so it goes once it is dealt with. */
export function problemsIn(survey: Survey): Problem[] {
  const sources = [waits, cycles, pauses, badFiles, rolesWithoutDaemon, setbacks];
  const all = [...sources.flatMap((source) => source(survey)), ...stallsOf(survey).map(({ problem }) => problem)];
  const keys = new Set<string | undefined>();
  return all.filter(({ key }) => !keys.has(key) && keys.add(key));
}

async function tellManager({ workplace, waiting }: Survey, { task: about, manager, problem }: Stall): Promise<void> {
  if (!manager) return;
  const { key, text } = toJson(problem);
  const alert = `${about.id} ${text}. Cancel it, or leave it; a person will be told if it stays like this.`;
  if (!about.header.parent) {
    await submitOnce(
      workplace,
      `manager.${key}`,
      () => ({ assignee: manager, title: `Stalled: ${about.title}`, body: alert }),
      'intray',
    );
    return;
  }
  const parent = waiting.find(({ task }) => task.id === about.header.parent)?.task;
  if (!parent) return;
  const directory = await claimOnce(workplace.queue, `manager.${key}`, () => {
    const { fileName, content } = messageFor(parent, { type: 'alert', text: alert }, 'intray');
    return { name: fileName, message: content };
  });
  const mailbox = mailboxOf(workplace.layout);
  await makeDurableDirectory(mailbox);
  const fileName = readText(path.join(directory, 'name')) ?? '';
  if (move(path.join(directory, 'message'), path.join(mailbox, fileName))) await deliverLeftoverMail(workplace);
}
