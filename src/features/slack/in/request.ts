// A message becomes exactly one task.

import { isSharedId } from '../../../engine/refs.js';
import { isManager } from '../../../office/role.js';
import { releaseOnce, submitOnce } from '../../../org/submit.js';
import { locator } from '../../../queue/locate.js';
import { describeActor } from '../../../run/actor.js';
import { cutToBytes, oneLine } from '../../../sys/text.js';
import type { Draft } from '../../../task/create.js';
import { reportOf, requestOf } from '../../../task/format/body.js';
import { bodyOf, ORCHESTRATOR, type Task } from '../../../task/task.js';
import { type Line, sessionFor } from '../line.js';
import { queueReaction } from '../out/outbox.js';
import { taskNamed } from '../tasks.js';
import { phrases } from '../text/phrases.js';
import { quoted } from '../text/to-slack.js';
import { paragraphs } from '../text/views.js';
import { nameOf, THREAD_KEY } from '../threads.js';
import { type Deed, refusalText } from './deeds.js';
import { type Heard, havingHeard } from './heard.js';
import { type WholeText, wholeTextOf } from './whole-text.js';

const EARLIER_REQUEST_BYTES = 8 * 1024;

/** Gives a deed only if the request is refused: to say why. */
export async function startRequest(line: Line, heard: Heard): Promise<Deed | undefined> {
  const earlier = (await taskNamed(line, line.threads.find(heard)?.request))?.task;
  const draft = draftOf(line, heard, await wholeTextOf(line, heard), earlier);
  let id: string;
  try {
    id = await submitOnce(line.workplace, heard.key, () => draft, byOf(line, heard));
  } catch (error) {
    return { type: 'say', text: refusalText(error, heard) };
  }
  await bind(line, heard, id);
  return undefined;
}

/** For a message whose key was claimed by a process that got no further. */
export async function finishRequest(line: Line, heard: Heard, directory: string): Promise<void> {
  await bind(line, heard, await releaseOnce(line.workplace, directory, byOf(line, heard)));
}

function draftOf({ workplace }: Line, heard: Heard, { text, gist }: WholeText, earlier: Task | undefined): Draft {
  // `continues` takes an id, and would bring in every task that shares it. The report is quoted instead.
  const isShared = earlier && isSharedId(locator(workplace.queue), earlier.id);
  const quote = (part: string): string => quoted(cutToBytes(part.trim(), EARLIER_REQUEST_BYTES));
  const context =
    earlier && paragraphs(quote(requestOf(bodyOf(earlier))), isShared && quote(reportOf(bodyOf(earlier))));
  return {
    // The manager who had the earlier request still has its conversation.
    assignee: earlier && isManager(workplace.office.findRole(earlier.assignee)) ? earlier.assignee : ORCHESTRATOR,
    from: 'slack',
    title: oneLine(gist ?? heard.files[0]?.name ?? (heard.text || 'Slack'), 100),
    body: paragraphs(text, context && phrases[heard.language].earlierRequest, context),
    continues: isShared ? undefined : earlier?.id,
    extra: { [THREAD_KEY]: nameOf(heard) },
  };
}

/** The thread is written last: once it lists the message, nothing is left to do for it. */
async function bind(line: Line, heard: Heard, id: string): Promise<void> {
  await queueReaction(line, { channel: heard.channel, timestamp: heard.ts, name: 'eyes' });
  await line.threads.update(heard, (thread) => ({
    ...havingHeard(thread, heard),
    request: id,
    askedAt: heard.ts,
    language: heard.language,
    progress: {},
  }));
  line.wake('progress');
}

const byOf = (line: Line, { user }: Heard): string => describeActor(sessionFor(line, user).actor);
